"""The processes that serve this database, timed by its clock so that theirs need not agree."""

from sqlalchemy import Double, literal_column
from sqlalchemy.sql.elements import ColumnElement
from sqlmodel import Field, Session, SQLModel, col, delete, select, update

from truegreen_app.store.database import add_if_absent, insert

_EPOCH_SECONDS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
    "postgresql": "date_part('epoch', clock_timestamp())",
}


class ReplicaRow(SQLModel, table=True):
    __tablename__ = "replicas"

    id: str = Field(primary_key=True)
    role: str
    expires_at: float = Field(sa_type=Double)  # seconds since 1970


class ScheduleRow(SQLModel, table=True):
    """When any replica last started a recurring task."""

    __tablename__ = "schedules"

    name: str = Field(primary_key=True)
    started_at: float = Field(default=0, sa_type=Double)  # seconds since 1970


def database_time(session: Session) -> float:
    return session.exec(select(_now(session))).one()


def renew_replica(session: Session, replica_id: str, role: str, seconds: float) -> None:
    expiry = {"expires_at": _now(session) + seconds}
    statement = insert(session, ReplicaRow).values(id=replica_id, role=role, **expiry)
    session.exec(statement.on_conflict_do_update(index_elements=["id"], set_=expiry))


def expire_replicas(session: Session, condition: ColumnElement[bool]) -> None:
    session.exec(update(ReplicaRow).where(condition).values(expires_at=0))


def live_replicas(session: Session) -> list[ReplicaRow]:
    return list(session.exec(select(ReplicaRow).where(~_has_expired(session))))


def expired_replicas(session: Session) -> list[str]:
    return list(session.exec(select(ReplicaRow.id).where(_has_expired(session))))


def forget_replicas(session: Session, ids: list[str]) -> None:
    """One that has come back meanwhile stays."""
    session.exec(delete(ReplicaRow).where(col(ReplicaRow.id).in_(ids), _has_expired(session)))


def is_due(session: Session, name: str, interval: float) -> bool:
    recent = select(ScheduleRow.name).filter_by(name=name).where(~_is_older(session, interval))
    return session.exec(recent).first() is None


def claim_schedule(session: Session, name: str, interval: float) -> bool:
    """True for only one caller in each interval."""
    add_if_absent(session, ScheduleRow(name=name))
    due = update(ScheduleRow).filter_by(name=name).where(_is_older(session, interval))
    return session.connection().execute(due.values(started_at=_now(session))).rowcount == 1


def _is_older(session: Session, interval: float) -> ColumnElement[bool]:
    return col(ScheduleRow.started_at) <= _now(session) - interval


def _has_expired(session: Session) -> ColumnElement[bool]:
    return col(ReplicaRow.expires_at) < _now(session)


def _now(session: Session) -> ColumnElement[float]:
    return literal_column(_EPOCH_SECONDS[session.get_bind().dialect.name], Double[float]())
