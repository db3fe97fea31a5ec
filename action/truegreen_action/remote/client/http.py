"""A small JSON client. It follows no redirect, so a credential reaches only the address given."""

import json
import re
import time
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http.client import HTTPException
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

from pydantic import BaseModel, ValidationError

from truegreen_action.remote.client.errors import (
    InvalidAddressError,
    RefusedError,
    UnavailableError,
)
from truegreen_core.exchange.refusal import Refusal

MAX_REPLY_BYTES = 64 * 1024 * 1024
LONGEST_WAIT_SECONDS = 10.0
_PASSING_FAULTS = frozenset({408, 429, 500, 502, 503, 504})
_VISIBLE_ASCII = re.compile(r"[!-~]+")

Model = TypeVar("Model", bound=BaseModel)
Token = str | Callable[[], str] | None


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    headers: Mapping[str, str]  # under lower-case names
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError:
            raise self._unreadable() from None

    def read(self, model: type[Model]) -> Model:
        try:
            return model.model_validate_json(self.body)
        except ValidationError:
            raise self._unreadable() from None

    def _unreadable(self) -> UnavailableError:
        return UnavailableError(
            f"{self.url} gave an answer that cannot be read. Check the address."
        )


class Client:
    """Sends requests under one address, and retries faults that may pass.

    `token` is a bearer token, or a function that is called for a fresh one before each try.
    Every request may be sent twice; pass `tries=1` where that would do harm.
    """

    def __init__(
        self,
        url: str,
        token: Token = None,
        *,
        timeout: float = 20,
        tries: int = 3,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.url = checked_address(url)
        self._token, self._timeout, self._tries, self._sleep = token, timeout, tries, sleep
        # With no redirect or error handler, every status comes back as it was sent.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        if not _is_loopback(urlsplit(self.url).hostname or ""):
            self._opener.add_handler(urllib.request.ProxyHandler())
        if urlsplit(self.url).scheme == "https":
            self._opener.add_handler(urllib.request.HTTPSHandler())

    def get(self, path: str, query: Mapping[str, object] | None = None) -> Response:
        return self.request("GET", path, query=query)

    def post(self, path: str, body: BaseModel | Mapping[str, Any] | None = None) -> Response:
        return self.request("POST", path, body=body)

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: BaseModel | Mapping[str, Any] | None = None,
    ) -> Response:
        """Return a 2xx response, or raise `RefusedError` or `UnavailableError`."""
        target = self.url + path + (f"?{urlencode(query, doseq=True)}" if query else "")
        data, fault, wait = _encoded(body), "", 0.0
        for attempt in range(self._tries):
            if attempt:
                self._sleep(min(wait, LONGEST_WAIT_SECONDS))
            request = urllib.request.Request(target, data, self._headers(data), method=method)
            try:
                response = self._send(request)
            except (OSError, HTTPException) as error:
                fault, wait = str(getattr(error, "reason", error)), 2.0**attempt
                continue
            if response.status not in _PASSING_FAULTS:
                return _accepted(response)
            refusal, asked = _refusal(response), response.headers.get("retry-after", "")
            fault = f"HTTP {response.status}" + (f", {refusal.cause}" if refusal else "")
            wait = float(asked) if asked.isdecimal() else 2.0**attempt
        raise UnavailableError(f"{self.url} is not available: {fault.rstrip('.')}.")

    def _headers(self, data: bytes | None) -> dict[str, str]:
        headers = {"Accept": "application/json", "User-Agent": "truegreen"}
        if data is not None:
            headers["Content-Type"] = "application/json"
        if token := self._token() if callable(self._token) else self._token:
            # The standard library's own complaint would print the token.
            if not _VISIBLE_ASCII.fullmatch(token):
                cause = "The token has a space, a line break or a character that no token has."
                raise RefusedError(401, Refusal(code="token-malformed", cause=cause))
            headers["Authorization"] = f"Bearer {token}"
        return headers

    def _send(self, request: urllib.request.Request) -> Response:
        with self._opener.open(request, timeout=self._timeout) as reply:
            body = reply.read(MAX_REPLY_BYTES + 1)
            if len(body) > MAX_REPLY_BYTES:
                raise UnavailableError(f"{self.url} sent more than {MAX_REPLY_BYTES:,} bytes.")
            if reply.length:
                raise HTTPException("the answer was cut short")
            headers = {name.lower(): value for name, value in reply.headers.items()}
            return Response(request.full_url.partition("?")[0], reply.status, headers, body)


def checked_address(url: str) -> str:
    """The address with no trailing slash. It must be https, or http on this machine."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise InvalidAddressError("The address has an invalid host or port.") from None
    if "@" in url or "?" in url or "#" in url:
        raise InvalidAddressError("The address must have no user name, query or fragment.")
    if not host or parts.scheme not in ("http", "https") or not _VISIBLE_ASCII.fullmatch(url):
        raise InvalidAddressError(f"{url!r} is not an address. Write it as https://HOST.")
    if parts.scheme == "http" and not _is_loopback(host):
        raise InvalidAddressError(f"{url} would send a token unencrypted. Use https.")
    return url.rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _encoded(body: BaseModel | Mapping[str, Any] | None) -> bytes | None:
    if body is None:
        return None
    return (body.model_dump_json() if isinstance(body, BaseModel) else json.dumps(body)).encode()


def _accepted(response: Response) -> Response:
    if 200 <= response.status < 300:
        return response
    if response.status < 400:
        raise UnavailableError(
            f"{response.url} redirects elsewhere, and credentials do not follow. "
            "Give the final address."
        )
    if response.status >= 500:
        raise UnavailableError(f"{response.url} answered HTTP {response.status}.")
    cause = f"{response.url} answered HTTP {response.status}."
    unexplained = Refusal(code=f"http-{response.status}", cause=cause, remedy="Check the address.")
    raise RefusedError(response.status, _refusal(response) or unexplained)


def _refusal(response: Response) -> Refusal | None:
    try:
        return Refusal.model_validate(json.loads(response.body)["error"])
    except (ValueError, KeyError, TypeError):
        return None
