"""Holds every caller back for as long as GitHub said to wait."""

import threading
import time

import httpx

from truegreen_app.github.errors import RateLimitedError

# GitHub asks for at least a minute, then longer, when it names no time.
FIRST_WAIT_SECONDS = 60.0
LONGEST_WAIT_SECONDS = 3600.0


class BackOff:
    def __init__(self) -> None:
        self._until = 0.0
        self._unexplained_wait = FIRST_WAIT_SECONDS
        self._lock = threading.Lock()

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._until - time.monotonic())

    def refuse_while_waiting(self) -> None:
        if seconds := self.seconds_left:
            raise RateLimitedError(seconds)

    def inspect(self, response: httpx.Response) -> None:
        """Raises, and starts the wait, if this reply is a rate limit."""
        with self._lock:
            if not _is_rate_limit(response):
                self._unexplained_wait = FIRST_WAIT_SECONDS
                return
            seconds = _stated_wait(response.headers)
            if seconds is None:
                seconds = self._unexplained_wait
                if not self.seconds_left:  # calls that were in flight together count once
                    self._unexplained_wait = min(2 * seconds, LONGEST_WAIT_SECONDS)
            seconds = min(seconds, LONGEST_WAIT_SECONDS)
            self._until = max(self._until, time.monotonic() + seconds)
        raise RateLimitedError(seconds)


def _is_rate_limit(response: httpx.Response) -> bool:
    if response.status_code != httpx.codes.FORBIDDEN:
        return response.status_code == httpx.codes.TOO_MANY_REQUESTS
    # A secondary limit may show in nothing but its message.
    return _stated_wait(response.headers) is not None or "rate limit" in response.text.lower()


def _stated_wait(headers: httpx.Headers) -> float | None:
    if (retry_after := headers.get("retry-after", "")).isdecimal():
        return float(retry_after)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1.0, int(reset) - time.time())
    return None
