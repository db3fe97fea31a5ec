"""The ways a request can fail. Callers treat an outage and a refusal differently."""

from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.refusal import Refusal


class InvalidAddressError(TruegreenError):
    """An address that no credential may be sent to."""


class RequestError(TruegreenError):
    """A request that got no usable answer."""


class UnavailableError(RequestError):
    """No answer, an unreadable one, or a fault that outlasted the retries."""


class RefusedError(RequestError):
    """The server said no, and would say so again."""

    def __init__(self, status: int, refusal: Refusal) -> None:
        super().__init__(f"{refusal.cause} {refusal.remedy}".strip() + f" ({refusal.code})")
        self.status = status
        self.refusal = refusal
