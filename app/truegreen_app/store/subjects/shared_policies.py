"""Each organisation's file and each parent policy: as last read, and as last valid."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, or_, select

from truegreen_app.store.columns import Compressed, UserText
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.subjects import PullRequestRow

EVERY_REPOSITORY = 0


class SharedPolicyRow(SQLModel, table=True):
    __tablename__ = "shared_policies"

    installation_id: int = Field(primary_key=True, sa_type=BigInteger)
    # The one that extends it. A version is kept only for a repository that was allowed to read it.
    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    source: str = Field(primary_key=True, sa_type=UserText)  # as `extends` names a file
    blob: str | None = None  # None while there is no such file
    content: bytes | None = Field(default=None, sa_type=Compressed)  # the organisation's alone
    good_blob: str | None = None
    good_content: bytes | None = Field(default=None, sa_type=Compressed)
    read_at: datetime | None = None  # None while the row may be out of date
    pushed_at: datetime | None = None  # the last push that may have changed the file


def shared_policies_of(
    session: Session, installation_id: int, *, starting: Sequence[str] = ("",)
) -> list[SharedPolicyRow]:
    source = col(SharedPolicyRow.source)
    query = select(SharedPolicyRow).filter_by(installation_id=installation_id)
    wanted = (source.istartswith(each, autoescape=True) for each in starting)
    return list(session.exec(query.where(or_(*wanted))))


def open_pulls_by_activity(session: Session, installation_id: int) -> list[PullRequestRow]:
    """The latest to be updated first."""
    query = (
        select(PullRequestRow)
        .filter_by(is_open=True)
        .join(RepositoryRow, col(RepositoryRow.id) == PullRequestRow.repository_id)
        .filter_by(installation_id=installation_id, active=True)
    )
    return list(session.exec(query.order_by(col(PullRequestRow.updated_at).desc())))
