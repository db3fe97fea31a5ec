"""How far webhooks say that each run has come. An API that shows less is lagging."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.gather.stored_state import RunProgress
from truegreen_app.store.database import lock_or_add, lock_row
from truegreen_core.facts.runs import WorkflowRun


class RunProgressRow(SQLModel, table=True):
    __tablename__ = "announcements"
    __table_args__ = (Index("ix_announcements_commit", "repository_id", "head_sha"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    run_id: int = Field(primary_key=True, sa_type=BigInteger)
    head_sha: str
    attempt: int = 0
    job_failed: bool = False
    announced_at: datetime = Field(index=True)
    run: str | None = None  # a WorkflowRun without jobs, as JSON

    @property
    def announcement(self) -> RunProgress:
        return RunProgress(
            run_id=self.run_id,
            attempt=self.attempt,
            announced_at=self.announced_at,
            run=WorkflowRun.model_validate_json(self.run) if self.run else None,
            job_failed=self.job_failed,
        )


def announce(session: Session, repository_id: int, head_sha: str, seen: RunProgress) -> bool:
    """Move the run's high-water mark up to `seen`, never down. Says whether it moved."""
    row = lock_row(session, RunProgressRow, (repository_id, seen.run_id)) or lock_or_add(
        session,
        RunProgressRow(
            repository_id=repository_id,
            run_id=seen.run_id,
            head_sha=head_sha,
            announced_at=seen.announced_at,
        ),
    )
    if seen.attempt > row.attempt:
        row.attempt, row.announced_at, row.job_failed = seen.attempt, seen.announced_at, False
    if seen.attempt == row.attempt and seen.job_failed:
        row.job_failed = True
    if seen.run and _progress(seen.run) > _progress(row.announcement.run):
        row.run = seen.run.model_dump_json()
    return session.is_modified(row)


def _progress(run: WorkflowRun | None) -> tuple[int, int]:
    if run is None:
        return 0, 0
    # A fork's run is requested, then "completed" while it awaits approval, and starts afterwards.
    if run.conclusion == "action_required":
        return run.attempt, 1
    return run.attempt, {"in_progress": 2, "completed": 3}.get(run.status, 0)


def announcements_on(
    session: Session, repository_id: int, head_sha: str
) -> tuple[RunProgress, ...]:
    query = select(RunProgressRow).filter_by(repository_id=repository_id, head_sha=head_sha)
    rows = session.exec(query.order_by(col(RunProgressRow.run_id)))
    return tuple(row.announcement for row in rows)


def announcements_of(
    session: Session, repository_id: int, runs: Iterable[WorkflowRun]
) -> tuple[RunProgress, ...]:
    query = select(RunProgressRow).filter_by(repository_id=repository_id)
    rows = session.exec(query.where(col(RunProgressRow.run_id).in_([run.id for run in runs])))
    return tuple(row.announcement for row in rows)
