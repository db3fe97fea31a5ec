"""The commands that jobs left out because of earlier evidence, kept for good."""

from collections.abc import Collection

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, func, or_, select

from truegreen_app.store.columns import UserText, digest
from truegreen_app.store.database import add_if_new
from truegreen_core.facts.evidence import Reuse


class ReuseRow(SQLModel, table=True):
    __tablename__ = "reuses"
    __table_args__ = (
        Index("ix_reuses_commit", "repository_id", "head_sha"),
        Index("ix_reuses_run", "repository_id", "run_id"),
        Index("ix_reuses_original", "repository_id", "original"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    id: str = Field(primary_key=True)  # SHA-256 of `content`
    content: str  # a Reuse as JSON
    head_sha: str
    run_id: int = Field(sa_type=BigInteger)
    original: str = Field(sa_type=UserText)


def add_reuse(session: Session, repository_id: int, reuse: Reuse) -> bool:
    """Says whether it was new."""
    content = reuse.model_dump_json()
    row = ReuseRow(
        repository_id=repository_id,
        id=digest(content.encode()),
        content=content,
        head_sha=reuse.head_sha,
        run_id=reuse.producer.run_id,
        original=reuse.original,
    )
    return add_if_new(session, row)


def reuses_on(
    session: Session, repository_id: int, head_sha: str, run_ids: Collection[int] = ()
) -> tuple[Reuse, ...]:
    """All for this head, and all from these runs on other commits."""
    query = select(ReuseRow.content).where(
        ReuseRow.repository_id == repository_id,
        or_(ReuseRow.head_sha == head_sha, col(ReuseRow.run_id).in_(run_ids)),
    )
    return tuple(map(Reuse.model_validate_json, session.exec(query.order_by(col(ReuseRow.id)))))


MAX_LISTED = 100


def reuses_of(session: Session, repository_id: int, receipt_id: str) -> tuple[list[Reuse], int]:
    """Those of the latest runs, and how many there are in all."""
    of_it = (col(ReuseRow.repository_id) == repository_id, col(ReuseRow.original) == receipt_id)
    # Plus zero, or SQLite walks all of the repository's reuses by run to spare itself the sort.
    newest_first = (col(ReuseRow.run_id) + 0).desc()
    query = select(ReuseRow.content).where(*of_it).order_by(newest_first).limit(MAX_LISTED)
    count = session.exec(select(func.count()).where(*of_it)).one()
    return list(map(Reuse.model_validate_json, session.exec(query))), count
