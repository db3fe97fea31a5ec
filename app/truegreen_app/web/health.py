"""What an operator's probes and Prometheus read."""

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from truegreen_app.service import Service


async def healthz(_request: Request) -> Response:
    return PlainTextResponse("ok")


def readyz(request: Request) -> Response:
    service: Service = request.app.state.service
    cause = service.why_not_ready()
    return PlainTextResponse(cause, 503) if cause else PlainTextResponse("ready")


def metrics(request: Request) -> Response:
    service: Service = request.app.state.service
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
