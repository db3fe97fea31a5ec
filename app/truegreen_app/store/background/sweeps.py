"""When each repository is swept next, and what each installation's sweeps may still spend."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import BigInteger, Double
from sqlmodel import Field, Session, SQLModel, col, delete, func, select

from truegreen_app.store.background.deliveries import DeliveryRow
from truegreen_app.store.database import insert
from truegreen_app.store.subjects.repositories import RepositoryRow

# One that was never swept counts as having waited this many times its pause.
_NEVER_SWEPT = 2.0


class SweepRow(SQLModel, table=True):
    """Times are seconds since 1970, so that both databases can divide them."""

    __tablename__ = "sweeps"

    repository_id: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    swept_at: float = Field(default=0, sa_type=Double)
    pause: float = Field(default=1, sa_type=Double)  # until the next sweep
    active_at: float = Field(default=0, sa_type=Double)  # its last webhook, run or pull request
    prepaid: int = 0  # calls taken from the allowance for a sweep that has not run yet


class AllowanceRow(SQLModel, table=True):
    __tablename__ = "sweep_allowances"

    installation_id: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    calls: int | None = None  # that count against the rate limit; below 0 after a costly sweep
    remaining: int | None = None  # of the rate limit, as GitHub last told a sweep
    remaining_at: datetime | None = None
    list_at: datetime | None = None  # when its repositories are listed next; None for each sweep


def save_sweeps(session: Session, ids: Collection[int], **values: float) -> None:
    if ids:
        statement = insert(session, SweepRow).on_conflict_do_update(
            index_elements=["repository_id"], set_=values
        )
        new = SweepRow(repository_id=0).model_dump() | values
        session.connection().execute(statement, [new | {"repository_id": n} for n in sorted(ids)])


def forget_sweeps(session: Session, ids: Collection[int]) -> None:
    session.exec(delete(SweepRow).where(col(SweepRow.repository_id).in_(ids)))


def most_overdue(
    session: Session, installation_id: int, now: float, least: float, limit: int
) -> list[tuple[int, float | None]]:
    """Repositories that have waited at least `least` times their pause, with their last sweep."""
    waited = func.coalesce((now - col(SweepRow.swept_at)) / col(SweepRow.pause), _NEVER_SWEPT)
    query = (
        select(RepositoryRow.id, SweepRow.swept_at)
        .outerjoin(SweepRow, col(SweepRow.repository_id) == RepositoryRow.id)
        .where(RepositoryRow.installation_id == installation_id, col(RepositoryRow.active))
        .where(waited >= least)
        .order_by(waited.desc(), col(RepositoryRow.id).desc())
    )
    return list(session.exec(query.limit(limit)))


def repositories_heard_from(session: Session, since: datetime) -> list[int]:
    query = select(DeliveryRow.repository_id).where(DeliveryRow.received_at >= since)
    return [each for each in session.exec(query.distinct()) if each]
