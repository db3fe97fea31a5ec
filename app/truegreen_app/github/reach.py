"""Says which of GitHub's hosts cannot be reached, and what would open the way."""

import ssl

import httpx

from truegreen_app.github.errors import UnreachableError

_TRUST = (
    "Set `SSL_CERT_FILE` to a PEM file that holds the issuing authority's certificate, and those"
    " of the public authorities, then restart the service."
)
_OPEN = "Let the service reach that host through the firewall, or set `HTTPS_PROXY`."


def unreachable(what: str, url: httpx.URL, error: BaseException) -> UnreachableError:
    """Of the address it tells only the host, since the rest may be a credential."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        found = f"The certificate of {what} at {url.host} is not trusted: {cause.verify_message}"
        return UnreachableError(f"{found.rstrip('.')}.", _TRUST)
    how = type(error).__name__
    if isinstance(error, httpx.HTTPStatusError):
        how = f"HTTP {error.response.status_code}"
    return UnreachableError(f"{url.host} ({what}) did not answer as it should: {how}.", _OPEN)
