"""The webhook deliveries that were acknowledged. What each one changed is in the other tables."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col

from truegreen_app.store.columns import UserText
from truegreen_app.store.database import insert_unless_taken


class DeliveryRow(SQLModel, table=True):
    __tablename__ = "deliveries"

    guid: str = Field(primary_key=True)
    event: str = Field(sa_type=UserText)
    action: str = Field(sa_type=UserText)
    repository_id: int | None = Field(sa_type=BigInteger)
    received_at: datetime = Field(index=True)


def add_deliveries(session: Session, rows: Sequence[dict[str, Any]]) -> set[str]:
    """Store them in one statement, and return the GUIDs that were new."""
    statement = insert_unless_taken(session, DeliveryRow)
    return set(session.connection().scalars(statement.returning(col(DeliveryRow.guid)), rows))
