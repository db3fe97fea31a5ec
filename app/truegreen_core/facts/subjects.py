"""What the gate judges: a pull request or a merge group."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from truegreen_core.facts.comparisons import Comparison
from truegreen_core.facts.decisions import Approval, Override, RefusedCommand, Request, Team
from truegreen_core.facts.definitions import Change, ChangedFiles
from truegreen_core.facts.evidence import CheckInputs
from truegreen_core.facts.failures import Failure
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.model import Frozen, GitId


class EarlierPushRun(Frozen):
    """A workflow's latest `push` run on the branch, where the head started none."""

    run: WorkflowRun
    changed_since: ChangedFiles  # between the trees of the run's commit and of the head


class Sibling(Frozen):
    """Another pull request from the same branch that is no subject: as a rule, a closed one."""

    number: int
    base_ref: str
    created_at: datetime
    closed_at: datetime | None = None


class PullRequest(Frozen):
    kind: Literal["pull_request"] = "pull_request"
    number: int
    author: str
    head_ref: str
    head_repository_id: int | None  # None once a fork is deleted
    head_repository: str | None
    base_ref: str
    stack_base_ref: str | None = None  # in a stack, workflows trigger as if this were the base
    draft: bool = False
    has_conflict: bool = False
    created_at: datetime
    # When the App first saw this head on this pull request. The grace period starts here.
    seen_at: datetime
    base_changed_at: datetime | None = None
    # Each time at which it became a draft or was marked ready, oldest first.
    draft_toggled_at: tuple[datetime, ...] = ()
    change: Change
    earlier_push_runs: tuple[EarlierPushRun, ...] = ()
    siblings: tuple[Sibling, ...] = ()
    approvals: tuple[Approval, ...] = ()
    teams: tuple[Team, ...] = Field((), exclude_if=lambda teams: not teams)
    overrides: tuple[Override, ...] = ()
    refused_commands: tuple[RefusedCommand, ...] = ()
    requests: tuple[Request, ...] = ()
    comparisons: tuple[Comparison, ...] = ()  # of its tests with the base's
    failures: tuple[Failure, ...] = ()
    inputs: dict[str, CheckInputs] = {}  # by check, under the policy that judges this subject
    invalidated_by: dict[str, str] = {}  # for a stale receipt's id, an input that changed since


class QueuedPullRequest(Frozen):
    """A pull request whose commits a merge group holds."""

    number: int
    author: str
    head_ref: str
    change: Change
    approvals: tuple[Approval, ...] = ()
    teams: tuple[Team, ...] = Field((), exclude_if=lambda teams: not teams)


class MemberVerdict(Frozen):
    """The state of a queued pull request's own check."""

    number: int
    head_sha: GitId
    state: str


class MergeGroup(Frozen):
    kind: Literal["merge_group"] = "merge_group"
    head_ref: str  # "gh-readonly-queue/main/pr-7-<sha>"
    base_ref: str
    seen_at: datetime
    change: Change  # against the merge base with the target branch, not the entry ahead of it
    members: tuple[QueuedPullRequest, ...] = ()
    member_verdicts: tuple[MemberVerdict, ...] = ()
    inputs: dict[str, CheckInputs] = {}  # by check, under the policy that judges this subject
    invalidated_by: dict[str, str] = {}  # for a stale receipt's id, an input that changed since


Subject = Annotated[PullRequest | MergeGroup, Field(discriminator="kind")]
