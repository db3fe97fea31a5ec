"""Asks the runner for a token that proves to the App which job is calling."""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlsplit

from truegreen_action.remote.client.errors import (
    InvalidAddressError,
    RequestError,
    UnavailableError,
)
from truegreen_action.remote.client.http import Client
from truegreen_core.exchange.refusal import Reply

_URL, _TOKEN = "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"


class _Issued(Reply):
    value: str


def can_request_token(variables: Mapping[str, str]) -> bool:
    return bool(variables.get(_URL) and variables.get(_TOKEN))


def request_token(variables: Mapping[str, str], audience: str, timeout: float, tries: int) -> str:
    """A new token on every call, since the App accepts each only once."""
    url = urlsplit(variables[_URL])
    try:
        issuer = Client(
            f"{url.scheme}://{url.netloc}", variables[_TOKEN], timeout=timeout, tries=tries
        )
        query = {**dict(parse_qsl(url.query)), "audience": audience}
        return issuer.get(url.path, query).read(_Issued).value
    except (InvalidAddressError, RequestError) as error:
        raise UnavailableError(f"GitHub gave no OIDC token. {error}") from None
