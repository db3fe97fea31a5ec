"""The reads that need nothing but the store, made in one round trip."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from truegreen_app.gather.stored_state import StoredGroup, StoredPull, StoredState
from truegreen_app.gather.subjects import branch_name
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.github.pulls import Pull, TimelineEvent
from truegreen_app.github.together import read_each, together

Key = TypeVar("Key")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class FirstReads:
    """What `runs`, `tips` and `timelines` lack is read when it turns out to be needed."""

    head_sha: str
    pulls: Mapping[int, Pull | None]
    group: StoredGroup | None  # if it is still queued
    runs: list[Run] | None
    tips: Mapping[str, str]
    timelines: Mapping[int, list[TimelineEvent]]

    @property
    def found(self) -> tuple[Pull, ...]:
        return tuple(pull for pull in self.pulls.values() if pull)

    @property
    def current(self) -> list[Pull]:
        return [pull for pull in self.found if pull.is_open and pull.head.sha == self.head_sha]


def read_first(client: RepositoryClient, stored: StoredState, *, with_runs: bool) -> FirstReads:
    """The timeline bears on runs and overrides, never on the policy, so it comes `with_runs`."""
    head_sha, group = stored.head_sha, stored.merge_group
    expected = {pull.number: pull for pull in stored.pulls if pull.is_open and pull.base_ref}
    bases = {each.base_ref or "" for each in expected.values()}
    bases |= {branch_name(group.base_ref)} if group else set()
    pulls, is_in_queue, tips, runs, timelines = together(
        lambda: read_each(lambda pull: _read_pull(client, pull), stored.pulls),
        lambda: group is not None and is_queued(client, group.head_ref, head_sha),
        lambda: _ahead(client.git.branch_tip, sorted(bases)),
        lambda: _ahead(client.actions.runs_on, [head_sha] if with_runs and bases else []),
        lambda: _ahead(client.pulls.timeline, list(expected) if with_runs else []),
    )
    found = {each.number: pull for each, pull in zip(stored.pulls, pulls, strict=True)}
    # A change that is news to the store may have come after the timeline was read.
    usable = {n: events for n, events in timelines.items() if _is_as_stored(found[n], expected[n])}
    if not with_runs:
        usable = {number: [] for number in found}
    return FirstReads(
        head_sha, found, group if is_in_queue else None, runs.get(head_sha), tips, usable
    )


def is_queued(client: RepositoryClient, head_ref: str, head_sha: str) -> bool:
    try:
        return client.git.branch_tip(branch_name(head_ref)) == head_sha
    except NotFoundError:  # A group that is taken for gone is not judged again.
        queued = {ref.branch: ref.object.sha for ref in client.git.merge_queue_refs()}
        return queued.get(branch_name(head_ref)) == head_sha


def _ahead(read: Callable[[Key], Answer], keys: list[Key]) -> dict[Key, Answer]:
    """The store may be behind, so what it names may be gone and not needed."""

    def attempt(key: Key) -> dict[Key, Answer]:
        with suppress(NotFoundError, RejectedError):
            return {key: read(key)}
        return {}

    return {key: answer for each in read_each(attempt, keys) for key, answer in each.items()}


def _is_as_stored(pull: Pull | None, stored: StoredPull) -> bool:
    return pull is not None and (pull.base.ref, pull.draft) == (stored.base_ref, stored.draft)


def _read_pull(client: RepositoryClient, stored: StoredPull) -> Pull | None:
    try:
        return client.pulls.get(stored.number)
    except NotFoundError:
        # Leaving it out would drop its verdict, so the list must lack it too.
        if stored.is_open and any(
            pull.number == stored.number for pull in client.pulls.list_open()
        ):
            raise
        return None
