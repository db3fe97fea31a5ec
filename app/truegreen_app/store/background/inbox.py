"""Deliveries that have been acknowledged and not yet applied."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Row, bindparam
from sqlmodel import Field, Session, SQLModel, col, delete, select

from truegreen_app.store.columns import UserText
from truegreen_app.store.database import insert_unless_taken


class InboxRow(SQLModel, table=True):
    __tablename__ = "inbox"

    guid: str = Field(primary_key=True)
    event: str = Field(sa_type=UserText)
    repository_id: int = Field(sa_type=BigInteger, index=True)
    app_id: int = Field(sa_type=BigInteger)
    received_at: datetime = Field(index=True)
    payload: str  # as JSON, with only the fields that the App reads


def add_to_inbox(session: Session, rows: Sequence[dict[str, Any]]) -> None:
    session.connection().execute(insert_unless_taken(session, InboxRow), rows)


_OLDEST = select(InboxRow.guid).order_by(col(InboxRow.received_at))
_OF_A_REPOSITORY = _OLDEST.where(InboxRow.repository_id == bindparam("repository"))


def unapplied_guids(session: Session, repository_id: int | None = None) -> Sequence[str]:
    """The oldest first."""
    query = _OLDEST if repository_id is None else _OF_A_REPOSITORY
    return session.connection().scalars(query, {"repository": repository_id}).all()


def take_from_inbox(session: Session, guids: Sequence[str]) -> list[Row[*tuple[Any, ...]]]:
    """Waits for a transaction that has taken one of them, and then leaves that one out."""
    statement = delete(InboxRow).where(col(InboxRow.guid).in_(guids))
    taken = session.connection().execute(statement.returning(InboxRow))
    return sorted(taken, key=lambda row: guids.index(row.guid))
