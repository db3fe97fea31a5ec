"""Finds the token to send to an App. GITHUB_TOKEN and GH_TOKEN are never looked at."""

import os
from datetime import UTC, datetime, timedelta

from filelock import Timeout

from truegreen_action.remote.client.errors import RefusedError, UnavailableError
from truegreen_action.remote.credentials import (
    Credential,
    load_credential,
    renewing,
    save_credential,
)
from truegreen_action.remote.device_flow import renew
from truegreen_core.exchange.refusal import Refusal

TOKEN_VARIABLE = "TRUEGREEN_TOKEN"
_RENEW_AHEAD = timedelta(minutes=2)


def token_for(app_url: str) -> str:
    """Raises RefusedError, as the App would, when there is no usable token."""
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        return token
    credential = _stored(app_url)
    if not _is_expiring(credential):
        return credential.token
    try:
        with renewing(app_url):
            return _renewed(_stored(app_url)).token
    except Timeout:
        raise UnavailableError("Another process is renewing the sign-in. Try again.") from None


def _stored(app_url: str) -> Credential:
    credential = load_credential(app_url)
    if credential is None:
        raise _sign_in_needed("not-signed-in", f"You are not signed in to {app_url}.")
    return credential


def _renewed(credential: Credential) -> Credential:
    if not _is_expiring(credential):
        return credential  # another process came first
    renewed = renew(credential.app_url, credential.renewal) if credential.renewal else None
    if renewed is None:
        raise _sign_in_needed("sign-in-expired", f"Your sign-in to {credential.app_url} expired.")
    save_credential(renewed)
    return renewed


def _is_expiring(credential: Credential) -> bool:
    expires_at = credential.expires_at
    return expires_at is not None and expires_at - _RENEW_AHEAD < datetime.now(UTC)


def _sign_in_needed(code: str, cause: str) -> RefusedError:
    remedy = f"Run `truegreen login`, or set {TOKEN_VARIABLE}."
    return RefusedError(401, Refusal(code=code, cause=cause, remedy=remedy))
