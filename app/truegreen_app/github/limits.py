"""Holds every caller back for as long as GitHub said to wait."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import httpx

from truegreen_app.github.errors import OnlyWritesLeftError, RateLimitedError

# GitHub asks for at least a minute, then longer, when it names no time.
FIRST_WAIT_SECONDS = 60.0
LONGEST_WAIT_SECONDS = 3600.0
SHARE_KEPT_FOR_WRITES = 0.02  # of an installation's hourly calls


class Waits:
    """Until when each installation waits, as far as this process knows. 0 is the App itself."""

    def __init__(self, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self.clock = clock
        self._until: dict[int, datetime] = {}

    def until(self, installation_id: int) -> datetime | None:
        return self._until.get(installation_id)

    def extend(self, installation_id: int, until: datetime) -> None:
        self._until[installation_id] = max(self._until.get(installation_id, until), until)


class BackOff:
    def __init__(self, waits: Waits | None = None, installation_id: int | None = None) -> None:
        self._waits = waits or Waits()
        self._installation_id = installation_id or 0
        self._unexplained_wait = FIRST_WAIT_SECONDS
        self._no_reads_until = 0
        self._lock = threading.Lock()

    @property
    def seconds_left(self) -> float:
        until = self._waits.until(self._installation_id)
        return max(0.0, (until - self._waits.clock()).total_seconds()) if until else 0.0

    def refuse_while_waiting(self, method: str) -> None:
        if seconds := self.seconds_left:
            raise RateLimitedError(seconds)
        seconds = self._no_reads_until - self._waits.clock().timestamp()
        if method == "GET" and self._installation_id and seconds > 0:
            raise OnlyWritesLeftError(min(seconds, LONGEST_WAIT_SECONDS))

    def inspect(self, response: httpx.Response) -> None:
        """Raises, and starts the wait, if this reply is a rate limit."""
        with self._lock:
            now = self._waits.clock()
            seconds = _stated_wait(response.headers, now)
            if not _is_rate_limit(response, seconds):
                self._unexplained_wait = FIRST_WAIT_SECONDS
                self._no_reads_until = _reset_if_nearly_spent(response.headers)
                return
            if seconds is None:
                seconds = self._unexplained_wait
                if not self.seconds_left:  # calls that were in flight together count once
                    self._unexplained_wait = min(2 * seconds, LONGEST_WAIT_SECONDS)
            seconds = min(seconds, LONGEST_WAIT_SECONDS)
            self._waits.extend(self._installation_id, now + timedelta(seconds=seconds))
        raise RateLimitedError(seconds)


def _is_rate_limit(response: httpx.Response, stated_wait: float | None) -> bool:
    if response.status_code != httpx.codes.FORBIDDEN:
        return response.status_code == httpx.codes.TOO_MANY_REQUESTS
    # A secondary limit may show in nothing but its message.
    return stated_wait is not None or "rate limit" in response.text.lower()


def _reset_if_nearly_spent(headers: httpx.Headers) -> int:
    texts = [headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining", "reset")]
    if not all(map(str.isdecimal, texts)):
        return 0
    limit, remaining, reset = map(int, texts)
    return reset if remaining <= limit * SHARE_KEPT_FOR_WRITES else 0


def _stated_wait(headers: httpx.Headers, now: datetime) -> float | None:
    if (retry_after := headers.get("retry-after", "")).isdecimal():
        return float(retry_after)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1.0, int(reset) - now.timestamp())
    return None
