"""Decides whether an edited trigger still starts a workflow whenever it did."""

import re
from collections.abc import Iterator
from typing import Any

from truegreen_core.governance.changes.edited import listed
from truegreen_core.verdict.findings import quote, quote_some
from truegreen_core.workflows.triggers import DEFAULT_TYPES

_EVENTS = {
    "pull_request": "pull requests",
    "push": "pushes",
    "merge_group": "merge groups",
    "schedule": "its schedule",
}
_FILTERS = {"branches": "to", "tags": "of the tags", "paths": "that change"}
FILTER_KEYS = {"types", *_FILTERS, *(f"{key}-ignore" for key in _FILTERS)}


def narrowings(event: str, old: Any, new: Any) -> Iterator[str]:
    """Each ends the sentence "The workflow …". `new` is None where the event is gone."""
    events = _EVENTS.get(event) or f"{quote(event)} events"
    if new is None:
        yield f"no longer runs on {events}"
    elif event == "schedule":
        if gone := _dropped_times(old, new):
            yield f"no longer runs on the schedule {quote_some(gone)}"
    elif not (_is_well_formed(old) and _is_well_formed(new)):
        yield f"may no longer run on {events}: its filters cannot be read"
    else:
        was, now = (each.get("types") or DEFAULT_TYPES.get(event) for each in (old, new))
        if now and not was:
            yield f"now runs on {events} only of the types {quote_some(now)}"
        elif now and (gone := [each for each in was or () if each not in now]):
            yield f"no longer runs on {events} when they are {quote_some(gone)}"
        for key, link in _FILTERS.items():
            # With a filter for branches alone no tag starts a workflow, and the other way round.
            if event == "push" and key != "paths" and not _admits(old, key):
                continue
            if event == "push" and key != "paths" and not _admits(new, key):
                yield f"no longer runs on pushes of {key}"
            else:
                yield from _narrower_filter(old, new, key, f"{events} {link}")


def _narrower_filter(old: Any, new: Any, key: str, events: str) -> Iterator[str]:
    was, now = old.get(key), new.get(key)
    if now and not was and now != ["**"]:
        yield f"now runs only on {events} {quote_some(now)}"
    elif now and was and (gone := _unmatched(was, now)):
        yield f"no longer runs on {events} {quote_some(gone)}"
    ignored = _unmatched(new.get(f"{key}-ignore", []), old.get(f"{key}-ignore", []))
    if ignored:
        only = " only" if key == "paths" else ""
        yield f"no longer runs on {events}{only} {quote_some(ignored)}"


def _unmatched(old: list[str], new: list[str]) -> list[str]:
    """What the old patterns matched and the new ones may not."""
    excluded = [each[1:] for each in new if each.startswith("!")]
    # An exclusion acts on the patterns before it, so beside one the old order must stand.
    if excluded and new[: len(old)] != old:
        added = [each for each in excluded if f"!{each}" not in old]
        return added or [each for each in old if each not in new and each[:1] != "!"] or excluded
    if excluded:
        return [each[1:] for each in new[len(old) :] if each.startswith("!")]
    kept = set(new)
    folders = tuple(each[:-2] for each in new if re.fullmatch(r"([\w./-]*/)?\*\*", each))
    return [each for each in old if each not in kept and not each.startswith(("!", *folders))]


def _admits(filters: Any, key: str) -> bool:
    given = {each.removesuffix("-ignore") for each in filters} & {"branches", "tags"}
    return not given or key in given


def _is_well_formed(filters: Any) -> bool:
    return isinstance(filters, dict) and all(
        listed(value) and all(isinstance(each, str) for each in value)
        for key, value in filters.items()
        if key in FILTER_KEYS
    )


def _dropped_times(old: Any, new: Any) -> list[str]:
    """Another minute, hour or day is as often as before."""
    was, now = (
        [str(each.get("cron")) for each in listed(entries) if isinstance(each, dict)]
        for entries in (old, new)
    )
    shapes = [_shape(each) for each in now]
    gone = []
    for cron in was:
        if _shape(cron) in shapes:
            shapes.remove(_shape(cron))
        else:
            gone.append(cron)
    return gone


def _shape(cron: str) -> list[str]:
    return ["N" if field.isdigit() else field for field in cron.split()]
