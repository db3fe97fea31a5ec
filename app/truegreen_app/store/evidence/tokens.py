"""The OIDC tokens that were used, until well after they expire."""

from datetime import datetime

from sqlmodel import Field, Session, SQLModel

from truegreen_app.store.database import add_if_new


class SpentTokenRow(SQLModel, table=True):
    __tablename__ = "spent_tokens"

    issuer: str = Field(primary_key=True)
    jti: str = Field(primary_key=True)
    expires_at: datetime = Field(index=True)


def spend_token(session: Session, issuer: str, jti: str, expires_at: datetime) -> bool:
    """False if it was spent before, even by a transaction that runs at the same time."""
    return add_if_new(session, SpentTokenRow(issuer=issuer, jti=jti, expires_at=expires_at))
