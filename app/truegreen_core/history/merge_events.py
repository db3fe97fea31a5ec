"""What the App writes about merges, and about what was refused, closed or pushed past it."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import AwareDatetime, SerializerFunctionWrapHandler, model_serializer

from truegreen_core.history.chain import Event
from truegreen_core.history.run_events import UnionVerdict
from truegreen_core.model import Frozen, GitId
from truegreen_core.verdict.verdict import State

MAX_LISTED_COMMITS = 50


class MergeStanding(StrEnum):
    VERIFIED = "verified"
    UNGATED = "ungated"
    OVERRIDDEN = "overridden"
    REPORTED = "reported"
    BYPASSED = "bypassed"

    @classmethod
    def of(cls, published: State | None) -> "MergeStanding":
        if published is State.PROVEN:
            return cls.VERIFIED
        if published in (State.UNGATED, State.OVERRIDDEN, State.REPORTED):
            return cls(published.value)
        return cls.BYPASSED


class MergeMethod(StrEnum):
    MERGE = "merge"
    SQUASH = "squash"
    REBASE = "rebase"
    FAST_FORWARD = "fast_forward"


class DeliveredCommit(Frozen):
    sha: GitId
    subject: str


class LandedChange(Frozen):
    """What a branch gained from `base_sha` to `merge_sha`. None could not be measured."""

    base_sha: GitId | None = None
    merge_sha: GitId | None = None
    commit_count: int | None = None  # all of them, a merge commit included
    commits: tuple[DeliveredCommit, ...] | None = None  # the oldest
    commits_truncated: bool | None = None
    files_changed: int | None = None
    insertions: int | None = None
    deletions: int | None = None


class _Sparse(Event):
    """Leaves out what is not known."""

    @model_serializer(mode="wrap")
    def _without_unknowns(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if value is not None}


class CitedRun(Frozen):
    id: int
    attempt: int
    path: str
    conclusion: str | None


class CitedVerdict(Frozen):
    sequence: int  # of its `verdict_reached`
    head_sha: GitId  # the group's, for a merge queue
    state: State
    title: str
    codes: tuple[str, ...]
    verdict_digest: str


class CitedUnion(Frozen):
    """Self-reported advice about the merged head and the trunk that it landed on."""

    sequence: int  # of the `entry_synced` that holds it
    verdict: UnionVerdict
    user: str


class Task(Frozen):
    task_ref: str | None = None
    plan_name: str | None = None
    plan_wave: int | None = None


class _PullRequestEnded(_Sparse, Task):
    pull_request: int
    title: str
    author: str
    branch: str
    base_ref: str


class TaskMerged(_PullRequestEnded, LandedChange):
    type: Literal["task_merged"] = "task_merged"
    head_sha: GitId
    merged_at: AwareDatetime
    merged_by: str | None = None
    method: MergeMethod | None = None
    via_queue: bool = False
    standing: MergeStanding
    # What the check showed at the merge. Without `check_run_id`, it showed nothing.
    check_run_id: int | None = None
    verdict: CitedVerdict | None = None
    evidence: tuple[str, ...] = ()  # the ids of the run receipts that proved something
    runs: tuple[CitedRun, ...] = ()
    union: CitedUnion | None = None


class TaskUnmerged(_PullRequestEnded):
    type: Literal["task_unmerged"] = "task_unmerged"
    head_sha: GitId | None = None  # unknown if it was reopened before the App looked
    closed_at: AwareDatetime
    closed_by: str | None = None
    reason: str
    verdict: CitedVerdict | None = None


class GateBypassed(_Sparse, LandedChange):
    """A guarded branch moved, and no pull request or merge group accounts for it."""

    type: Literal["gate_bypassed"] = "gate_bypassed"
    standing: Literal[MergeStanding.BYPASSED] = MergeStanding.BYPASSED
    base_ref: str
    pushed_by: str | None = None  # unknown if the sweep found it
    forced: bool = False
    noticed_at: AwareDatetime


class UnverifiedMergeBlocked(Event):
    type: Literal["unverified_merge_blocked"] = "unverified_merge_blocked"
    head_sha: GitId
    pull_requests: tuple[int, ...]
    merge_groups: tuple[str, ...]  # GitHub ejects a group that is blocked
    reason: str
    codes: tuple[str, ...]  # of the findings that block
    verdict_sequence: int
