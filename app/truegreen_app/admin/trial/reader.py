"""Reads GitHub with a person's token: only GETs, and no reply twice."""

import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import httpx

from truegreen_app.admin.trial.reply_folder import ReplyFolder
from truegreen_app.github.cache import SizedCache
from truegreen_app.github.errors import NotFoundError, RateLimitedError, UnavailableError
from truegreen_app.github.limits import Waits
from truegreen_app.github.session import ApiSession
from truegreen_app.github.wire import Call, Wire
from truegreen_core.policy.baseline import ORGANISATION_PATH

T = TypeVar("T")

LONGEST_WAIT_SECONDS = 120
TRIES = 3
_MEMORY_BYTES = 64 * 2**20
_ID = "[0-9a-f]{40,64}"
_FIXED_BY_AN_ID = re.compile(
    rf"/git/(commits|trees|blobs)/{_ID}(\?|$)|/compare/{_ID}\.\.\.{_ID}(\?|$)|[?&](sha|ref)={_ID}(&|$)"
)


@dataclass(frozen=True)
class Page:
    content: bytes
    link: str = ""  # the header that names the next page

    @classmethod
    def of(cls, body: Any, link: str = "") -> "Page":
        return cls(json.dumps(body).encode(), link)


class PageSession(ApiSession):
    """A session whose replies come from a function. It has no way to write."""

    retry_pauses = ()  # the reader has tried again

    def __init__(self, reader: "Reader", read: Callable[[str], Page]) -> None:
        super().__init__(reader.wire)
        self._reader, self._read = reader, read

    def download(self, path: str, most_bytes: int) -> bytes:
        return self._reader.download(path, most_bytes)

    def _call(self, method: str, url: str, *_: Any, **__: Any) -> httpx.Response:
        if method != "GET":
            raise NotImplementedError(f"{method} {url}: this session only reads.")
        page = self._read(url)
        return httpx.Response(httpx.codes.OK, content=page.content, headers={"link": page.link})


class Reader(ApiSession):
    """Serves one command, and its threads. `tell` is given a line before each wait."""

    def __init__(
        self, api_url: str, token: str, cache: Path, tell: Callable[[str], None] = lambda _: None
    ) -> None:
        self.wire = Wire(api_url, self._count)
        super().__init__(self.wire, lambda _refused: token, waits=Waits(self.now))
        self.calls = 0
        self.session = PageSession(self, self.page)
        self._api_url, self._tell = api_url, tell
        self._folder, self._memory = ReplyFolder(cache), SizedCache(_MEMORY_BYTES)
        self._clock_offset = timedelta()
        self._absent: set[str] = set()
        self._lock = threading.Lock()
        self._reading: WeakValueDictionary[str, Any] = WeakValueDictionary()

    def close(self) -> None:
        self.wire.close()

    def now(self) -> datetime:
        """By GitHub's clock, which stamps all that this is compared with."""
        return datetime.now(UTC) + self._clock_offset

    def page(
        self, url: str, fixed_by: str | None = None, known: Callable[[], Page | None] = lambda: None
    ) -> Page:
        """`fixed_by` names a past event after which the caller needs no newer reply.

        `known` may give the reply in place of GitHub.
        """

        def read() -> Page:
            if page := known():
                return page
            if url in self._absent:
                raise NotFoundError(f"GitHub answered 404 to GET {url}.")
            try:
                response = self._patiently(lambda: self._call("GET", url))
            except NotFoundError:
                if url.endswith(ORGANISATION_PATH):  # every pull request asks for it
                    self._absent.add(url)
                raise
            with suppress(ValueError, TypeError):
                stamped = parsedate_to_datetime(response.headers.get("date"))
                self._clock_offset = stamped - datetime.now(UTC)
            return Page(response.content, response.headers.get("link", ""))

        return self._once(url, "" if _FIXED_BY_AN_ID.search(url) else fixed_by, read)

    def download(self, path: str, most_bytes: int) -> bytes:
        fetch = super().download
        key = f"{self._api_url} {path}"  # an artifact's id is never used again
        content = self._folder.get(key)
        if content is None:
            content = self._patiently(lambda: fetch(path, most_bytes))
            self._folder.put(key, content)
        return content

    def _once(self, url: str, fixed_by: str | None, read: Callable[[], Page]) -> Page:
        key = f"{self._api_url} {fixed_by} {url}"
        with self._lock:
            reading = self._reading.setdefault(key, threading.RLock())
        with reading:
            page: Page | None = self._memory.get(key)
            if page:
                return page
            if fixed_by is not None and (stored := self._folder.get(key)):
                link, _, content = stored.partition(b"\n")
                return Page(content, link.decode())
            page = read()
            self._memory.put(key, page, len(page.content))
            # A proxy's sign-in page also comes with status 200.
            if fixed_by is not None and page.content.lstrip().startswith((b"{", b"[")):
                self._folder.put(key, page.link.encode() + b"\n" + page.content)
            return page

    def _patiently(self, call: Callable[[], T]) -> T:
        for _ in range(TRIES - 1):
            try:
                return call()
            except RateLimitedError as error:
                if error.retry_after > LONGEST_WAIT_SECONDS:
                    raise
                self._tell(f"Waiting {error.retry_after:.0f} s for GitHub's rate limit")
                time.sleep(error.retry_after + 1)  # its clock is known to the second
            except UnavailableError:
                if self.calls <= 1:  # it has never answered
                    raise
        return call()

    def _count(self, _: Call) -> None:
        with self._lock:
            self.calls += 1
