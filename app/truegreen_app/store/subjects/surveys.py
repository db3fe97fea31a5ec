"""Each default branch's mode and rules, as last read from GitHub for the fleet view."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.database import insert
from truegreen_app.store.subjects.repositories import RepositoryRow


class SurveyRow(SQLModel, table=True):
    __tablename__ = "surveys"

    repository_id: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    mode: str | None = None  # None while the policy is broken
    required: bool | None = None  # None if the repository could not be read
    surveyed_at: datetime | None = None
    is_wanted: bool = False


def surveys_of(session: Session, ids: Collection[int]) -> dict[int, SurveyRow]:
    query = select(SurveyRow).where(col(SurveyRow.repository_id).in_(ids))
    return {row.repository_id: row for row in session.exec(query)}


def want_surveys(session: Session, ids: Collection[int]) -> None:
    statement = insert(session, SurveyRow).on_conflict_do_update(
        index_elements=["repository_id"], set_={"is_wanted": True}
    )
    rows = [{"repository_id": each, "is_wanted": True} for each in sorted(ids)]
    session.connection().execute(statement, rows)


def wanted_surveys(
    session: Session, installation_id: int, limit: int, *, only_unread: bool = False
) -> list[tuple[SurveyRow, RepositoryRow]]:
    """The longest unread first, and of the unread those in use."""
    query = (
        select(SurveyRow, RepositoryRow)
        .join(RepositoryRow, col(RepositoryRow.id) == SurveyRow.repository_id)
        .where(col(SurveyRow.is_wanted), col(RepositoryRow.active))
        .where(RepositoryRow.installation_id == installation_id)
        .order_by(col(SurveyRow.surveyed_at).nulls_first(), col(SurveyRow.mode).is_(None))
        .order_by(col(RepositoryRow.full_name))
    )
    if only_unread:
        query = query.where(col(SurveyRow.surveyed_at).is_(None), col(SurveyRow.required).is_(None))
    return list(session.exec(query.limit(limit)))
