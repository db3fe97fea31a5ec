"""One row for each piece of work that is wanted, running, or due later."""

from datetime import datetime

from sqlalchemy import BigInteger, ColumnElement, exists
from sqlmodel import Field, Session, SQLModel, col, func, or_, select

from truegreen_app.store.background.inbox import InboxRow


class JobRow(SQLModel, table=True):
    __tablename__ = "jobs"

    kind: str = Field(primary_key=True)
    owner_id: int = Field(primary_key=True, sa_type=BigInteger)
    subject: str = Field(primary_key=True)
    # A run is wanted and has not begun, so it will see whatever is committed by now.
    queued: bool = False
    running: bool = False
    partial: bool = False  # every request since the last run allowed an incremental one
    urgent: bool = False  # a pass may have to be withdrawn, so the next run goes before all others
    due_at: datetime | None = Field(default=None, index=True)
    failures: int = 0  # in a row
    workflow_id: str | None = None  # the fencing token: no other may begin or end a run
    queued_at: datetime | None = None
    prompted_at: datetime | None = None  # like `queued_at`, but a retry keeps it
    delivery: str | None = None  # the webhook that last queued it, for the log


def find_jobs(session: Session, *conditions: ColumnElement[bool]) -> list[JobRow]:
    return list(session.exec(select(JobRow).where(*conditions)))


def count_active_jobs(session: Session) -> int:
    """Queued or running. The inbox counts as one, although its job waits for a moment."""
    is_active = or_(col(JobRow.queued), col(JobRow.running))
    jobs, has_inbox = session.exec(
        select(func.count(), exists(select(InboxRow))).select_from(JobRow).where(is_active)
    ).one()
    return jobs + has_inbox
