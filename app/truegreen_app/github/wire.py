"""One HTTP exchange with GitHub, over connections that all threads share."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx
from githubkit import GitHub
from githubkit.auth.app import AppAuth
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed
from jwt import PyJWTError

from truegreen_app.github.errors import BadCredentialsError, HungUpError, UnavailableError
from truegreen_app.github.lease import LEASE_CHECK
from truegreen_app.github.reach import unreachable

API_VERSION = "2022-11-28"  # the one that every supported Enterprise Server accepts
TIMEOUT_SECONDS = 15.0
MAX_REDIRECTS = 3
DOWNLOAD_SECONDS = 60.0


@dataclass(frozen=True)
class Call:
    """What metrics learn about one request."""

    method: str
    path: str
    status: int | None  # None when no reply came
    installation_id: int | None
    remaining: int | None  # of the primary rate limit


Observer = Callable[[Call], None]


class _SharedTransport(httpx.BaseTransport):
    """Outlives the client that githubkit builds and closes for every call."""

    def __init__(self) -> None:
        # A client, not a bare transport, so that HTTPS_PROXY and NO_PROXY apply.
        self.pool = httpx.Client(mounts={"all://127.0.0.1": None, "all://localhost": None})

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self.pool.send(request, stream=True)


class Wire:
    """githubkit without its retries, sleeps and unbounded cache."""

    def __init__(
        self, api_url: str, observer: Observer | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._observer = observer
        self._timeout = timeout
        self._transport = _SharedTransport()
        self._github = GitHub(
            base_url=api_url,
            user_agent="truegreen",
            timeout=timeout,
            transport=self._transport,
            follow_redirects=False,
            auto_retry=False,
            http_cache=False,
            cache_strategy=MemCacheStrategy(),
        )
        self._base = self._github.config.base_url

    def close(self) -> None:
        self._transport.pool.close()

    def app_jwt(self, app_id: int, private_key: str) -> str:
        try:
            return AppAuth(self._github, app_id, private_key).get_jwt()
        except (PyJWTError, ValueError, TypeError, AttributeError) as error:
            raise BadCredentialsError(
                "The App's private key is not an RSA private key in PEM form."
            ) from error

    def exchange(
        self,
        method: str,
        url: str,
        headers: dict[str, str],
        body: Any = None,
        installation_id: int | None = None,
        *,
        locate: bool = False,
    ) -> httpx.Response:
        """Returns GitHub's reply, whatever its status. With `locate`, that may be a 302."""
        # A renamed repository redirects. httpx would turn a redirected POST into a GET.
        for _ in range(MAX_REDIRECTS + 1):
            response = self._send(method, url, headers, body, installation_id)
            is_located = locate and response.status_code == httpx.codes.FOUND
            if is_located or not response.has_redirect_location:
                return response
            url = str(response.url.join(response.headers["location"]))
        raise UnavailableError(f"GitHub redirected {method} {response.url.path} too many times.")

    def download(self, url: httpx.URL, most_bytes: int) -> bytes:
        """Reads with no credentials. The address is itself one, so no error repeats it."""
        content, deadline = bytearray(), time.monotonic() + DOWNLOAD_SECONDS
        headers = {"Accept-Encoding": "identity"}
        try:
            with self._transport.pool.stream(
                "GET", url, headers=headers, timeout=self._timeout, follow_redirects=True
            ) as response:
                for chunk in response.raise_for_status().iter_raw():
                    content += chunk
                    if len(content) >= most_bytes:
                        break
                    if time.monotonic() > deadline:
                        raise UnavailableError(f"GitHub's storage at {url.host} is too slow.")
        except httpx.HTTPError as error:
            raise unreachable("GitHub's storage", error.request.url, error) from None
        return bytes(content[:most_bytes])

    def reach(self, what: str, url: str) -> None:
        """Raises UnreachableError unless the host answers, whatever it says."""
        try:
            self._transport.pool.get(url, timeout=self._timeout)
        except httpx.HTTPError as error:
            raise unreachable(what, httpx.URL(url), error) from None

    def _send(
        self, method: str, url: str, headers: dict[str, str], body: Any, installation: int | None
    ) -> httpx.Response:
        target = self._base.join(url)
        if (target.scheme, target.netloc) != (self._base.scheme, self._base.netloc):
            raise UnavailableError(f"GitHub pointed to {target.host}, which is not its API.")
        headers = {"X-GitHub-Api-Version": API_VERSION, **headers}
        LEASE_CHECK.get()()
        try:
            response = self._github.request(method, url, headers=headers, json=body).raw_response
        except RequestFailed as refusal:
            response = refusal.response.raw_response
        except RequestError as error:
            self._observe(Call(method, target.path, None, installation, None))
            if isinstance(error.exc, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
                raise unreachable("GitHub's API", target, error.exc) from error
            has_hung_up = isinstance(error.exc, httpx.NetworkError | httpx.RemoteProtocolError)
            raise (HungUpError if has_hung_up else UnavailableError)(
                f"GitHub did not answer at {self._base}: {error.exc or type(error.exc).__name__}"
            ) from error
        left = response.headers.get("x-ratelimit-remaining", "")
        remaining = int(left) if left.isdecimal() else None
        self._observe(Call(method, target.path, response.status_code, installation, remaining))
        return response

    def _observe(self, call: Call) -> None:
        if self._observer:
            self._observer(call)
