"""Pull requests, the heads that they have had, and merge groups."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from sqlalchemy import BigInteger, Index, bindparam, exists
from sqlmodel import Field, Session, SQLModel, col, or_, select

from truegreen_app.github.pulls import Pull
from truegreen_app.store.columns import UserText
from truegreen_app.store.database import add_if_absent, lock_or_add


@dataclass(frozen=True)
class PullRequestState:
    """A pull request as one webhook or one reply showed it."""

    number: int
    is_open: bool
    head_sha: str
    head_ref: str
    base_ref: str
    draft: bool
    updated_at: datetime
    title: str = field(default="", compare=False)  # only pages read it

    @classmethod
    def of(cls, pull: Pull) -> Self:
        return cls(
            number=pull.number,
            is_open=pull.is_open,
            head_sha=pull.head.sha,
            head_ref=pull.head.ref,
            base_ref=pull.base.ref,
            draft=pull.draft,
            updated_at=pull.updated_at or pull.created_at,
            title=pull.title,
        )

    def differs_from(self, other: Self) -> bool:
        """In more than the time of its last update."""
        return replace(self, updated_at=other.updated_at) != other


class PullRequestRow(SQLModel, table=True):
    __tablename__ = "pull_requests"
    __table_args__ = (Index("ix_pull_requests_open", "repository_id", "is_open", "head_sha"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    number: int = Field(primary_key=True, sa_type=BigInteger)
    is_open: bool
    head_sha: str
    head_ref: str = Field(sa_type=UserText)
    base_ref: str = Field(sa_type=UserText)
    draft: bool
    updated_at: datetime
    title: str = Field(default="", sa_type=UserText)
    # When the head last changed. Later than its first appearance, if a former head came back.
    head_since: datetime
    base_changed_at: datetime | None = None  # by GitHub's clock, if a webhook showed a change
    ready_at: datetime | None = None  # likewise, for the end of a draft
    # The tip of the base whose definitions the latest verdict used.
    judged_base_tip: str | None = None
    # The `updated_at` that the pull request had when its comments were last listed.
    comments_read_at: datetime | None = None

    @property
    def state(self) -> PullRequestState:
        fields = PullRequestState.__dataclass_fields__
        return PullRequestState(**{name: getattr(self, name) for name in fields})


class HeadRow(SQLModel, table=True):
    __tablename__ = "pull_request_heads"
    __table_args__ = (Index("ix_heads_number", "repository_id", "number", "head_sha"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    head_sha: str = Field(primary_key=True)
    number: int = Field(primary_key=True, sa_type=BigInteger)
    seen_at: datetime


class MergeGroupRow(SQLModel, table=True):
    __tablename__ = "merge_groups"
    __table_args__ = (Index("ix_merge_groups_open", "repository_id", "is_open", "head_sha"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    head_sha: str = Field(primary_key=True)
    head_ref: str = Field(sa_type=UserText)
    base_ref: str = Field(sa_type=UserText)
    seen_at: datetime
    is_open: bool = True


def save_pull_request(
    session: Session, repository_id: int, seen: PullRequestState, now: datetime
) -> PullRequestState | None:
    """Record a pull request's state, unless a newer one is stored. Returns the former one."""
    head = HeadRow(
        repository_id=repository_id, head_sha=seen.head_sha, number=seen.number, seen_at=now
    )
    add_if_absent(session, head)
    is_new = session.get(PullRequestRow, (repository_id, seen.number)) is None
    row = lock_or_add(
        session, PullRequestRow(repository_id=repository_id, head_since=now, **vars(seen))
    )
    before = row.state
    if seen.updated_at >= row.updated_at:
        if seen.head_sha != row.head_sha:
            row.head_since = now
        row.sqlmodel_update(vars(seen))
    return None if is_new else before


def open_pull_requests(
    session: Session,
    repository_id: int,
    *,
    head_sha: str | None = None,
    head_ref: str | None = None,
    base_ref: str | None = None,
) -> list[PullRequestRow]:
    wanted = {"head_sha": head_sha, "head_ref": head_ref, "base_ref": base_ref}
    query = select(PullRequestRow).filter_by(
        repository_id=repository_id,
        is_open=True,
        **{name: value for name, value in wanted.items() if value is not None},
    )
    # Sorted here: for an ORDER BY, SQLite walks every pull request that the repository has had.
    return sorted(session.exec(query), key=lambda row: row.number)


def pulls_that_had_head(session: Session, repository_id: int, head_sha: str) -> dict[int, datetime]:
    """Each pull request that has ever had this head, with when the App first saw it there."""
    query = select(HeadRow).filter_by(repository_id=repository_id, head_sha=head_sha)
    return {row.number: row.seen_at for row in session.exec(query.order_by(col(HeadRow.number)))}


def open_merge_groups(session: Session, repository_id: int) -> list[MergeGroupRow]:
    query = select(MergeGroupRow).filter_by(repository_id=repository_id, is_open=True)
    return list(session.exec(query))


def open_merge_group(session: Session, repository_id: int, head_sha: str) -> MergeGroupRow | None:
    row = session.get(MergeGroupRow, (repository_id, head_sha))
    return row if row and row.is_open else None


_OPEN = {"repository_id": bindparam("repository"), "head_sha": bindparam("head"), "is_open": True}
_IS_OPEN_HEAD = select(
    or_(*(exists(select(table).filter_by(**_OPEN)) for table in (PullRequestRow, MergeGroupRow)))
)


def is_open_head(session: Session, repository_id: int, head_sha: str) -> bool:
    session.flush()
    commit = {"repository": repository_id, "head": head_sha}
    return bool(session.connection().scalar(_IS_OPEN_HEAD, commit))


def open_heads(session: Session, repository_id: int) -> set[str]:
    pulls = select(PullRequestRow.head_sha).filter_by(repository_id=repository_id, is_open=True)
    groups = select(MergeGroupRow.head_sha).filter_by(repository_id=repository_id, is_open=True)
    return {*session.exec(pulls), *session.exec(groups)}
