"""The `on` of a workflow: which events, branches, tags and paths start it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from truegreen_core.workflows.patterns import MAX_FILTER_LENGTH, PatternList
from truegreen_core.workflows.reading import Place

_PULL_REQUEST_TYPES = ("opened", "synchronize", "reopened")
DEFAULT_TYPES: Mapping[str, tuple[str, ...]] = {
    "pull_request": _PULL_REQUEST_TYPES,
    "pull_request_target": _PULL_REQUEST_TYPES,
    "merge_group": ("checks_requested",),
    "release": (
        "created",
        "deleted",
        "edited",
        "prereleased",
        "published",
        "released",
        "unpublished",
    ),
}
# GitHub ignores a filter on any other event: `paths` does not stop a merge group's run.
_FILTERED_EVENTS: Mapping[str, tuple[str, ...]] = {
    "branches": ("push", "pull_request", "pull_request_target", "merge_group", "workflow_run"),
    "tags": ("push",),
    "paths": ("push", "pull_request", "pull_request_target"),
}

Patterns = tuple[str, ...] | None


class _Filter:
    def __init__(self, only: Patterns, ignore: Patterns) -> None:
        self.is_given = only is not None or ignore is not None
        self._selects = only is not None
        self._patterns = PatternList(only or ignore or ())

    def accepts(self, name: str) -> bool:
        return self._patterns.matches(name) == self._selects


@dataclass(frozen=True)
class Trigger:
    """One event of a workflow. Empty `types` means that every activity starts it."""

    event: str
    types: frozenset[str] = frozenset()
    branches: Patterns = None
    branches_ignore: Patterns = None
    tags: Patterns = None
    tags_ignore: Patterns = None
    paths: Patterns = None
    paths_ignore: Patterns = None
    line: int | None = None

    @property
    def filters_paths(self) -> bool:
        return self._paths.is_given

    @property
    def reaches_topic_branches(self) -> bool:
        """A list of plain names stands for long-lived branches; a pattern admits anyone's."""
        if self.branches is None:
            return self.branches_ignore is not None or self.accepts_branch("topic")
        patterns = [pattern for pattern in self.branches if not pattern.startswith("!")]
        return any(character in "*?+[" for pattern in patterns for character in pattern)

    def accepts_branch(self, name: str) -> bool:
        if self._tags.is_given and not self._branches.is_given:
            return False
        return self._branches.accepts(name)

    def matching_path(self, paths: Iterable[str]) -> str | None:
        """The first of the changed files that starts the workflow."""
        return next(filter(self._paths.accepts, paths), None)

    @cached_property
    def _branches(self) -> _Filter:
        return _Filter(self.branches, self.branches_ignore)

    @cached_property
    def _tags(self) -> _Filter:
        return _Filter(self.tags, self.tags_ignore)

    @cached_property
    def _paths(self) -> _Filter:
        return _Filter(self.paths, self.paths_ignore)


def parse_triggers(on: Place) -> dict[str, Trigger]:
    events = on.entries() if isinstance(on.value, Mapping) else {e: on[e] for e in on.texts()}
    if not any(events):
        raise on.refuse("The workflow has no `on`.", "Name the events that start it.")
    return {event: _trigger(event, place) for event, place in events.items()}


def _trigger(event: str, place: Place) -> Trigger:
    return Trigger(
        event,
        frozenset(place["types"].texts() or DEFAULT_TYPES.get(event, ())),
        *_filter_pair(event, place, "branches"),
        *_filter_pair(event, place, "tags"),
        *_filter_pair(event, place, "paths"),
        line=place.line,
    )


def _filter_pair(event: str, place: Place, key: str) -> tuple[Patterns, Patterns]:
    if event not in _FILTERED_EVENTS[key]:
        return None, None
    only, ignore = _patterns(place[key]), _patterns(place[f"{key}-ignore"])
    if only and ignore:
        raise place[f"{key}-ignore"].refuse(
            f"`{event}` has both `{key}` and `{key}-ignore`.",
            f"Keep `{key}`, and put `!` before the patterns to leave out.",
        )
    return only, ignore


def _patterns(place: Place) -> Patterns:
    patterns = place.texts()
    if sum(len(pattern) + 1 for pattern in patterns) > MAX_FILTER_LENGTH:
        raise place.refuse(
            f"`{place.label}` has more than {MAX_FILTER_LENGTH:,} characters of patterns.",
            "Use fewer, wider patterns.",
        )
    return patterns or None
