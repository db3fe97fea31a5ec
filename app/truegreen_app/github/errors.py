"""The ways in which a call to GitHub fails. Jobs decide from the type whether to retry."""

from http import HTTPStatus

from truegreen_core.errors import TruegreenError


class GitHubError(TruegreenError):
    """A call that GitHub did not carry out, or whose outcome is unknown."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class NotFoundError(GitHubError):
    """It does not exist, or the App may not know that it does."""


class ForbiddenError(GitHubError):
    """The App lacks a permission for this call."""


class BadCredentialsError(ForbiddenError):
    """GitHub does not accept the App's id and private key."""


class InstallationError(ForbiddenError):
    """No token can be had: the installation is removed or suspended, or the key is refused."""


class RejectedError(GitHubError):
    """GitHub understood the request and refuses its content. Sending it again will not help."""


class RateLimitedError(GitHubError):
    """No call may be made for `retry_after` seconds."""

    def __init__(self, retry_after: float) -> None:
        super().__init__(f"GitHub's rate limit is reached. Try again in {retry_after:.0f} s.")
        self.retry_after = retry_after


class OnlyWritesLeftError(RateLimitedError):
    """The last calls of the hour are kept for writes, so that a pass can still be withdrawn."""


class UnavailableError(GitHubError):
    """An outage, a timeout or an unreadable reply. A write may have been applied all the same."""

    @property
    def may_pass_at_once(self) -> bool:
        """Not a timeout, which has held its worker long enough."""
        is_server_error = (self.status or 0) >= HTTPStatus.INTERNAL_SERVER_ERROR
        return is_server_error or isinstance(self, HungUpError)


class HungUpError(UnavailableError):
    """The connection ended without a reply."""


class UnreachableError(UnavailableError):
    """The way to a host is shut, which may take the App's admin to mend."""

    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(message)
        self.remedy = remedy
