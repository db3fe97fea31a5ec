"""A signed-in browser.

The cookie is a random secret. The row's id, the key to the user's token and the CSRF token are all
derived from it, so replicas share no key and a copy of the database signs nobody in.
"""

import base64
import hmac
import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from cryptography.fernet import Fernet, InvalidToken
from sqlmodel import col, delete
from starlette.requests import Request

from truegreen_app.background.context import Context
from truegreen_app.store.sessions import BrowserSessionRow
from truegreen_app.web.auth.cookies import Cookie

LIFETIME = timedelta(hours=8)  # as long as GitHub's token, so that no refresh token is kept


@dataclass(frozen=True)
class BrowserSession:
    secret: str = field(repr=False)
    token: str = field(repr=False)

    @property
    def csrf_token(self) -> str:
        return _derive(self.secret, "csrf")

    def issued(self, unverified_csrf_token: str) -> bool:
        return hmac.compare_digest(unverified_csrf_token.encode(), self.csrf_token.encode())


def session_cookie(context: Context) -> Cookie:
    return Cookie("session", context.settings)


def begin_session(context: Context, token: str) -> BrowserSession:
    secret, now = secrets.token_urlsafe(32), context.clock()
    sealed = Fernet(_derive(secret, "key")).encrypt(token.encode()).decode()
    row = BrowserSessionRow(
        id=_derive(secret, "id"), sealed_token=sealed, expires_at=now + LIFETIME
    )
    with context.database.writing() as session:
        session.exec(delete(BrowserSessionRow).where(col(BrowserSessionRow.expires_at) <= now))
        session.add(row)
    return BrowserSession(secret, token)


def find_session(context: Context, request: Request) -> BrowserSession | None:
    secret = session_cookie(context).read(request)
    if not secret:
        return None
    with context.database.reading() as session:
        row = session.get(BrowserSessionRow, _derive(secret, "id"))
    if row is None or row.expires_at <= context.clock():
        return None
    try:
        token = Fernet(_derive(secret, "key")).decrypt(row.sealed_token)
    except InvalidToken:
        return None
    return BrowserSession(secret, token.decode())


def end_session(context: Context, ended: BrowserSession) -> None:
    with context.database.writing() as session:
        session.exec(delete(BrowserSessionRow).filter_by(id=_derive(ended.secret, "id")))


def _derive(secret: str, purpose: str) -> str:
    digest = hmac.digest(secret.encode(), purpose.encode(), "sha256")
    return base64.urlsafe_b64encode(digest).decode()
