"""Until when GitHub's rate limit holds each installation back."""

from datetime import datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel, select

from truegreen_app.store.database import lock_or_add


class BackOffRow(SQLModel, table=True):
    __tablename__ = "back_offs"

    # 0 stands for the App itself.
    installation_id: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    until: datetime


def extend_back_off(session: Session, installation_id: int, until: datetime) -> None:
    row = lock_or_add(session, BackOffRow(installation_id=installation_id, until=until))
    row.until = max(row.until, until)


def back_offs(session: Session) -> dict[int, datetime]:
    return dict(session.exec(select(BackOffRow.installation_id, BackOffRow.until)).all())
