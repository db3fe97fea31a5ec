"""The names by which a ledger's entries are found, beyond the columns of their own rows."""

from collections.abc import Iterable

from sqlalchemy import BigInteger, Index, insert
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.columns import UserText
from truegreen_core.history.listing import Label


class LabelRow(SQLModel, table=True):
    __tablename__ = "ledger_labels"
    __table_args__ = (
        Index("ix_ledger_labels_entry", "repository_id", "sequence"),
        {"sqlite_with_rowid": False},
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    label: str = Field(primary_key=True)
    value: str = Field(primary_key=True, sa_type=UserText)
    sequence: int = Field(primary_key=True, sa_type=BigInteger)


def add_labels(
    session: Session, repository_id: int, sequence: int, labels: Iterable[tuple[Label, str]]
) -> None:
    entry = {"repository_id": repository_id, "sequence": sequence}
    if rows := [entry | {"label": label.value, "value": value} for label, value in labels]:
        session.connection().execute(insert(LabelRow), rows)


def labelled(
    session: Session,
    repository_id: int,
    label: Label,
    value: str,
    *,
    limit: int,
    before: int | None = None,
) -> list[int]:
    """The sequences of the entries with this label, newest first."""
    query = select(LabelRow.sequence).filter_by(
        repository_id=repository_id, label=label.value, value=value
    )
    if before is not None:
        query = query.where(LabelRow.sequence < before)
    return list(session.exec(query.order_by(col(LabelRow.sequence).desc()).limit(limit)))
