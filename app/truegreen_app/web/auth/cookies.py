"""Cookies that scripts cannot read and that other sites cannot set or post with."""

from dataclasses import dataclass
from datetime import timedelta

from starlette.requests import Request
from starlette.responses import Response

from truegreen_app.settings import Settings


@dataclass(frozen=True)
class Cookie:
    purpose: str
    settings: Settings

    def read(self, request: Request) -> str:
        return request.cookies.get(self._name, "")

    def write(self, response: Response, value: str, lifetime: timedelta) -> None:
        seconds = int(lifetime.total_seconds())
        # Lax, because people arrive by a link from GitHub.
        response.set_cookie(
            self._name, value, seconds, secure=self._is_secure, httponly=True, samesite="lax"
        )

    def remove(self, response: Response) -> None:
        self.write(response, "", timedelta())

    @property
    def _is_secure(self) -> bool:
        return self.settings.public_url.startswith("https://")

    @property
    def _name(self) -> str:
        # With this prefix a browser refuses the cookie from a sibling host.
        return f"{'__Host-' if self._is_secure else ''}truegreen-{self.purpose}"
