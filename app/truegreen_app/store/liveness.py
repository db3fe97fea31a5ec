"""What is running now, by the latest report of each process."""

from datetime import datetime, timedelta

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, delete, func, select

from truegreen_app.store.columns import UserText
from truegreen_app.store.database import lock_or_add
from truegreen_core.exchange.liveness import STALE_AFTER, Report, Running


class ProcessRow(SQLModel, table=True):
    __tablename__ = "live_processes"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    # "user-ID" or "run-ID". It is part of the key, so nobody can replace another's report.
    reporter: str = Field(primary_key=True)
    process_id: str = Field(primary_key=True)
    user: str | None = Field(default=None, sa_type=UserText)
    run_id: int | None = Field(default=None, sa_type=BigInteger)
    seen_at: datetime = Field(index=True)
    report: str  # a Report as JSON


def save_process(session: Session, process: ProcessRow) -> None:
    lock_or_add(session, process).sqlmodel_update(process.model_dump())


def forget_process(session: Session, process: ProcessRow) -> None:
    key = process.model_dump(include={"repository_id", "reporter", "process_id"})
    session.exec(delete(ProcessRow).filter_by(**key))


def forget_stale_processes(session: Session, now: datetime) -> None:
    session.exec(delete(ProcessRow).where(col(ProcessRow.seen_at) < now - STALE_AFTER))


def count_other_processes(session: Session, process: ProcessRow) -> int:
    """Those of the same reporter."""
    query = select(func.count()).where(
        ProcessRow.repository_id == process.repository_id,
        ProcessRow.reporter == process.reporter,
        ProcessRow.process_id != process.process_id,
    )
    return session.exec(query).one()


def running_now(session: Session, repository_id: int, now: datetime) -> list[Running]:
    """Each activity of each live process, the oldest first."""
    query = select(ProcessRow).where(
        ProcessRow.repository_id == repository_id, ProcessRow.seen_at >= now - STALE_AFTER
    )
    running = []
    for row in session.exec(query):
        report = Report.model_validate_json(row.report)
        running += [
            Running(
                activity=activity,
                process=report.process,
                started_at=row.seen_at - timedelta(milliseconds=activity.elapsed_ms),
                user=row.user,
                run_id=row.run_id,
            )
            for activity in report.activities
        ]
    return sorted(running, key=lambda each: each.started_at)
