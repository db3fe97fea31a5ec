"""What a job is, and how the rest of the service asks for one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import structlog
from sqlmodel import Session

from truegreen_app.logs import current_delivery
from truegreen_app.store.background.jobs import JobRow
from truegreen_app.store.database import lock_or_add, lock_row
from truegreen_app.store.ledger.ledger import append_event
from truegreen_core.errors import TruegreenError
from truegreen_core.history.chain import Event

log = structlog.get_logger()

Clock = Callable[[], datetime]


class BackgroundKind(StrEnum):
    """The values are stored with waiting jobs, so they never change."""

    EVALUATE = "evaluate"  # a repository and a commit
    COMMAND = "command"  # a repository and a command's source
    READ_COMMENTS = "read_comments"  # a repository and a pull request's number
    IMPORT_RECEIPTS = "import_receipts"  # a repository and a commit
    RECORD_CLOSING = "record_closing"  # a repository and a pull request's number
    FOLLOW_BRANCH = "follow_branch"  # a repository and a branch
    CHECK_LEDGER = "check_ledger"  # a repository
    EVALUATE_STAGE = "evaluate_stage"  # a repository and a target's key
    RESOLVE_TAG = "resolve_tag"  # a repository and a tag's name
    RECONCILE = "reconcile"  # a repository
    LIST_REPOSITORIES = "list_repositories"  # an installation
    READ_SHARED_POLICIES = "read_shared_policies"  # an installation
    SURVEY = "survey"  # an installation
    LIST_INSTALLATIONS = "list_installations"
    EMPTY_INBOX = "empty_inbox"
    TIDY = "tidy"
    REDELIVER = "redeliver"


@dataclass(frozen=True)
class BackgroundJob:
    """Runs of one job never overlap, and all requests before a run make one run."""

    kind: BackgroundKind
    owner_id: int = 0
    subject: str = ""

    @classmethod
    def of(cls, row: JobRow) -> "BackgroundJob":
        return cls(BackgroundKind(row.kind), row.owner_id, row.subject)

    def __str__(self) -> str:
        return f"{self.kind}/{self.owner_id}/{self.subject}"


@dataclass(frozen=True)
class BackgroundRun:
    """One run of a job."""

    job: BackgroundJob
    partial: bool  # every request allowed an incremental run
    failures: int  # of the runs before it, in a row
    prompted_at: datetime | None = None
    delivery: str | None = None
    urgent: bool = False  # a re-run may have ended a pass


class NotYetError(TruegreenError):
    """GitHub's API is behind, or changed while it was read. The job runs again soon."""


@dataclass
class Transaction:
    """A transaction in which jobs can be requested: they run if and only if it commits."""

    session: Session
    now: datetime
    _start_workflow: Callable[[Session, BackgroundJob, float, bool], str]
    has_enqueued: bool = False

    def append_event(
        self, repository_id: int, event: Event, commit: str | None, pull: int | None = None
    ) -> None:
        session, now = self.session, self.now
        append_event(session, repository_id, event, now, pull_request=pull, commit_sha=commit)

    def lock(self, job: BackgroundJob) -> JobRow:
        return self.lock_if_present(job) or lock_or_add(
            self.session, JobRow(kind=job.kind.value, owner_id=job.owner_id, subject=job.subject)
        )

    def lock_if_present(self, job: BackgroundJob) -> JobRow | None:
        return lock_row(self.session, JobRow, (job.kind.value, job.owner_id, job.subject))

    def dispatch(self, row: JobRow) -> None:
        """Give the job's next run to a new workflow, which DBOS delays until the job is due."""
        starts_at = self.now if row.queued else row.due_at or self.now
        delay = max(0, (starts_at - self.now).total_seconds())
        row.workflow_id = self._start_workflow(
            self.session, BackgroundJob.of(row), delay, row.urgent
        )
        self.has_enqueued |= not delay

    def start_anew(self, row: JobRow) -> None:
        """Replace the job's workflow. A run that it had begun is repeated in full."""
        row.queued, row.running, row.partial = row.queued or row.running, False, False
        self.dispatch(row)

    def enqueue(self, job: BackgroundJob, *, partial: bool = False, urgent: bool = False) -> None:
        row = self.lock(job)
        row.partial = partial and (row.partial or not row.queued)
        if urgent and not row.urgent:
            row.urgent = True
            if row.queued and not row.running:  # its workflow may be far back in its lane
                self.dispatch(row)
        if not row.queued:
            row.queued, row.queued_at = True, self.now
            row.prompted_at = row.prompted_at if row.failures else self.now
            row.delivery = current_delivery() or row.delivery
            if not row.running:  # otherwise the end of that run dispatches it
                self.dispatch(row)
            log.info("job queued", queued=str(job))

    def enqueue_by(self, job: BackgroundJob, latest: datetime, *, partial: bool = False) -> None:
        """Have the job run at that time, unless it runs before."""
        row = self.lock(job)
        if not row.queued and (row.due_at is None or latest < row.due_at):
            row.due_at, row.partial = latest, partial
            row.delivery = current_delivery() or row.delivery
            if not row.running:
                self.dispatch(row)
