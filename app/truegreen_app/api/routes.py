"""Every route of the API."""

from http import HTTPMethod

from starlette.routing import Route

from truegreen_app.api.frame import api_route, unknown_route
from truegreen_app.api.receipts import receive_receipts
from truegreen_core.exchange.submission import MAX_SUBMISSION_BYTES, RECEIPTS_ROUTE

API_ROUTES = [
    api_route("POST", RECEIPTS_ROUTE, receive_receipts, max_body_bytes=MAX_SUBMISSION_BYTES),
    Route("/api/{rest:path}", unknown_route, methods=list(HTTPMethod)),  # stays last
]
