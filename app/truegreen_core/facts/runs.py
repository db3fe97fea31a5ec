"""Workflow runs, their job receipts, and other providers' check runs."""

from datetime import datetime

from pydantic import Field

from truegreen_core.model import Frozen, GitId

# Statuses and conclusions stay plain strings: GitHub adds values, and an unknown one never passes.


class Step(Frozen):
    name: str
    conclusion: str | None = None


class JobReceipt(Frozen):
    """One job of one attempt, as the jobs API reported it."""

    id: int
    attempt: int
    name: str
    status: str
    conclusion: str | None = None
    check_run_id: int | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    runner: str | None = None
    labels: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    url: str = ""


class WorkflowRun(Frozen):
    """A run in its latest known attempt, with the jobs of all its attempts."""

    id: int
    path: str  # ".github/workflows/ci.yml", without any "@ref"
    event: str
    head_sha: GitId
    head_branch: str | None
    head_repository_id: int | None
    attempt: int
    status: str
    conclusion: str | None = None
    created_at: datetime
    started_at: datetime  # of the latest attempt
    jobs: tuple[JobReceipt, ...] = ()
    url: str = ""
    deleted: bool = False  # GitHub no longer has it; this is the last that was imported

    @property
    def is_finished(self) -> bool:
        return self.status == "completed" or self.deleted

    @property
    def jobs_by_attempt(self) -> list[JobReceipt]:
        """The earliest attempt's first."""
        return sorted(self.jobs, key=lambda job: job.attempt)


class ExternalCheck(Frozen):
    """Another provider's check run or, with `COMMIT_STATUSES` for its App, a commit status."""

    id: int
    name: str
    app_id: int
    creator: str = Field("", exclude_if=lambda login: not login)  # of a commit status
    status: str
    conclusion: str | None = None
    url: str = ""
