"""Synced receipts that are not evidence yet: their commit or pull request is still to come."""

from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, delete, or_, select, update

from truegreen_app.store.columns import UserText
from truegreen_app.store.subjects.subjects import HeadRow


class WaitingReceiptRow(SQLModel, table=True):
    __tablename__ = "waiting_receipts"
    __table_args__ = (
        Index("ix_waiting_receipts_commit", "repository_id", "commit_sha"),
        Index("ix_waiting_receipts_branch", "repository_id", "branch"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    history_sequence: int = Field(primary_key=True, sa_type=BigInteger)  # where the receipt is
    user: str = Field(sa_type=UserText)
    commit_sha: str | None
    branch: str | None = Field(sa_type=UserText)
    received_at: datetime
    # The head for which it was last tried. Only another push can change the answer.
    tried_for: str | None = None


def waiting_for(
    session: Session, repository_id: int, head_sha: str, number: int | None, branch: str | None
) -> list[WaitingReceiptRow]:
    """Those made on the head, on a former head of the pull request, or on the branch.

    The newest come first.
    """
    row = WaitingReceiptRow
    heads = select(HeadRow.head_sha).filter_by(repository_id=repository_id, number=number)
    ways = [col(row.commit_sha) == head_sha, col(row.commit_sha).in_(heads)]
    query = select(row).where(
        row.repository_id == repository_id,
        or_(*ways, col(row.branch) == branch) if branch else or_(*ways),
        col(row.tried_for).is_distinct_from(head_sha),
    )
    return list(session.exec(query.order_by(col(row.history_sequence).desc())))


def keep_waiting(session: Session, row: WaitingReceiptRow, head_sha: str) -> None:
    session.exec(update(WaitingReceiptRow).filter_by(**_key(row)).values(tried_for=head_sha))


def stop_waiting(session: Session, row: WaitingReceiptRow) -> bool:
    """False if another evaluation has settled it meanwhile."""
    return session.exec(delete(WaitingReceiptRow).filter_by(**_key(row))).rowcount == 1


def _key(row: WaitingReceiptRow) -> dict[str, int]:
    return {"repository_id": row.repository_id, "history_sequence": row.history_sequence}
