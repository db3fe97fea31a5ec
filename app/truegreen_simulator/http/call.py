"""One request, as an endpoint sees it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, urlencode

from starlette.requests import Request

from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.repository import Repository
from truegreen_simulator.state.tokens import Caller
from truegreen_simulator.state.world import World

T = TypeVar("T")
API = "/api/v3"


class Call:
    repo: Repository

    def __init__(self, request: Request, body: bytes) -> None:
        self.github: World = request.scope["github"]
        self.method = request.method
        self.path: str = request.scope["path"].removeprefix(API)
        self.params = request.path_params
        self.query = request.query_params
        self.headers = request.headers
        self.body = body
        self.caller = Caller("anonymous")
        self.reply_headers: dict[str, str] = {}

    @property
    def path_by_id(self) -> str:
        """GitHub's redirects and `Link` headers name a repository by its id."""
        if "owner" not in self.params:
            return self.path
        return "/".join([f"/repositories/{self.repo.id}", *self.path.split("/", 4)[4:]])

    def json(self) -> Json:
        try:
            parsed = json.loads(self.body or "{}")
        except ValueError:
            raise ApiError(400, "Problems parsing JSON") from None
        if not isinstance(parsed, dict | None):
            raise ApiError(400, "Body should be a JSON object")
        return parsed or {}

    def form(self) -> Json:
        """Fields from the query and from a form or JSON body."""
        is_json = "json" in self.headers.get("content-type", "")
        return {**self.query, **(self.json() if is_json else dict(parse_qsl(self.body.decode())))}

    def commit(self, name: str) -> str:
        return found(self.repo.resolve(name))

    def number(self, name: str, default: int) -> int:
        text = self.query.get(name, "")
        return int(text) if text.isdecimal() and int(text) else default

    def link(self, relation: str, **changed: object) -> str:
        query = urlencode({**self.query, **changed})
        return f'<{self.github.api_url}{quote(self.path_by_id)}?{query}>; rel="{relation}"'

    def page(self, items: Sequence[T], render: Callable[[T], Any], *, size: int = 30) -> list[Any]:
        size = min(self.number("per_page", size), max(size, 100))
        page, last = self.number("page", 1), -(-len(items) // size)
        pages = {"next": page + 1, "last": last} if page < last else {}
        pages |= {"prev": page - 1, "first": 1} if page > 1 else {}
        if pages:
            links = (self.link(relation, page=number) for relation, number in pages.items())
            self.reply_headers["link"] = ", ".join(links)
        return [render(item) for item in items[(page - 1) * size : page * size]]

    def counted_page(self, key: str, items: Sequence[T], render: Callable[[T], Any]) -> Json:
        return {"total_count": len(items), key: self.page(items, render)}

    def filtered(self, items: Sequence[T], **filters: Callable[[T], object]) -> list[T]:
        """The items that agree with each of these query parameters that was given."""
        given = [(self.query[name], read) for name, read in filters.items() if self.query.get(name)]
        return [item for item in items if all(str(read(item)) == value for value, read in given)]
