"""Tokens that GitHub has issued, and the hourly budget of each holder."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal

from truegreen_simulator.clock import Clock

if TYPE_CHECKING:
    from truegreen_simulator.state.apps import Installation

HOUR = 3600
Kind = Literal["anonymous", "app", "installation", "user", "personal", "job"]


@dataclass(frozen=True)
class Caller:
    kind: Kind
    login: str = ""
    installation: Installation | None = None
    permissions: dict[str, str] = field(default_factory=dict)
    repository_ids: frozenset[int] | None = None

    @property
    def is_person(self) -> bool:
        return self.kind in ("user", "personal")


@dataclass
class Budget:
    limit: int
    reset: int = 0
    used: int = 0

    @property
    def remaining(self) -> int:
        return max(0, self.limit - self.used)

    def headers(self) -> dict[str, str]:
        names = ("limit", "remaining", "used", "reset")
        figures = {f"x-ratelimit-{name}": str(getattr(self, name)) for name in names}
        return figures | {"x-ratelimit-resource": "core"}


class Tokens:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._issued: dict[str, tuple[Caller, datetime]] = {}
        self._budgets: dict[object, Budget] = {}

    def issue(self, prefix: str, caller: Caller, seconds: int) -> str:
        # Installation tokens are about 520 characters long and hold two dots.
        parts = (27, 96, 256) if caller.installation else (27,)
        token = prefix + ".".join(secrets.token_urlsafe(size) for size in parts)
        self._issued[token] = (caller, self._clock.now() + timedelta(seconds=seconds))
        return token

    def holder(self, token: str) -> Caller | None:
        issued = self._issued.get(token)
        return issued[0] if issued and self._clock.now() < issued[1] else None

    def revoke(self, login: str | None = None) -> None:
        """Revoke one account's tokens, or every token."""
        for token, (caller, _) in list(self._issued.items()):
            if login in (None, caller.login):
                del self._issued[token]

    def budget(self, caller: Caller) -> Budget:
        key = caller.installation or (caller.login, caller.repository_ids)
        limit = {"anonymous": 60, "job": 1000}.get(caller.kind, 5000)
        budget = self._budgets.setdefault(key, Budget(limit))
        now = int(self._clock.now().timestamp())
        if now >= budget.reset:
            budget.used, budget.reset = 0, now + HOUR
        return budget
