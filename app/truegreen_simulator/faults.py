"""Failures injected into the API, and the log of calls."""

import random
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from truegreen_simulator.errors import ApiError, ScenarioError

AFTER_APPLYING = ("drop", "timeout")
SECONDARY = (
    "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
)
NAMED = {"primary_limit": (403, "API rate limit exceeded"), "secondary_limit": (403, SECONDARY)}
MESSAGES = {401: "Bad credentials", 403: "Forbidden", 404: "Not Found", 429: SECONDARY}


@dataclass(eq=False)
class Fault:
    kind: int | str
    times: int | None
    method: str | None
    path: str
    probability: float
    retry_after: int | None
    seconds: float
    dice: random.Random = field(repr=False)
    hits: int = 0

    def strikes(self, method: str, path: str) -> bool:
        if self.hits == self.times or self.method not in (None, method):
            return False
        return bool(re.search(self.path, path)) and self.dice.random() < self.probability

    def error(self, now: float) -> ApiError:
        if isinstance(self.kind, int):
            status, message = self.kind, MESSAGES.get(self.kind, "Server Error")
        else:
            status, message = NAMED[self.kind]
        headers = {} if self.retry_after is None else {"retry-after": str(self.retry_after)}
        if self.kind == "primary_limit":
            reset = str(int(now + self.seconds))
            headers |= {"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}
        return ApiError(status, message, headers)


class Faults:
    def __init__(self) -> None:
        self._active: list[Fault] = []
        self._delays: list[tuple[float, str | None, str]] = []

    def inject(
        self,
        kind: int | str,
        *,
        times: int | None = 1,
        method: str | None = None,
        path: str = "",
        probability: float | None = None,
        seed: int = 0,
        retry_after: int | None = None,
        seconds: float = 60,
    ) -> Fault:
        """Fail calls whose path matches a regular expression.

        `kind` is a status, `primary_limit` (which resets in `seconds`), `secondary_limit`, or one
        of two that apply the call first: `drop` cuts the connection, and `timeout` stays silent
        for `seconds`. With `times=None` or a `probability`, the fault lasts until `clear`.
        """
        if isinstance(kind, str) and kind not in (*NAMED, *AFTER_APPLYING):
            raise ScenarioError(f"No fault is called {kind!r}")
        limit, chance = (times, 1.0) if probability is None else (None, probability)
        fault = Fault(kind, limit, method, path, chance, retry_after, seconds, random.Random(seed))
        self._active.append(fault)
        return fault

    def delay(self, seconds: float, *, method: str | None = None, path: str = "") -> None:
        """Slow matching calls until `clear`: half before a call takes effect, and half after."""
        self._delays.append((seconds, method, path))

    def latency(self, method: str, path: str) -> float:
        return sum(
            seconds
            for seconds, only, pattern in self._delays
            if only in (None, method) and re.search(pattern, path)
        )

    def clear(self) -> None:
        self._active, self._delays = [], []

    def draw(self, method: str, path: str) -> Fault | None:
        fault = next((each for each in self._active if each.strikes(method, path)), None)
        if fault:
            fault.hits += 1
        return fault


class LoggedCall(NamedTuple):
    method: str
    path: str
    status: int
    query: str
    caller: str
    installation_id: int | None
    fault: int | str | None
    round: int = 0  # one more than the highest that had been answered when this call arrived


class CallLog(list[LoggedCall]):
    answered_round = 0

    @property
    def round_trips(self) -> int:
        """The longest chain of calls in which each arrived after the answer to the one before.

        Calls that are made together overlap only under `Faults.delay`.
        """
        return len({call.round for call in self})

    @property
    def reads(self) -> list[LoggedCall]:
        return [call for call in self if call.method == "GET"]

    @property
    def writes(self) -> list[LoggedCall]:
        return [call for call in self if call.method != "GET"]

    @property
    def not_modified(self) -> list[LoggedCall]:
        return [call for call in self if call.status == 304]

    def matching(self, path: str, method: str | None = None) -> list[LoggedCall]:
        return [
            call for call in self if re.search(path, call.path) and method in (None, call.method)
        ]
