"""Browser sessions. A row is of no use without the cookie that it belongs to."""

from datetime import datetime

from sqlmodel import Field, Session, SQLModel, col, delete


class BrowserSessionRow(SQLModel, table=True):
    __tablename__ = "browser_sessions"

    id: str = Field(primary_key=True)  # derived from the cookie, which it does not reveal
    sealed_token: str  # the user's GitHub token, under a key that only the cookie gives
    expires_at: datetime = Field(index=True)


def forget_session(session: Session, session_id: str) -> None:
    session.exec(delete(BrowserSessionRow).filter_by(id=session_id))


def forget_expired_sessions(session: Session, now: datetime) -> None:
    session.exec(delete(BrowserSessionRow).where(col(BrowserSessionRow.expires_at) <= now))
