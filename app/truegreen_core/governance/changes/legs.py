"""Decides whether an edited matrix still runs every leg that it ran, with the same values."""

import re
from collections.abc import Mapping
from typing import Any

from truegreen_core.governance.changes.alignment import fingerprint, same
from truegreen_core.governance.changes.tools import is_tool, with_version
from truegreen_core.governance.changes.versions import is_later, is_later_runner, release
from truegreen_core.verdict.findings import counted, quote
from truegreen_core.workflows.expressions.templates import OPENER
from truegreen_core.workflows.matrix import MatrixError, combinations

Leg = Mapping[str, object]
_NAMED = 4


def lost_legs(before: dict[str, Any], after: dict[str, Any], job: str) -> list[Leg] | None:
    """The legs that no longer run as they did, or None if the file alone cannot tell.

    `job` is the text of all but the job's strategy.
    """
    try:
        old, new = _legs(before), _legs(after)
    except MatrixError:
        return None
    if OPENER in fingerprint([before, after]) and not _only_grows(before, after):
        return None
    remaining, known = set(map(fingerprint, new)), set(map(fingerprint, old))
    added = [leg for leg in new if fingerprint(leg) not in known]
    values = {value for leg in old for value in _scalars(leg)}
    words = set(re.findall(r"[\w.-]{2,}", job.lower()))
    lost = []
    for leg in old:
        if fingerprint(leg) not in remaining:
            later = (each for each in added if _moves_on(leg, each, values))
            if successor := next((e for e in later if not _tell_apart(words, leg, e)), None):
                added.remove(successor)
            else:
                lost.append(leg)
    return lost


def what_legs_lose(lost: list[Leg], after: dict[str, Any]) -> str:
    """Ends the sentence "The job …", by the values that no leg has any more."""
    legs = _legs(after)
    kept = {(key, fingerprint(value)) for leg in legs for key, value in leg.items()}
    whole: dict[tuple[str, ...], None] = {}
    combined: dict[tuple[str, ...], None] = {}
    for leg in lost:
        gone = [key for key, value in leg.items() if (key, fingerprint(value)) not in kept]
        # Beside Python 3.9, a `name` or a `tox` environment only says the same again.
        tools = [key for key in gone if is_tool(key)]
        names = tuple(_named(key, leg[key]) for key in tools or gone or leg)
        (whole if gone else combined)[names] = None
    new_keys = {key for leg in legs for key in leg} - {key for leg in lost for key in leg}
    if new_keys and not whole:
        return f"now runs {counted(len(lost), 'leg')} with {quote(min(new_keys))} set"
    told = [n for n in whole if len(n) == 1 or not all((each,) in whole for each in n)]
    parts = [" with ".join(names) for names in (*told, *combined)]
    if len(parts) > _NAMED:
        parts[_NAMED - 1 :] = [f"{len(parts) - _NAMED + 1} more"]
    return f"no longer runs on {' or '.join(filter(None, (', '.join(parts[:-1]), parts[-1])))}"


def _named(key: str, value: object) -> str:
    text = value if isinstance(value, str) else fingerprint(value)
    if isinstance(value, dict):
        text = ", ".join(map(str, value.values()))
    return quote(text) if key.lower() in ("os", "runner", "runs-on") else with_version(key, text)


def _moves_on(old: Any, new: Any, values: set[str]) -> bool:
    """The same leg with a later patch release, or a later runner that overtakes no other."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return old.keys() == new.keys() and all(_moves_on(old[k], new[k], values) for k in old)
    if is_later_runner(old, new):
        return not any(is_later_runner(old, e) and is_later_runner(e, new) for e in values)
    is_patch = len(release(old)) == 2 and release(old) == release(new)
    return same(old, new) or (is_patch and is_later(str(old), str(new)))


def _tell_apart(words: set[str], old: Leg, new: Leg) -> bool:
    """A step under `matrix.os == 'macos-14'` would stop running on the later runner."""
    was, now = (" ".join(_scalars(leg)).lower() for leg in (old, new))
    return any((word in was) != (word in now) for word in words)


def _scalars(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [each for item in value.values() for each in _scalars(item)]
    return [str(value)]


def _legs(matrix: dict[str, Any]) -> list[Leg]:
    # An expression stands for one value, which is the same value as long as its text is.
    listed = {key: [value] if isinstance(value, str) else value for key, value in matrix.items()}
    # With every combination excluded, the job runs once without values.
    return [combination.values for combination in combinations(listed) or ()] or [{}]


def _only_grows(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """An expression may match any leg, so beside one no `include` or `exclude` may be new."""
    excluded = set(map(fingerprint, before.get("exclude") or ()))
    return same(before.get("include"), after.get("include")) and all(
        fingerprint(entry) in excluded for entry in after.get("exclude") or ()
    )
