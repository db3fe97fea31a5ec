"""Who holds a GitHub user token, and what they may do in a repository that the App serves."""

import hashlib
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import TypeVar, cast

from cachetools import TTLCache

from truegreen_app.background.job import Clock
from truegreen_app.github.client import GitHubApp
from truegreen_app.github.errors import (
    BadCredentialsError,
    ForbiddenError,
    GitHubError,
    NotFoundError,
)
from truegreen_app.github.users import Account, UserClient, VisibleRepository
from truegreen_app.refusals import RefusedError
from truegreen_app.store.database import Database
from truegreen_app.store.subjects.repositories import RepositoryRow, repositories_among
from truegreen_core.verdict.findings import quote

T = TypeVar("T")

REMEMBER_SECONDS = 60  # so access that GitHub takes away ends here within a minute
MAX_REMEMBERED = 10_000
_TOKEN = re.compile(r"[!-~]{1,4096}")
_FULL_NAME = re.compile(r"[\w-]{1,100}/[\w.-]{1,100}", re.ASCII)


@dataclass(frozen=True)
class Member:
    """A user in a repository that they may at least read."""

    user: Account
    repository: RepositoryRow
    permission: str  # admin, write or read
    # Everyone can read a public repository, so there only those who may write are of its team.
    is_of_team: bool

    @property
    def may_write(self) -> bool:
        return self.permission in ("admin", "write")

    def require_write(self) -> None:
        if not self.may_write:
            raise RefusedError(
                "write-access-needed",
                f"{quote(self.user.login)} has no write access to "
                f"{quote(self.repository.full_name)}.",
                "Ask an admin of the repository for it, or push and let CI run the checks.",
                HTTPStatus.FORBIDDEN,
            )

    def require_team(self) -> None:
        """For what GitHub never published: commands' output, and what users' machines sent."""
        if not self.is_of_team:
            raise RefusedError(
                "team-only",
                "In a public repository, it takes write access to read what was synced.",
                "Verdicts, evidence and merges are open to you. For the rest, ask a maintainer.",
                HTTPStatus.FORBIDDEN,
            )


class Users:
    """Calls GitHub, so never use it inside a transaction. An outage raises GitHubError."""

    def __init__(self, github: GitHubApp, database: Database, clock: Clock) -> None:
        self._github, self._database = github, database
        self._answers: TTLCache[tuple[bytes, str], object] = TTLCache(
            MAX_REMEMBERED, REMEMBER_SECONDS, timer=lambda: clock().timestamp()
        )
        self._lock = threading.Lock()

    def identify(self, token: str) -> Account:
        """Raises RefusedError with status 401."""
        account = self._remembered(token, "", _account) if _TOKEN.fullmatch(token) else None
        if account is None:
            raise _token_refused()
        return account

    def member(self, token: str, full_name: str) -> Member:
        """Raises RefusedError: 401, or one 404 that does not tell whether the repository exists."""
        user = self.identify(token)
        seen = None
        if _FULL_NAME.fullmatch(full_name):
            seen = self._remembered(token, full_name.lower(), lambda me: _visible(me, full_name))
        with self._database.reading() as session:
            # By id: the stored name may be a former one, which another repository has since taken.
            row = session.get(RepositoryRow, seen.id) if seen else None
        if seen is None or row is None or not (row.active or seen.archived):
            raise RefusedError(
                "repository-not-found",
                f"{quote(user.login)} can read no repository {quote(full_name)} that has this App.",
                "Check the name, your access, and that the App is installed there.",
                HTTPStatus.NOT_FOUND,
            )
        is_of_team = seen.private or seen.permission != "read"
        return Member(user, row, "read" if seen.archived else seen.permission, is_of_team)

    def repositories(self, token: str) -> list[RepositoryRow]:
        """Those that GitHub lists for the user, by name. Raises RefusedError with status 401."""
        self.identify(token)
        ids = self._remembered(token, "*", _listed)
        with self._database.reading() as session:
            return sorted(repositories_among(session, ids), key=lambda row: row.full_name.lower())

    def is_public(self, row: RepositoryRow) -> bool:
        """By GitHub's word, and no if it gives none."""

        def ask() -> bool:
            try:
                seen = self._github.repository_named(row.installation_id, row.full_name)
            except GitHubError:
                return False
            return seen.id == row.id and not seen.private

        return row.active and self._remember((b"", str(row.id)), ask)

    def _remembered(self, token: str, subject: str, ask: Callable[[UserClient], T]) -> T:
        """Refusals are remembered too, so that a client's retries do not reach GitHub."""
        key = (hashlib.sha256(token.encode()).digest(), subject)
        return self._remember(key, lambda: ask(self._github.as_user(token)))

    def _remember(self, key: tuple[bytes, str], ask: Callable[[], T]) -> T:
        with self._lock:
            try:
                return cast(T, self._answers[key])
            except KeyError:
                pass
        answer = ask()
        with self._lock:
            self._answers[key] = answer
        return answer


def _account(user: UserClient) -> Account | None:
    try:
        return user.account()
    except (ForbiddenError, NotFoundError):
        return None  # a workflow's or an installation's token is nobody's


def _visible(user: UserClient, full_name: str) -> VisibleRepository | None:
    try:
        return user.repository(full_name)
    except BadCredentialsError:
        raise _token_refused() from None
    except (ForbiddenError, NotFoundError):
        return None


def _listed(user: UserClient) -> frozenset[int]:
    try:
        return user.repository_ids()
    except BadCredentialsError:
        raise _token_refused() from None
    except ForbiddenError:
        raise RefusedError(
            "token-cannot-list",
            "GitHub lists an App's repositories only for a token that this App issued.",
            "Sign in through the App, or ask for a repository by its name.",
            HTTPStatus.FORBIDDEN,
        ) from None


def _token_refused() -> RefusedError:
    cause = "GitHub does not accept the token as a user's. It may have expired or been revoked."
    return RefusedError("token-refused", cause, "Run `truegreen login`.", HTTPStatus.UNAUTHORIZED)
