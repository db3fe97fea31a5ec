"""GitHub's record of the webhooks that it has tried to deliver to the App."""

from collections.abc import Iterator
from datetime import datetime

from truegreen_app.github.replies import Reply
from truegreen_app.github.session import ApiSession


class Attempt(Reply):
    id: int
    guid: str  # the same for every attempt at one event
    delivered_at: datetime
    status_code: int = 0
    event: str = ""
    action: str | None = None

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status_code < 300


class Deliveries:
    def __init__(self, as_app: ApiSession) -> None:
        self._session = as_app

    def newest_first(self) -> Iterator[Attempt]:
        """Unfiltered: `status=failure` leaves out those that got no answer, and redirects."""
        return self._session.pages("app/hook/deliveries", Attempt)

    def send_again(self, attempt_id: int) -> None:
        self._session.send("POST", f"app/hook/deliveries/{attempt_id}/attempts")
