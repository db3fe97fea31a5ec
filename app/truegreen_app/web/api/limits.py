"""How often each caller may ask. A minute's allowance may be spent at once, and refills evenly."""

import asyncio
import hashlib
import math
import threading
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from http import HTTPStatus
from ipaddress import IPv6Address, IPv6Network, ip_address

from cachetools import TTLCache
from starlette.requests import Request

from truegreen_app.background.job import Clock
from truegreen_app.metrics import Metrics
from truegreen_app.refusals import RefusedError, ThrottledError
from truegreen_app.settings import Settings
from truegreen_app.web.auth.cookies import Cookie

MINUTE = 60.0
MOST_REMEMBERED = 50_000
TRUST_TOKEN_SECONDS = 3600
# More at once would wait for the database until they, and webhooks among them, time out.
WRITERS_ON_SQLITE = 8
WRITERS_ON_POSTGRESQL = 16
# By the setting that holds each limit.
_COUNTED = {
    "rate_limit_per_address": "requests from this address",
    "rate_limit_per_caller": "requests from this caller",
    "rate_limit_failed_sign_ins": "failed sign-ins from this address",
}


class Limits:
    """Counts in memory, so each replica allows the whole rate, with or without its database."""

    def __init__(self, settings: Settings, clock: Clock, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._now: Callable[[], float] = lambda: clock().timestamp()
        # When each allowance will be whole again.
        self._whole_at: TTLCache[tuple[str, str], float] = TTLCache(
            MOST_REMEMBERED, MINUTE, self._now
        )
        self._good_tokens: TTLCache[str, None] = TTLCache(
            MOST_REMEMBERED, TRUST_TOKEN_SECONDS, self._now
        )
        self._lock = threading.Lock()
        on_sqlite = settings.database_url.startswith("sqlite")
        self._writers = asyncio.Semaphore(WRITERS_ON_SQLITE if on_sqlite else WRITERS_ON_POSTGRESQL)

    def write_slot_for(self, request: Request) -> AbstractAsyncContextManager[None]:
        """A burst of writes waits in order of arrival, and holds no thread meanwhile."""
        return nullcontext() if request.method == "GET" else self._writers

    def admit(self, request: Request) -> None:
        """Raises ThrottledError. Anyone can make up a new token, so the address counts too."""
        address, cookie = _address(request), Cookie("session", self._settings).read(request)
        unverified = request.headers.get("authorization") or cookie
        allowances = {
            "rate_limit_per_caller": _digest(unverified) if unverified else address,
            "rate_limit_per_address": address,
        }
        with self._lock:
            for limit, key in allowances.items():
                self._require(limit, key)
            for limit, key in allowances.items():
                self._spend(limit, key)

    def admit_sign_in(self, request: Request) -> None:
        with self._lock:
            self._require("rate_limit_failed_sign_ins", _address(request))

    def count_failed_sign_in(self, request: Request) -> None:
        with self._lock:
            self._spend("rate_limit_failed_sign_ins", _address(request))

    def vet_token(self, request: Request, token: str, identify: Callable[[str], object]) -> None:
        """Only GitHub can judge a user's token, so an address gets only so many wrong guesses."""
        digest = _digest(token)
        with self._lock:
            is_known = digest in self._good_tokens
        if not is_known:
            self.admit_sign_in(request)
        try:
            identify(token)
        except RefusedError as refused:
            if refused.status == HTTPStatus.UNAUTHORIZED:
                self.count_failed_sign_in(request)
            raise
        with self._lock:
            self._good_tokens[digest] = None

    def _require(self, limit: str, key: str) -> None:
        if per_minute := getattr(self._settings, limit):
            until_whole = self._whole_at.get((limit, key), 0) - self._now()
            wait = round(until_whole + MINUTE / per_minute - MINUTE, 3)
            if wait > 0:
                self._metrics.throttled.labels(limit.removeprefix("rate_limit_")).inc()
                cause = f"The App allows {per_minute:,} {_COUNTED[limit]} in a minute."
                raise ThrottledError(cause, math.ceil(wait), f"TRUEGREEN_{limit.upper()}")

    def _spend(self, limit: str, key: str) -> None:
        if per_minute := getattr(self._settings, limit):
            start = max(self._whole_at.get((limit, key), 0), self._now())
            self._whole_at[limit, key] = start + MINUTE / per_minute


def _address(request: Request) -> str:
    """Uvicorn has already put the client that a trusted proxy names in the proxy's place."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):  # one subscriber has a whole /64
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
