"""What the store knows about a commit before GitHub is asked."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.decisions import Approval, Override, RefusedCommand, Request
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import MemberVerdict
from truegreen_core.model import Frozen, GitId


class StoredPull(Frozen):
    """A pull request that had this head when its state was last stored."""

    number: int
    seen_at: datetime  # when this head was first seen on it
    is_open: bool = True  # with this head, as far as the store knows
    base_ref: str | None = None
    draft: bool = False
    base_changed_at: datetime | None = None  # by GitHub's clock, if a webhook showed a change
    ready_at: datetime | None = None  # likewise, for the end of a draft
    approvals: tuple[Approval, ...] = ()  # by comment or button; reviews are read from GitHub
    overrides: tuple[Override, ...] = ()
    refused_commands: tuple[RefusedCommand, ...] = ()
    requests: tuple[Request, ...] = ()


class StoredGroup(Frozen):
    head_ref: str  # both with or without "refs/heads/"
    base_ref: str
    seen_at: datetime


class RunProgress(Frozen):
    """The furthest state of a run that a webhook has shown. The API may lag behind it."""

    run_id: int
    attempt: int
    announced_at: datetime  # when a webhook or the sweep first showed this attempt
    run: WorkflowRun | None = None  # `Run.as_fact()` of the furthest `workflow_run` event
    job_failed: bool = False  # a `workflow_job` event showed a failure in this attempt


class ListUpdate(Frozen):
    """A change that a webhook has shown, and that one of GitHub's lists may not show yet.

    | `listing`    | `scope`               | `entry` | `state`                                  |
    |--------------|-----------------------|---------|------------------------------------------|
    | `reviews`    | pull request's number | its id  | the review's, in upper case              |
    | `check_runs` | commit                | its id  | the conclusion, or "" before it has one  |
    | `timeline`   | pull request's number | 0       | the last time that it had its old base   |
    | `refs`       | branch                | 0       | the tip before a push to a definition    |
    | `policy`     | branch                | 0       | the tip after a push to the policy       |
    """

    listing: Literal["reviews", "check_runs", "statuses", "timeline", "refs", "policy"]
    scope: str
    entry: int = 0
    state: str
    announced_at: datetime


class StoredState(Frozen):
    head_sha: GitId
    pulls: tuple[StoredPull, ...] = ()
    merge_group: StoredGroup | None = None
    runs: tuple[WorkflowRun, ...] = ()  # `facts.runs` of earlier evaluations of this commit
    announcements: tuple[RunProgress, ...] = ()
    updates: tuple[ListUpdate, ...] = ()
    # Runs imported for other commits of the pull requests' branches, in case they were deleted.
    branch_runs: tuple[WorkflowRun, ...] = ()
    branch_announcements: tuple[RunProgress, ...] = ()  # of those runs
    # Recorded approvals of the pull requests that a merge group may hold, by number.
    queued_approvals: dict[int, tuple[Approval, ...]] = Field(default_factory=dict)
    queued_verdicts: tuple[MemberVerdict, ...] = ()  # likewise
    # The last facts. Give them only if nothing but run and job events has arrived since.
    previous: CommitFacts | None = None
    # Read the jobs of finished runs again. For when a verdict misses a job that it expected.
    reread_jobs: bool = False
