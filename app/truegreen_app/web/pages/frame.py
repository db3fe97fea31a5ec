"""What every page shares: who is asking, what they may see, and how a refusal looks."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from truegreen_app.background.context import Context
from truegreen_app.github.users import Account
from truegreen_app.refusals import RefusedError
from truegreen_app.service.service import Service
from truegreen_app.service.users import Member, Users
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.web.api.frame import Call, explain_error, read_call
from truegreen_app.web.auth.sessions import BrowserSession, end_session, find_session
from truegreen_app.web.auth.web_flow import local_path
from truegreen_app.web.pages.rendering import render, root_of, see_other
from truegreen_app.web.pages.way_back import way_back

MAX_FORM_BYTES = 64 * 1024
SIGN_IN_PATH = "/auth/sign-in"
_NUMBER = re.compile(r"[0-9]{1,18}")  # so it fits a BIGINT
_TITLES: Mapping[int, str] = {
    HTTPStatus.NOT_FOUND: "Not found",
    HTTPStatus.FORBIDDEN: "Not allowed",
    HTTPStatus.SERVICE_UNAVAILABLE: "Not available just now",
}


def not_found() -> RefusedError:
    """The same for what does not exist and for what is hidden."""
    return RefusedError(
        "not-found",
        "There is nothing at this address that you may see.",
        "Check the address, your access on GitHub, and that the App is installed there.",
        HTTPStatus.NOT_FOUND,
    )


def as_number(text: str) -> int | None:
    return int(text) if _NUMBER.fullmatch(text) else None


@dataclass(frozen=True)
class Visit:
    """A request from a browser that has a session."""

    call: Call
    session: BrowserSession

    @property
    def context(self) -> Context:
        return self.call.context

    @property
    def query(self) -> Mapping[str, str]:
        return self.call.request.query_params

    @cached_property
    def form(self) -> dict[str, str]:
        return _form_of(self.call)

    @property
    def users(self) -> Users:
        users: Users = self.call.request.app.state.service.users
        return users

    @cached_property
    def user(self) -> Account:
        return self.users.identify(self.session.token)

    @cached_property
    def member(self) -> Member:
        """The user in the repository that the address names."""
        # First, so that a revoked token gets the same answer whether or not the id exists.
        self.users.identify(self.session.token)
        with self.context.database.reading() as session:
            row = session.get(RepositoryRow, self.number("repository"))
        if row is None:
            raise not_found()
        member = self.users.member(self.session.token, row.full_name)
        if member.repository.id != row.id:  # its name has passed to another repository
            raise not_found()
        return member

    @property
    def repository_id(self) -> int:
        return self.member.repository.id

    @property
    def here(self) -> str:
        return f"{root_of(self.context.settings)}/repos/{self.repository_id}"

    def number(self, name: str) -> int:
        number = as_number(self.call.request.path_params[name])
        if number is None:
            raise not_found()
        return number

    def hex_id(self, name: str) -> str:
        text: str = self.call.request.path_params[name]
        if not re.fullmatch(r"[0-9a-f]{32,64}", text):
            raise not_found()
        return text

    def page(self, name: str, /, **values: Any) -> Response:
        settings = self.context.settings
        values |= {"login": self.user.login, "csrf": self.session.csrf_token}
        if "repository" in self.call.request.path_params:
            repository = self.member.repository
            on_github = f"{settings.github_url}/{repository.full_name}"
            values |= {"repository": repository, "here": self.here, "on_github": on_github}
            request = self.call.request
            referer = request.headers.get("referer", "")
            values["back"] = way_back(referer, self.here, request.url.path)
        return render(settings, name, **values)


def open_route(path: str, view: Callable[[Call], Response], method: str = "GET") -> Route:
    """`view` may block. It says no by raising RefusedError."""

    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(view, await read_call(request, MAX_FORM_BYTES))
        except Exception as error:
            return await problem_page(request, error)

    return Route(path, endpoint, methods=[method])


def page_route(
    path: str,
    view: Callable[[Visit], Response],
    method: str = "GET",
    *,
    public_view: Callable[[Call], Response | None] = lambda _: None,
    kept: Sequence[str] = (),
    stale_view: Callable[[Visit], Response] | None = None,
) -> Route:
    """`view` is only for a signed-in user. A form must carry the session's CSRF token.

    Without one, `stale_view` shows the form again. Its `kept` fields survive a sign-in.
    """

    def guarded(call: Call) -> Response:
        session = find_session(call.context, call.request)
        if session is None:
            return public_view(call) or _to_sign_in(call, kept)
        visit = Visit(call, session)
        is_foreign = method == "POST" and not session.issued(visit.form.get("csrf", ""))
        if (shown := stale_view if is_foreign else view) is None:
            cause, remedy = "This form is not from your session.", "Reload its page and try again."
            raise RefusedError("form-foreign", cause, remedy, HTTPStatus.FORBIDDEN)
        try:
            return shown(visit)
        except RefusedError as refused:
            if refused.status == HTTPStatus.UNAUTHORIZED:  # the user revoked the App on GitHub
                end_session(call.context, session)
                return _to_sign_in(call, kept)
            if refused.status != HTTPStatus.NOT_FOUND:
                raise
            # Not the refusal's own words, which may name the repository.
            return _problem(call.request, not_found(), login=visit.user.login)

    return open_route(path, guarded, method)


async def problem_page(request: Request, error: Exception) -> Response:
    return _problem(request, explain_error(error))


async def unknown_page(request: Request, _error: Exception) -> Response:
    return _problem(request, not_found())


def _problem(request: Request, refused: RefusedError, **values: str) -> Response:
    service: Service = request.app.state.service
    title = _TITLES.get(refused.status, "That did not work")
    return render(
        service.settings, "problem", refused.status, title=title, refusal=refused.refusal, **values
    )


def _form_of(call: Call) -> dict[str, str]:
    return dict(parse_qsl(call.body.decode(errors="replace")))


def _to_sign_in(call: Call, kept: Sequence[str]) -> Response:
    url = call.request.url
    # A form posts one step below its page.
    path = url.path.rpartition("/")[0] if call.request.method == "POST" else url.path
    back = f"{path}?{url.query}" if url.query else path
    if typed := {name: text for name, text in _form_of(call).items() if name in kept}:
        back = f"{path}?{urlencode(typed)}"
        if local_path(back) != back:
            cause = "Your session has ended, and the text is too long to keep through a sign-in."
            remedy = "Sign in from another tab, then reload this one to send the form again."
            raise RefusedError("form-foreign", cause, remedy, HTTPStatus.FORBIDDEN)
    query = "" if back == "/" else f"?{urlencode({'next': back})}"
    return see_other(f"{root_of(call.context.settings)}{SIGN_IN_PATH}{query}")
