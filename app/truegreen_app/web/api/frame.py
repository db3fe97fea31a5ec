"""What every API route shares: a bounded body, a worker thread, and one shape for saying no."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus

import structlog
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from truegreen_app.background.context import Context
from truegreen_app.evidence.oidc import TokenVerifier, VerifiedClaims
from truegreen_app.gather.receipts.refusals import not_installed
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import GitHubError, RateLimitedError
from truegreen_app.refusals import RefusedError, ThrottledError, UnavailableError
from truegreen_app.store.conflicts import is_outage, retry_conflicts

log = structlog.get_logger()

MAX_BODY_BYTES = 2**20
RETRY_SECONDS = 5


@dataclass(frozen=True)
class Call:
    """One request, read to its end. Nothing in it is verified yet."""

    request: Request
    body: bytes
    context: Context

    @property
    def bearer_token(self) -> str:
        scheme, _, token = self.request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise RefusedError(
                "token-missing",
                "The request has no token.",
                "Send one as `Authorization: Bearer TOKEN`.",
                HTTPStatus.UNAUTHORIZED,
            )
        return token.strip()

    @property
    def is_from_job(self) -> bool:
        """An OIDC token is a JWT, and no GitHub user token begins as those do."""
        return "authorization" in self.request.headers and self.bearer_token.startswith("eyJ")

    def verify_job(self) -> VerifiedClaims:
        verifier: TokenVerifier = self.request.app.state.token_verifier
        return verifier.verify(self.bearer_token)

    def client(self, repository_id: int) -> RepositoryClient:
        client = self.context.client(repository_id)
        if client is None:
            raise not_installed()
        return client


# It may block. It says no by raising RefusedError.
Handler = Callable[[Call], BaseModel]


class ApiRoute(Route):
    """Carries what the OpenAPI description needs. The reply's shape is the handler's annotation."""

    handler: Handler
    body: type[BaseModel] | None
    query: type[BaseModel] | None


def api_route(
    method: str,
    path: str,
    handler: Handler,
    *,
    body: type[BaseModel] | None = None,
    query: type[BaseModel] | None = None,
    max_body_bytes: int = MAX_BODY_BYTES,
) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            call = await read_call(request, max_body_bytes)
            async with request.app.state.limits.write_slot_for(request):
                reply = await run_in_threadpool(retry_conflicts, lambda: handler(call))
        except Exception as error:
            return _refusal(request, error)
        # A reply may be for one session alone, which a shared cache could not tell.
        headers = {"Cache-Control": "no-store"}
        return Response(reply.model_dump_json(), headers=headers, media_type="application/json")

    route = ApiRoute(path, endpoint, methods=[method], name=handler.__name__)
    route.handler, route.body, route.query = handler, body, query
    return route


async def read_call(request: Request, max_body_bytes: int) -> Call:
    return Call(request, await _body(request, max_body_bytes), _context(request))


async def _body(request: Request, limit: int) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise RefusedError(
                    "body-too-large",
                    f"The request's body is larger than {limit:,} bytes.",
                    "Send less at a time.",
                    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                )
    except ClientDisconnect:
        raise RefusedError(
            "body-cut-short", "The body was cut short.", "Send it again.", HTTPStatus.BAD_REQUEST
        ) from None
    return bytes(body)


def _context(request: Request) -> Context:
    context: Context | None = request.app.state.service.context
    if context is None:
        raise UnavailableError(
            "not-set-up", "The App is not set up yet.", "Ask its admin to finish the setup."
        )
    return context


def _refusal(request: Request, error: Exception) -> Response:
    refused = explain_error(error)
    log.warning("request refused", path=request.url.path, code=refused.refusal.code)
    body = {"error": refused.refusal.model_dump()}
    return JSONResponse(body, refused.status, _headers(refused, error))


def explain_error(error: Exception) -> RefusedError:
    """Only the log gets the details of an outage: they can name the App's own machinery."""
    if isinstance(error, RefusedError):
        return error
    if isinstance(error, GitHubError):
        log.warning("GitHub failed", cause=str(error))
        return UnavailableError("github-unavailable", "The App cannot read from GitHub.")
    if is_outage(error):
        log.error("database failed", cause=str(error))
        return UnavailableError("database-unavailable", "The App's database does not answer.")
    log.error("request crashed", exc_info=error)
    return RefusedError(
        "internal-error",
        "The App failed on this request.",
        "Ask its admin to look in its log.",
        HTTPStatus.INTERNAL_SERVER_ERROR,
    )


def _headers(refused: RefusedError, error: Exception) -> Mapping[str, str]:
    if isinstance(refused, ThrottledError):
        return {"Retry-After": str(refused.retry_after)}
    if refused.status == HTTPStatus.SERVICE_UNAVAILABLE:
        seconds = error.retry_after if isinstance(error, RateLimitedError) else RETRY_SECONDS
        return {"Retry-After": f"{max(seconds, 1):.0f}"}
    return {"WWW-Authenticate": "Bearer"} if refused.status == HTTPStatus.UNAUTHORIZED else {}


async def unknown_route(request: Request) -> Response:
    refused = RefusedError(
        "route-unknown",
        "This App has no such route, or none for this method.",
        "Check the address. If the client is newer than the App, upgrade the App.",
        HTTPStatus.NOT_FOUND,
    )
    return _refusal(request, refused)
