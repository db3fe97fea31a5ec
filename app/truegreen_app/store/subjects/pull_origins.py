"""Where each pull request that has evidence came from, and whether it was queued or merged."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.github.git import QUEUE_ENTRY
from truegreen_app.github.pulls import Pull
from truegreen_app.store.columns import UserText
from truegreen_app.store.database import lock_or_add
from truegreen_app.store.subjects.subjects import HeadRow, MergeGroupRow, PullRequestRow


class PullOriginRow(SQLModel, table=True):
    __tablename__ = "pull_request_origins"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    number: int = Field(primary_key=True, sa_type=BigInteger)
    head_repository_id: int | None = Field(sa_type=BigInteger)
    head_ref: str = Field(sa_type=UserText)
    merged: bool = False
    merged_into: str | None = Field(default=None, sa_type=UserText)
    closed_as_of: datetime | None = None  # its `updated_at` when it was last read as closed


def save_pull_origin(session: Session, repository_id: int, pull: Pull) -> None:
    """The origin stays as it was first read, because a fork can be deleted."""
    new = PullOriginRow(
        repository_id=repository_id,
        number=pull.number,
        head_repository_id=pull.head.repo.id if pull.head.repo else None,
        head_ref=pull.head.ref,
    )
    row = lock_or_add(session, new)
    row.merged = row.merged or pull.merged_at is not None
    if pull.merged_at is not None:
        row.merged_into = pull.base.ref
    row.closed_as_of = None if pull.is_open else pull.updated_at or pull.created_at


def pull_origins(
    session: Session, repository_id: int, numbers: Collection[int]
) -> dict[int, PullOriginRow]:
    query = select(PullOriginRow).where(
        PullOriginRow.repository_id == repository_id, col(PullOriginRow.number).in_(numbers)
    )
    return {row.number: row for row in session.exec(query)}


def stale_origins(session: Session, repository_id: int, numbers: Collection[int]) -> list[int]:
    """Those never read, and those that have closed since they were."""
    origins = pull_origins(session, repository_id, numbers)
    query = select(PullRequestRow).where(
        PullRequestRow.repository_id == repository_id, col(PullRequestRow.number).in_(numbers)
    )
    return [row.number for row in session.exec(query) if _is_stale(origins.get(row.number), row)]


def _is_stale(origin: PullOriginRow | None, pull: PullRequestRow) -> bool:
    if origin is None or (origin.merged and origin.merged_into is None):
        return True
    if origin.merged or pull.is_open:
        return False
    return origin.closed_as_of is None or origin.closed_as_of < pull.updated_at


def pulls_by_head(
    session: Session, repository_id: int, heads: Collection[str]
) -> dict[str, list[int]]:
    query = select(HeadRow).where(
        HeadRow.repository_id == repository_id, col(HeadRow.head_sha).in_(heads)
    )
    found: dict[str, list[int]] = {}
    for row in session.exec(query.order_by(col(HeadRow.number))):
        found.setdefault(row.head_sha, []).append(row.number)
    return found


def queues_entered(
    session: Session, repository_id: int, numbers: Collection[int]
) -> dict[int, set[str]]:
    """For each of them, the branches whose merge queue it has ever entered."""
    query = select(MergeGroupRow.head_ref).filter_by(repository_id=repository_id)
    entered: dict[int, set[str]] = {number: set() for number in numbers}
    for entry in map(QUEUE_ENTRY.search, session.exec(query) if numbers else ()):
        if entry and int(entry["number"]) in entered:
            entered[int(entry["number"])].add(entry["base"])
    return entered


def base_of_queue(branch: str | None) -> str | None:
    """None unless it is a merge group's branch."""
    entry = QUEUE_ENTRY.match(branch or "")
    return entry["base"] if entry else None
