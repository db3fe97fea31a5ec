"""Browser sessions. A row is of no use without the cookie that it belongs to."""

from datetime import datetime

from sqlmodel import Field, SQLModel


class BrowserSessionRow(SQLModel, table=True):
    __tablename__ = "browser_sessions"

    id: str = Field(primary_key=True)  # derived from the cookie, which it does not reveal
    sealed_token: str  # the user's GitHub token, under a key that only the cookie gives
    expires_at: datetime = Field(index=True)
