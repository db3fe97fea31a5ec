"""What the store knows about a commit before GitHub is asked."""

from datetime import datetime

from pydantic import Field

from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.decisions import Approval, Override, RefusedCommand, Request
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.model import Frozen, GitId


class KnownPull(Frozen):
    """A pull request that had this head when it was last heard of."""

    number: int
    seen_at: datetime  # when this head was first seen on it
    base_changed_at: datetime | None = None  # by GitHub's clock, if a webhook showed a change
    ready_at: datetime | None = None  # likewise, for the end of a draft
    approvals: tuple[Approval, ...] = ()  # by comment or button; reviews are read from GitHub
    overrides: tuple[Override, ...] = ()
    refused_commands: tuple[RefusedCommand, ...] = ()
    requests: tuple[Request, ...] = ()


class KnownGroup(Frozen):
    head_ref: str  # both with or without "refs/heads/"
    base_ref: str
    seen_at: datetime


class Announcement(Frozen):
    """The furthest state of a run that a webhook has shown. The API may lag behind it."""

    run_id: int
    attempt: int
    announced_at: datetime  # when this attempt was first heard of
    run: WorkflowRun | None = None  # `Run.as_fact()` of the furthest `workflow_run` event
    job_failed: bool = False  # a `workflow_job` event showed a failure in this attempt


class Known(Frozen):
    head_sha: GitId
    pulls: tuple[KnownPull, ...] = ()
    merge_group: KnownGroup | None = None
    runs: tuple[WorkflowRun, ...] = ()  # `facts.runs` of earlier evaluations of this commit
    announcements: tuple[Announcement, ...] = ()
    # Runs imported for other commits of the pull requests' branches, in case they were deleted.
    branch_runs: tuple[WorkflowRun, ...] = ()
    branch_announcements: tuple[Announcement, ...] = ()  # of those runs
    # Recorded approvals of the pull requests that a merge group may hold, by number.
    queued_approvals: dict[int, tuple[Approval, ...]] = Field(default_factory=dict)
    # The last facts. Give them only if nothing but run and job events has arrived since.
    previous: CommitFacts | None = None
    # Read the jobs of finished runs again. For when a verdict misses a job that it expected.
    reread_jobs: bool = False
