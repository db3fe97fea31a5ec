"""Calls made under one identity: the App itself, or one of its installations."""

import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from time import sleep
from typing import Any, TypeVar, cast
from urllib.parse import quote, urlencode

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError, create_model

from truegreen_app.github import errors
from truegreen_app.github.cache import SizedCache
from truegreen_app.github.limits import BackOff, Waits
from truegreen_app.github.wire import Wire

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")
Query = str | int | None

PAGE_SIZE = 100
# A read that fails is sent again after a random part of each. Else one 502 would discard all the
# answers of an evaluation.
RETRY_PAUSES = (0.1, 0.2)

# Given the token that GitHub has just refused, if any, returns the one to use.
TokenSource = Callable[[str | None], str]


def quoted(text: str) -> str:
    """A branch name or file path as part of a URL's path."""
    # A dot segment would be resolved, and lead to another endpoint.
    parts = (quote(part, safe="") for part in text.split("/"))
    return "/".join(part if part.strip(".") else part.replace(".", "%2E") for part in parts)


@dataclass(frozen=True)
class _Page:
    content: bytes
    etag: str | None
    next_url: str | None


class ApiSession:
    retry_pauses: Sequence[float] = RETRY_PAUSES

    def __init__(
        self,
        wire: Wire,
        token: TokenSource | None = None,
        replies: SizedCache | None = None,
        installation_id: int | None = None,
        waits: Waits | None = None,
    ) -> None:
        self._wire = wire
        self._token = token
        self._replies = replies
        self._installation_id = installation_id
        self.back_off = BackOff(waits, installation_id)

    def get(self, path: str, model: type[M], **query: Query) -> M:
        return _parse(model, self._revalidate(_url(path, query)).content, path)

    def get_unless_list(self, path: str, model: type[M], **query: Query) -> M | None:
        content = self._revalidate(_url(path, query)).content
        return None if content.startswith(b"[") else _parse(model, content, path)

    def get_once(self, path: str, model: type[M], **query: Query) -> M:
        """For what the caller keeps itself, so that the reply is not cached twice."""
        return _parse(model, self._get(_url(path, query)).content, path)

    def pages(
        self, path: str, model: type[M], key: str | None = None, **query: Query
    ) -> Iterator[M]:
        """Every item of a list, which lies under `key` in some replies. Pages load on demand."""
        return self._pages(path, model, key, query, retries=True)

    def pages_without_retry(
        self, path: str, model: type[M], key: str | None = None, **query: Query
    ) -> Iterator[M]:
        """For a caller that has another way to ask."""
        return self._pages(path, model, key, query, retries=False)

    def _pages(
        self, path: str, model: type[M], key: str | None, query: dict[str, Query], *, retries: bool
    ) -> Iterator[M]:
        url: str | None = _url(path, {"per_page": PAGE_SIZE, **query})
        while url:
            page = self._revalidate(url, retries=retries)
            parsed = _parse(_list_of(model, key), page.content, path)
            items = getattr(parsed, key) if key else parsed
            yield from items
            url = page.next_url

    def download(self, path: str, most_bytes: int) -> bytes:
        """The start of a file that GitHub keeps in its storage, which gets no token."""
        response = self._get(path, locate=True)
        if not response.has_redirect_location:
            return response.content[:most_bytes]
        return self._wire.download(response.url.join(response.headers["location"]), most_bytes)

    def send(self, method: str, path: str, body: Any = None) -> None:
        self._call(method, path, body)

    def write(self, method: str, path: str, model: type[M], body: Any = None) -> M:
        return _parse(model, self._call(method, path, body).content, path)

    def renew_token(self) -> None:
        """A token keeps the permissions that it was minted with."""
        if self._token:
            self._token(self._token(None))

    def _revalidate(self, url: str, *, retries: bool = True) -> _Page:
        key = (self._installation_id, url)
        held: _Page | None = self._replies.get(key) if self._replies else None
        response = self._get(url, held.etag if held else None, retries=retries)
        next_url = response.links.get("next", {}).get("url")
        if held and response.status_code == httpx.codes.NOT_MODIFIED:
            return _Page(zlib.decompress(held.content), held.etag, next_url or held.next_url)
        page = _Page(response.content, response.headers.get("etag"), next_url)
        if self._replies and page.etag and not _may_gain_a_page(page, url):
            # Unpacked, the list of a thousand pull requests would push itself out of the cache.
            packed = replace(page, content=zlib.compress(page.content, 1))
            self._replies.put(key, packed, len(packed.content))
        return page

    def _get(
        self, url: str, etag: str | None = None, *, retries: bool = True, locate: bool = False
    ) -> httpx.Response:
        for longest in self.retry_pauses if retries else ():
            try:
                return self._call("GET", url, etag=etag, locate=locate)
            except errors.UnavailableError as error:
                if not error.may_pass_at_once:
                    raise
            sleep(random.uniform(0, longest))
        return self._call("GET", url, etag=etag, locate=locate)

    def _call(
        self,
        method: str,
        url: str,
        body: Any = None,
        etag: str | None = None,
        *,
        locate: bool = False,
    ) -> httpx.Response:
        self.back_off.refuse_while_waiting(method)
        headers = {"If-None-Match": etag} if etag else {}
        token = None
        # A token can be revoked before it expires: a 401 earns one more try, with a new one.
        for _ in range(2):
            if self._token:
                refused, token = token, self._token(token)
                if token == refused:
                    break
                headers["Authorization"] = f"Bearer {token}"
            response = self._wire.exchange(
                method, url, headers, body, self._installation_id, locate=locate
            )
            if response.status_code != httpx.codes.UNAUTHORIZED:
                break
        self.back_off.inspect(response)
        if response.is_error:
            raise self._error(response)
        return response

    def _error(self, response: httpx.Response) -> errors.GitHubError:
        status = response.status_code
        text = f"GitHub answered {status} to {response.request.method} {response.url.path}"
        text += f": {_message(response)}"
        if status == httpx.codes.UNAUTHORIZED:
            # A token minted a moment ago that is refused is GitHub's fault, not the key's.
            kind = errors.UnavailableError if self._installation_id else errors.BadCredentialsError
            return kind(text, status)
        if status in (httpx.codes.FORBIDDEN, httpx.codes.UNAVAILABLE_FOR_LEGAL_REASONS):
            return errors.ForbiddenError(text, status)
        if status in (httpx.codes.NOT_FOUND, httpx.codes.GONE):
            return errors.NotFoundError(text, status)
        if response.is_server_error or status == httpx.codes.REQUEST_TIMEOUT:
            return errors.UnavailableError(text, status)
        return errors.RejectedError(text, status)


class _Refusal(BaseModel):
    message: str


def _message(response: httpx.Response) -> str:
    try:
        return _Refusal.model_validate_json(response.content).message
    except ValidationError:
        return response.reason_phrase


def _may_gain_a_page(page: _Page, url: str) -> bool:
    """A full last page keeps its ETag when the list grows, so a 304 would hide the new page."""
    if page.next_url or not page.content.startswith(b"["):
        return False  # a list inside an object comes with its total, which changes the ETag
    return len(_parse(_list_of(_Anything, None), page.content, url)) >= PAGE_SIZE


class _Anything(BaseModel):
    pass


def _url(path: str, query: dict[str, Query]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


@cache
def _list_of(model: Any, key: str | None) -> Any:
    fields: dict[str, Any] = {key or "": (list[model], ...)}
    return create_model("Page", **fields) if key else list[model]


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _parse(shape: type[T], content: bytes, path: str) -> T:
    try:
        return cast(T, _adapter(shape).validate_json(content))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "body"
        raise errors.UnavailableError(
            f"GitHub's reply to {path} cannot be read ({place}: {fault['msg']})."
        ) from error
