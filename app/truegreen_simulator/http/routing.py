"""Declares endpoints, and wraps each in faults, access, rate limits, ETags and the call log."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import format_datetime
from typing import Any, TypeVar
from urllib.parse import quote

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.faults import AFTER_APPLYING, Fault, LoggedCall
from truegreen_simulator.http import access
from truegreen_simulator.http.call import API, Call

Handler = Callable[[Call], Any]
Declared = TypeVar("Declared", bound=Handler)
API_VERSIONS = ("2022-11-28", "2026-03-10")
REPOSITORY_PREFIXES = ("/repos/{owner}/{repo}", "/repositories/{repository_id:int}")


@dataclass(frozen=True)
class Endpoint:
    handler: Handler
    # None marks what lies outside the REST API: pages, OAuth, OIDC and downloads.
    needs: str | None
    members_only: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            call = Call(request, await request.body())
        except ClientDisconnect:
            return
        calls = call.github.calls
        own_round = calls.answered_round + 1
        if one_way := call.github.faults.latency(call.method, call.path) / 2:
            await asyncio.sleep(one_way)
        with call.github.webhooks.after_change(in_background=True):
            fault = call.github.faults.draw(call.method, call.path)
            response = self._respond(call, fault)
            if self.needs is not None:
                _log(call, response, fault, own_round)
        if one_way:
            await asyncio.sleep(one_way)
        calls.answered_round = max(calls.answered_round, own_round)
        if fault and fault.kind in AFTER_APPLYING:
            with suppress(TimeoutError):
                await asyncio.wait_for(receive(), fault.seconds if fault.kind == "timeout" else 0)
            scope["hang_up"](scope["client"])
            await receive()
        else:
            await response(scope, receive, send)

    def _respond(self, call: Call, fault: Fault | None) -> Response:
        try:
            if self.needs is not None:
                call.caller = access.authenticate(call.github, call.headers.get("authorization"))
            if fault and fault.kind not in AFTER_APPLYING:
                raise fault.error(call.github.clock.now().timestamp())
            if self.needs is not None:
                self._admit(call, self.needs)
            result = self.handler(call)
            response = result if isinstance(result, Response) else JSONResponse(result)
        except ApiError as error:
            body = {"message": error.message, "status": str(error.status)}
            response = JSONResponse(body, error.status, error.headers)
        response.headers.update(call.reply_headers)
        response.headers["date"] = format_datetime(call.github.clock.now(), usegmt=True)
        return response if self.needs is None else _charge(call, _revalidate(call, response))

    def _admit(self, call: Call, needs: str) -> None:
        if call.headers.get("x-github-api-version", API_VERSIONS[0]) not in API_VERSIONS:
            raise ApiError(400, "The API version that you asked for is not supported")
        access.check_kind(call.caller, needs)
        if call.caller.kind != "app" and not call.github.tokens.budget(call.caller).remaining:
            raise ApiError(403, "API rate limit exceeded")
        if "owner" in call.params or "repository_id" in call.params:
            self._enter_repository(call, needs)

    def _enter_repository(self, call: Call, needs: str) -> None:
        github, params = call.github, call.params
        name = f"{params['owner']}/{params['repo']}".lower() if "owner" in params else None
        repository_id = found(github.repository_ids.get(name)) if name else params["repository_id"]
        call.repo = found(github.repositories.get(repository_id))
        if needs != "app":
            access.check_repository(call.caller, call.repo, needs, members_only=self.members_only)
        if name and name != call.repo.full_name.lower():
            query = f"?{call.query}" if call.query else ""
            location = {"location": github.api_url + quote(call.path_by_id) + query}
            raise ApiError(301 if call.method == "GET" else 307, "Moved Permanently", location)
        if call.method == "GET" and needs != "app" and github.lagging_paths.search(call.path):
            call.repo = github.snapshots.get(repository_id, call.repo)


def _revalidate(call: Call, response: Response) -> Response:
    if call.method != "GET" or response.status_code != 200:
        return response
    # The tag covers the token and the body, so page one is unchanged when a page two appears.
    token = call.headers.get("authorization", "").partition(" ")[2]
    etag = f'"{hashlib.sha256(token.encode() + response.body).hexdigest()}"'
    if call.headers.get("if-none-match", "").removeprefix("W/") == etag:
        response = Response(status_code=304)
    response.headers["etag"] = f"W/{etag}"
    response.headers["cache-control"] = "private, max-age=60, s-maxage=60"
    response.headers["vary"] = "Accept, Authorization"
    return response


def _charge(call: Call, response: Response) -> Response:
    if call.caller.kind != "app" and response.status_code != 401:
        budget = call.github.tokens.budget(call.caller)
        if response.status_code != 304 and budget.remaining:
            budget.used += 1
        for name, value in budget.headers().items():
            response.headers.setdefault(name, value)
    return response


def _log(call: Call, response: Response, fault: Fault | None, own_round: int) -> None:
    installation = call.caller.installation
    call.github.calls.append(
        LoggedCall(
            call.method,
            call.path,
            response.status_code,
            str(call.query),
            call.caller.kind,
            installation.id if installation else None,
            fault.kind if fault else None,
            own_round,
        )
    )


class Routes:
    """Each declaration takes a line such as `GET /pulls`."""

    def __init__(self) -> None:
        self.all: list[Route] = []

    def repository(
        self, line: str, needs: str, *, members_only: bool = False
    ) -> Callable[[Declared], Declared]:
        return self._declare(
            line, [API + each for each in REPOSITORY_PREFIXES], needs, members_only
        )

    def api(self, line: str, needs: str) -> Callable[[Declared], Declared]:
        return self._declare(line, [API], needs)

    def web(self, line: str) -> Callable[[Declared], Declared]:
        return self._declare(line, [""], None)

    def _declare(
        self, line: str, prefixes: list[str], needs: str | None, members_only: bool = False
    ) -> Callable[[Declared], Declared]:
        method, _, path = line.partition(" ")

        def register(handler: Declared) -> Declared:
            endpoint = Endpoint(handler, needs, members_only)
            self.all += [Route(prefix + path, endpoint, methods=[method]) for prefix in prefixes]
            return handler

        return register


def fallback() -> Route:
    def not_simulated(call: Call) -> None:
        raise ApiError(404, f"Not Found: the simulator has no {call.method} {call.path}")

    return Route("/{path:path}", Endpoint(not_simulated, None))


def created(body: object) -> Response:
    return JSONResponse(body, 201)
