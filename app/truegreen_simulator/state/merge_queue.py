"""Merge groups: each queued pull request merged onto those ahead of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from truegreen_simulator.payloads import git as payloads
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.actions import Subject, Trigger
from truegreen_simulator.state.branches import HEADS
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.pulls import PullRequest

QUEUE = "github-merge-queue[bot]"


class MergeGroup(Subject):
    def __init__(self, pull: PullRequest, base_sha: str) -> None:
        method = pull.repository.rules.merge_queue_method
        super().__init__(pull.repository, pull.write_merged(method, base_sha, QUEUE))
        self.pull = pull
        self.base = pull.base
        self.base_sha = base_sha
        self.branch = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{base_sha}"

    def trigger(self, event: str | None) -> Trigger:
        event = event or "merge_group"
        payload = self._payload("checks_requested") if event == "merge_group" else {}
        ref = HEADS + self.branch
        return Trigger(
            event, self.head, ref, self.head, self.branch, self.repository, QUEUE, payload
        )

    @verb
    def merge(self) -> str:
        """Merge this group, and with it the groups ahead."""
        queue = _queue(self.pull)
        merged = queue[: queue.index(self) + 1]
        for group in merged:
            group.pull.mark_merged(group.head, QUEUE)
        self.repository.push(self.base, self.head, by=QUEUE)
        for group in merged:
            group._remove("merged")
            group._dequeue("MERGE")
        return self.head

    @verb
    def destroy(self, reason: str = "dequeued") -> None:
        """Drop this group. Those behind it are built again without it."""
        queue = _queue(self.pull)
        behind = queue[queue.index(self) + 1 :]
        self._remove(reason)
        self._dequeue("MANUAL")
        for group in behind:
            group._remove("invalidated")
        for group in behind:
            _build(group.pull)

    def announce(self, action: str, **extra: object) -> None:
        self.repository.emit("merge_group", self._payload(action) | extra, QUEUE)

    def _remove(self, reason: str) -> None:
        self.repository.merge_groups.remove(self)
        self.repository.push(self.branch, None, by=QUEUE)
        self.announce("destroyed", reason=reason)

    def _dequeue(self, reason: str) -> None:
        self.pull.record("removed_from_merge_queue", QUEUE)
        self.pull.announce("dequeued", QUEUE, reason=reason)

    def _payload(self, action: str) -> Json:
        group = {
            "head_sha": self.head,
            "head_ref": HEADS + self.branch,
            "base_sha": self.base_sha,
            "base_ref": HEADS + self.base,
            "head_commit": payloads.simple_commit(self.repository, self.head),
        }
        return {"action": action, "merge_group": group}


def enqueue(pull: PullRequest) -> MergeGroup:
    pull.record("added_to_merge_queue", "maintainer")
    pull.announce("enqueued", "maintainer")
    return _build(pull)


def _queue(pull: PullRequest) -> list[MergeGroup]:
    return [group for group in pull.repository.merge_groups if group.base == pull.base]


def _build(pull: PullRequest) -> MergeGroup:
    ahead = _queue(pull)
    group = MergeGroup(pull, ahead[-1].head if ahead else pull.base_tip)
    pull.repository.merge_groups.append(group)
    pull.repository.push(group.branch, group.head, by=QUEUE)
    group.announce("checks_requested")
    return group
