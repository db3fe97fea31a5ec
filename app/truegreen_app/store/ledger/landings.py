"""What the App has seen land on branches, so that each merge and push is recorded once."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, delete, select

from truegreen_app.store.columns import UserText
from truegreen_app.store.database import add_if_new, insert, lock_or_add

_KEYS_A_QUERY = 500


class WatchRow(SQLModel, table=True):
    """What happened before `since` is not this installation's history."""

    __tablename__ = "watches"

    repository_id: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    installation_id: int = Field(sa_type=BigInteger)
    since: datetime
    # The latest update among the closed pull requests that the sweep has listed.
    listed_until: datetime | None = None


class BranchRow(SQLModel, table=True):
    """A guarded branch, where the sweep last saw it."""

    __tablename__ = "guarded_branches"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    branch: str = Field(primary_key=True, sa_type=UserText)
    tip: str | None  # None while it does not exist
    seen_at: datetime


class MoveRow(SQLModel, table=True):
    __tablename__ = "branch_moves"
    __table_args__ = (Index("ix_branch_moves_pending", "repository_id", "handled", "branch"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    branch: str = Field(primary_key=True, sa_type=UserText)
    before: str = Field(primary_key=True)
    after: str = Field(primary_key=True)
    noticed_at: datetime
    # A webhook tells of one push. What the sweep finds can be any number of them.
    is_one_push: bool = False
    pushed_by: str | None = Field(default=None, sa_type=UserText)
    forced: bool = False
    handled: bool = False


class MarkRow(SQLModel, table=True):
    """Something that has been recorded, under a key that every path to it arrives at."""

    __tablename__ = "history_marks"
    __table_args__ = ({"sqlite_with_rowid": False},)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    key: str = Field(primary_key=True, sa_type=UserText)


def landed(branch: str, sha: str) -> str:
    return f"landed/{sha}/{branch}"


def mark(session: Session, repository_id: int, key: str) -> bool:
    """Says whether the mark is new."""
    return add_if_new(session, MarkRow(repository_id=repository_id, key=key))


def mark_all(session: Session, repository_id: int, keys: Iterable[str]) -> None:
    if rows := [{"repository_id": repository_id, "key": key} for key in sorted(keys)]:
        session.connection().execute(insert(session, MarkRow).on_conflict_do_nothing(), rows)


def marked(session: Session, repository_id: int, keys: Collection[str]) -> set[str]:
    listed, query = list(keys), select(MarkRow.key).filter_by(repository_id=repository_id)
    some = (listed[at : at + _KEYS_A_QUERY] for at in range(0, len(listed), _KEYS_A_QUERY))
    return {key for each in some for key in session.exec(query.where(col(MarkRow.key).in_(each)))}


def begin_watch(
    session: Session, repository_id: int, installation_id: int, now: datetime
) -> WatchRow:
    """Forgets where the branches stood under an earlier installation."""
    since = now.replace(microsecond=0)  # GitHub's times are in whole seconds
    new = WatchRow(repository_id=repository_id, installation_id=installation_id, since=since)
    session.exec(delete(BranchRow).filter_by(repository_id=repository_id))
    return lock_or_add(session, new).sqlmodel_update(new.model_dump())


def guarded_branches(session: Session, repository_id: int) -> list[BranchRow]:
    return list(session.exec(select(BranchRow).filter_by(repository_id=repository_id)))


def pending_moves(session: Session, repository_id: int, branch: str) -> list[MoveRow]:
    """Single pushes first, because they say who pushed."""
    query = select(MoveRow).filter_by(repository_id=repository_id, handled=False, branch=branch)
    return sorted(session.exec(query), key=lambda move: (not move.is_one_push, move.noticed_at))


def tip_after_forced_push(session: Session, row: BranchRow) -> str | None:
    """Where the latest forced push left the branch, if one was reported since the sweep saw it."""
    query = select(MoveRow.after).filter_by(
        repository_id=row.repository_id, branch=row.branch, forced=True
    )
    query = query.where(MoveRow.noticed_at >= row.seen_at)
    return session.exec(query.order_by(col(MoveRow.noticed_at).desc()).limit(1)).first()


def forget_branch(
    session: Session, repository_id: int, branch: str, *, noticed_by: datetime
) -> None:
    """For a branch that turns out not to be guarded."""
    key = {"repository_id": repository_id, "branch": branch}
    session.exec(delete(BranchRow).filter_by(**key))
    session.exec(delete(MoveRow).filter_by(**key).where(col(MoveRow.noticed_at) <= noticed_by))
