"""Applies the rate limits before a request's body is read, or anything is asked of GitHub."""

from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from truegreen_app.refusals import ThrottledError
from truegreen_app.web.api.limits import Limits
from truegreen_app.web.auth.web_flow import CALLBACK_PATH
from truegreen_app.web.pages.frame import problem_page

# GitHub does not repeat a refused webhook, and a refused probe would restart the service.
_UNLIMITED = ("/webhook", "/healthz", "/readyz", "/metrics", "/static/")
_SIGN_INS = (CALLBACK_PATH, "/setup")


class Throttle:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(_UNLIMITED):
            return await self._app(scope, receive, send)
        request, is_sign_in = Request(scope), scope["path"].startswith(_SIGN_INS)
        try:
            self._limits.admit(request)
            if is_sign_in:
                self._limits.admit_sign_in(request)
        except ThrottledError as throttled:
            refusal = await _refusal(request, throttled)
            return await refusal(scope, receive, send)

        async def count_and_send(message: Message) -> None:
            if message.get("status") in (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN):
                self._limits.count_failed_sign_in(request)
            await send(message)

        return await self._app(scope, receive, count_and_send if is_sign_in else send)


async def _refusal(request: Request, throttled: ThrottledError) -> Response:
    """Counted and not logged, so that a flood of requests does not become one of lines."""
    if request.scope["path"].startswith("/api/"):
        response: Response = JSONResponse(
            {"error": throttled.refusal.model_dump()}, throttled.status
        )
    else:
        response = await problem_page(request, throttled)
    response.headers["Retry-After"] = str(throttled.retry_after)
    return response
