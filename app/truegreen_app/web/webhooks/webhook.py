"""`POST /webhook`: verify, store, and only then answer."""

import hmac
import re
from urllib.parse import parse_qs

import structlog
from pydantic import ValidationError
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from truegreen_app.service.service import Service
from truegreen_app.service.webhooks.deliveries import Delivery, read_delivery
from truegreen_app.service.webhooks.events import Arrival
from truegreen_app.web.webhooks.intake import Intake

log = structlog.get_logger()

MAX_BODY_BYTES = 25 * 2**20  # GitHub sends nothing larger
_HEADER_WORD = re.compile(r"[!-~]{1,100}")
_FORM = "application/x-www-form-urlencoded"


async def receive_webhook(request: Request) -> Response:
    service: Service = request.app.state.service
    try:
        await _store(request.app.state.intake, await _verified_delivery(request, service))
        status, text = 202, "Stored."
    except HTTPException as refusal:
        status, text = refusal.status_code, refusal.detail
        guid = request.headers.get("x-github-delivery", "")[:100]
        log.warning("webhook refused", delivery=guid, status=status, cause=text)
    service.metrics.webhooks.labels(status).inc()
    return PlainTextResponse(text, status)


async def _verified_delivery(request: Request, service: Service) -> Delivery:
    credentials = service.credentials
    if credentials is None:
        raise HTTPException(503, "The App is not set up yet. Open the link that `serve` printed.")
    try:
        body = await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    signature = request.headers.get("x-hub-signature-256", "")
    if not any(_is_signed(body, signature, key) for key in credentials.webhook_keys):
        raise HTTPException(401, "X-Hub-Signature-256 is missing, or made with another secret.")
    event = _header(request, "X-GitHub-Event")
    arrival = Arrival(_header(request, "X-GitHub-Delivery"), service.clock(), credentials.app_id)
    try:
        return read_delivery(event, _json_of(request, body), arrival)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "body"
        raise HTTPException(
            400, f"Cannot read this {event} event: {place}: {fault['msg']}"
        ) from None


def _is_signed(body: bytes, signature: str, key: bytes) -> bool:
    expected = "sha256=" + hmac.digest(key, body, "sha256").hex()
    return hmac.compare_digest(signature.encode(), expected.encode())


def _header(request: Request, name: str) -> str:
    value = request.headers.get(name, "")
    if not _HEADER_WORD.fullmatch(value):
        raise HTTPException(400, f"The header {name} is missing or malformed.")
    return value


def _json_of(request: Request, body: bytes) -> bytes | str:
    if not request.headers.get("content-type", "").lower().startswith(_FORM):
        return body
    fields = parse_qs(body.decode(errors="replace"))
    if "payload" not in fields:
        raise HTTPException(400, "The form has no field named payload.")
    return fields["payload"][0]


async def _store(intake: Intake, delivery: Delivery) -> None:
    try:
        await intake.store(delivery)
    except (exc.DataError, OverflowError):
        raise HTTPException(400, "The event holds a number that is out of range.") from None
    except exc.SQLAlchemyError as error:
        log.error("database failed", delivery=delivery.arrival.guid, cause=str(error))
        raise HTTPException(503, "The database failed, so nothing was stored.") from None
    log.debug("webhook stored", delivery=delivery.arrival.guid, webhook=delivery.event)
