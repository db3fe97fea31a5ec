"""Signs in to GitHub from a terminal, and renews the token that comes of it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from time import sleep

from pydantic import Field

from truegreen_action.remote.client.http import Client
from truegreen_action.remote.credentials import Credential, Renewal
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.identity import SignInOffer
from truegreen_core.exchange.refusal import Reply

_TOKEN_PATH = "/login/oauth/access_token"
_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_SLOW_DOWN_SECONDS = 5

_USE_A_TOKEN = "Meanwhile `truegreen login --with-token` works."
_EXPIRED = "The code expired before it was entered. Run `truegreen login` again."
_CAUSES = {
    "access_denied": "The sign-in was cancelled on GitHub. Run `truegreen login` to try again.",
    "expired_token": _EXPIRED,
    "token_expired": _EXPIRED,
    "incorrect_device_code": "GitHub no longer knows the code. Run `truegreen login` again.",
    "device_flow_disabled": "The App's device flow is off. Ask its owner to tick "
    f'"Enable Device Flow" in the App\'s settings on GitHub. {_USE_A_TOKEN}',
    "incorrect_client_credentials": "GitHub does not know the App's client id. "
    f"Ask its owner to check TRUEGREEN_CLIENT_ID. {_USE_A_TOKEN}",
}


class SignInError(TruegreenError):
    """GitHub gave no token."""


class DeviceCode(Reply):
    error: str = ""
    device_code: str = Field("", repr=False)
    user_code: str = ""
    verification_uri: str = ""
    expires_in: int = Field(900, le=86_400)
    interval: int = Field(5, ge=0, le=3_600)


class _Grant(Reply):
    """GitHub sends its refusals with status 200 too."""

    error: str = ""
    interval: int = Field(0, le=3_600)
    access_token: str = Field("", repr=False)
    expires_in: int | None = Field(None, le=10**9)
    refresh_token: str = Field("", repr=False)

    def credential(self, app_url: str, github_url: str, client_id: str) -> Credential:
        lifetime = timedelta(seconds=self.expires_in or 0)
        renewal = Renewal(
            github_url=github_url, client_id=client_id, refresh_token=self.refresh_token
        )
        return Credential(
            app_url=app_url,
            token=self.access_token,
            expires_at=datetime.now(UTC) + lifetime if lifetime else None,
            renewal=renewal if self.refresh_token else None,
        )


def sign_in(app_url: str, offer: SignInOffer, show: Callable[[DeviceCode], None]) -> Credential:
    """Returns once the user has entered the code that `show` gave them."""
    if not offer.client_id:
        raise SignInError(
            f"The App has no client id. Ask its owner to set TRUEGREEN_CLIENT_ID. {_USE_A_TOKEN}"
        )
    github, client = Client(offer.github_url), {"client_id": offer.client_id}
    code = github.post("/login/device/code", client).read(DeviceCode)
    if not code.device_code:
        raise _refusal(code.error)
    show(code)
    question = {**client, "device_code": code.device_code, "grant_type": _DEVICE_GRANT}
    interval, waited = code.interval, 0
    while waited < code.expires_in:
        sleep(interval)
        waited += max(interval, 1)
        grant = github.post(_TOKEN_PATH, question).read(_Grant)
        if grant.access_token:
            return grant.credential(app_url, github.url, offer.client_id)
        if grant.error == "slow_down":
            interval = max(grant.interval, interval + _SLOW_DOWN_SECONDS)
        elif grant.error != "authorization_pending":
            raise _refusal(grant.error)
    raise SignInError(_EXPIRED)


def renew(app_url: str, renewal: Renewal) -> Credential | None:
    """None if GitHub refuses. A token from the device flow needs no client secret for this."""
    question = {
        "client_id": renewal.client_id,
        "grant_type": "refresh_token",
        "refresh_token": renewal.refresh_token,
    }
    grant = Client(renewal.github_url, tries=1).post(_TOKEN_PATH, question).read(_Grant)
    if not grant.access_token:
        return None
    return grant.credential(app_url, renewal.github_url, renewal.client_id)


def _refusal(error: str) -> SignInError:
    unknown = f"GitHub refused the sign-in: {error or 'it gave no reason'}. {_USE_A_TOKEN}"
    return SignInError(_CAUSES.get(error, unknown))
