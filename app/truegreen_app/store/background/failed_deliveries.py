"""Deliveries that GitHub could not hand over, and how often each was asked for again."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, delete, or_, select

from truegreen_app.store.background.deliveries import DeliveryRow
from truegreen_app.store.background.replicas import ScheduleRow
from truegreen_app.store.database import insert, lock_or_add

_READING = "read-deliveries"


class FailedDeliveryRow(SQLModel, table=True):
    __tablename__ = "failed_deliveries"

    guid: str = Field(primary_key=True)
    attempt_id: int = Field(sa_type=BigInteger)  # GitHub's
    failed_at: datetime
    is_routine: bool  # the sweep finds out the same
    requests: int = 0
    due_at: datetime | None = None  # None once it is given up


def add_failures(session: Session, rows: Sequence[FailedDeliveryRow]) -> None:
    """One that is known keeps its count, so its own failed redeliveries do not renew it."""
    if rows:
        statement = insert(session, FailedDeliveryRow).on_conflict_do_nothing()
        session.connection().execute(statement, [row.model_dump() for row in rows])


def forget_failures(session: Session, before: datetime) -> None:
    """Those that are old, and those that are stored after all."""
    is_stored = select(DeliveryRow).where(DeliveryRow.guid == FailedDeliveryRow.guid).exists()
    is_old = col(FailedDeliveryRow.failed_at) < before
    session.exec(delete(FailedDeliveryRow).where(or_(is_stored, is_old)))


def next_due_failure(session: Session, now: datetime, since: datetime) -> FailedDeliveryRow | None:
    row = FailedDeliveryRow
    due = select(row).where(col(row.due_at) <= now, col(row.failed_at) >= since)
    ordered = due.order_by(col(row.is_routine), col(row.requests), col(row.attempt_id))
    return session.exec(ordered.limit(1).with_for_update()).first()


def deliveries_read_until(session: Session) -> datetime:
    row = session.get(ScheduleRow, _READING)
    return datetime.fromtimestamp(row.started_at if row else 0, UTC)


def note_deliveries_read(session: Session, until: datetime) -> None:
    lock_or_add(session, ScheduleRow(name=_READING)).started_at = until.timestamp()
