"""How the App turns down what it was sent: with a stable code, a cause and a remedy."""

from http import HTTPStatus

from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.refusal import Refusal


class RefusedError(TruegreenError):
    """The check may show its words, so a sender's text in them goes through `quote`."""

    def __init__(
        self, code: str, cause: str, remedy: str, status: int = HTTPStatus.UNPROCESSABLE_ENTITY
    ) -> None:
        super().__init__(f"{cause} {remedy}")
        self.refusal = Refusal(code=code, cause=cause, remedy=remedy)
        self.status = status


class ThrottledError(RefusedError):
    def __init__(self, cause: str, retry_after: int, setting: str) -> None:
        remedy = f"Try again in {retry_after} s. The App's admin can raise `{setting}`."
        super().__init__("rate-limited", cause, remedy, HTTPStatus.TOO_MANY_REQUESTS)
        self.retry_after = retry_after


class UnavailableError(RefusedError):
    """Nothing is wrong with what was sent, and the same may succeed later."""

    def __init__(self, code: str, cause: str, remedy: str = "Try again in a moment.") -> None:
        super().__init__(code, cause, remedy, HTTPStatus.SERVICE_UNAVAILABLE)
