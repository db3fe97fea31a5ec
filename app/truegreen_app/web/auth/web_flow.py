"""GitHub's web flow, with PKCE: from a click on "Sign in" to the user's token."""

import base64
import hashlib
import re
import secrets
from dataclasses import dataclass, field
from datetime import timedelta
from http import HTTPStatus
from typing import Self
from urllib.parse import quote as percent_encode
from urllib.parse import unquote, urlencode

import httpx
from pydantic import ValidationError

from truegreen_app.github.errors import UnavailableError
from truegreen_app.github.replies import Reply
from truegreen_app.github.wire import TIMEOUT_SECONDS
from truegreen_app.refusals import RefusedError
from truegreen_app.settings import Credentials, Settings
from truegreen_app.web.auth.cookies import Cookie
from truegreen_core.verdict.findings import quote

CALLBACK_PATH = "/auth/callback"
ATTEMPT_LIFETIME = timedelta(minutes=10)  # as long as GitHub's code
_STATE = re.compile(r"[0-9a-f]{32}")
# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first.
_LOCAL_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,1000}")


def local_path(unverified_path: str) -> str:
    return unverified_path if _LOCAL_PATH.fullmatch(unverified_path) else "/"


@dataclass(frozen=True)
class Attempt:
    """One sign-in under way. Each has a cookie of its own, so that two tabs do not collide."""

    return_path: str
    state: str = field(default_factory=lambda: secrets.token_hex(16))
    verifier: str = field(default_factory=lambda: secrets.token_urlsafe(48), repr=False)

    @classmethod
    def resume(cls, state: str, remembered: str) -> Self | None:
        verifier, _, return_path = remembered.partition(".")
        if not (verifier and _STATE.fullmatch(state)):
            return None
        return cls(local_path(unquote(return_path)), state, verifier)

    @property
    def to_remember(self) -> str:
        return f"{self.verifier}.{percent_encode(self.return_path, safe='')}"


def attempt_cookie(settings: Settings, state: str) -> Cookie:
    return Cookie(f"sign-in-{state}", settings)


class _Grant(Reply):
    access_token: str = ""
    error: str = ""


@dataclass(frozen=True)
class WebFlow:
    settings: Settings
    credentials: Credentials
    address: str  # this service's

    def authorize_url(self, attempt: Attempt) -> str:
        digest = hashlib.sha256(attempt.verifier.encode()).digest()
        query = self._client | {
            "state": attempt.state,
            "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return f"{self.settings.github_url}/login/oauth/authorize?{urlencode(query)}"

    def redeem(self, attempt: Attempt, code: str) -> str:
        secret = self.credentials.client_secret.get_secret_value()
        proof = {"client_secret": secret, "code": code, "code_verifier": attempt.verifier}
        grant = self._ask(self._client | proof)
        if not grant.access_token:
            is_misconfigured = grant.error != "bad_verification_code"
            raise RefusedError(
                "sign-in-refused",
                f"GitHub refused the sign-in: {quote(grant.error)}.",
                "Ask the App's admin to check its client secret and its callback address."
                if is_misconfigured
                else "Its code was used before, or is too old. Sign in again.",
                HTTPStatus.BAD_REQUEST,
            )
        return grant.access_token

    @property
    def _client(self) -> dict[str, str]:
        return {
            "client_id": self.credentials.client_id,
            "redirect_uri": self.address + CALLBACK_PATH,
        }

    def _ask(self, form: dict[str, str]) -> _Grant:
        url = f"{self.settings.github_url}/login/oauth/access_token"
        try:
            with httpx.Client(mounts={"all://127.0.0.1": None, "all://localhost": None}) as client:
                reply = client.post(
                    url, data=form, headers={"Accept": "application/json"}, timeout=TIMEOUT_SECONDS
                )
            return _Grant.model_validate_json(reply.raise_for_status().content)
        except (httpx.HTTPError, ValidationError) as error:
            raise UnavailableError(f"{url} gave no token: {type(error).__name__}.") from None
