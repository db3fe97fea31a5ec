"""Changes that webhooks have shown. A list of GitHub's that lacks one is lagging."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.gather.stored_state import ListUpdate
from truegreen_app.store.columns import UserText
from truegreen_app.store.database import lock_or_add


class ListUpdateRow(SQLModel, table=True):
    __tablename__ = "list_updates"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    scope: str = Field(primary_key=True, sa_type=UserText)
    listing: str = Field(primary_key=True)
    entry: int = Field(primary_key=True, sa_type=BigInteger)
    state: str = Field(sa_type=UserText)
    announced_at: datetime = Field(index=True)


def save_update(session: Session, repository_id: int, update: ListUpdate) -> None:
    row = lock_or_add(session, ListUpdateRow(repository_id=repository_id, **update.model_dump()))
    # Webhooks overtake each other, but no conclusion or dismissal is followed by its start.
    if update.state and row.state != "DISMISSED":
        row.state, row.announced_at = update.state, update.announced_at


def updates_in(
    session: Session, repository_id: int, scopes: Collection[str]
) -> tuple[ListUpdate, ...]:
    query = select(ListUpdateRow).filter_by(repository_id=repository_id)
    rows = session.exec(query.where(col(ListUpdateRow.scope).in_(scopes)))
    return tuple(ListUpdate(**row.model_dump(exclude={"repository_id"})) for row in rows)
