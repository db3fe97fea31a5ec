"""Short-lived codes: manifest conversions, OAuth grants and download links."""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Generic, TypeVar

from truegreen_simulator.clock import Clock
from truegreen_simulator.errors import ScenarioError
from truegreen_simulator.payloads.accounts import Json

if TYPE_CHECKING:
    from truegreen_simulator.state.world import World

T = TypeVar("T")
DEVICE_CODE_SECONDS = 900
REFRESH_TOKEN_SECONDS = 184 * 24 * 3600


class Codes(Generic[T]):
    def __init__(self, clock: Clock, seconds: int, prefix: str = "") -> None:
        self._clock = clock
        self._lifetime = timedelta(seconds=seconds)
        self._prefix = prefix
        self.issued: dict[str, tuple[T, datetime]] = {}

    def issue(self, value: T) -> str:
        code = self._prefix + secrets.token_hex(20)
        self.issued[code] = (value, self._clock.now() + self._lifetime)
        return code

    def peek(self, code: str) -> T | None:
        issued = self.issued.get(code)
        return issued[0] if issued and self._clock.now() < issued[1] else None

    def redeem(self, code: str) -> T | None:
        value = self.peek(code)
        self.issued.pop(code, None)
        return value


@dataclass
class Device:
    user_code: str
    interval: int
    login: str | None = None
    denied: bool = False
    polled_at: datetime | None = None


class Grants:
    def __init__(self, github: World) -> None:
        self.github = github
        self.manifests: Codes[tuple[str, Json]] = Codes(github.clock, 3600)
        self.sign_ins: Codes[Json] = Codes(github.clock, 600)
        self.devices: Codes[Device] = Codes(github.clock, DEVICE_CODE_SECONDS)
        # Each holds a login, and whether it goes back to the device flow.
        self.refresh_tokens: Codes[tuple[str, bool]] = Codes(
            github.clock, REFRESH_TOKEN_SECONDS, "ghr_"
        )
        self.downloads: Codes[bytes] = Codes(github.clock, 60)
        # The seconds that a device must leave between polls; lower it to keep a test quick.
        self.device_interval = 5

    def approve_device(self, login: str, user_code: str | None = None) -> None:
        """Enter a device's code as this user; by default the newest code."""
        self._device(user_code).login = login

    def deny_device(self, user_code: str | None = None) -> None:
        self._device(user_code).denied = True

    def _device(self, user_code: str | None) -> Device:
        with self.github.lock:
            for device, _ in reversed(self.devices.issued.values()):
                if user_code in (None, device.user_code):
                    return device
        raise ScenarioError("No device is waiting with that code")
