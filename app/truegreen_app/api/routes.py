"""Every route of the API."""

from http import HTTPMethod

from starlette.routing import Route

from truegreen_app.api import liveness, sync, users
from truegreen_app.api.frame import api_route, unknown_route
from truegreen_app.api.receipts import receive_receipts
from truegreen_core.exchange.identity import REPOSITORY_ROUTE, SIGN_IN_ROUTE, USER_ROUTE
from truegreen_core.exchange.liveness import MAX_REPORT_BYTES, RUNNING_ROUTE
from truegreen_core.exchange.submission import MAX_SUBMISSION_BYTES, RECEIPTS_ROUTE
from truegreen_core.exchange.sync import ENTRIES_ROUTE, LEASE_ROUTE, MAX_BATCH_BYTES

API_ROUTES = [
    api_route("POST", RECEIPTS_ROUTE, receive_receipts, max_body_bytes=MAX_SUBMISSION_BYTES),
    api_route("GET", SIGN_IN_ROUTE, users.offer_sign_in),
    api_route("GET", USER_ROUTE, users.show_user),
    api_route("GET", REPOSITORY_ROUTE, users.show_membership),
    api_route("POST", REPOSITORY_ROUTE + LEASE_ROUTE, sync.grant_lease),
    api_route(
        "POST",
        REPOSITORY_ROUTE + ENTRIES_ROUTE,
        sync.receive_entries,
        max_body_bytes=MAX_BATCH_BYTES,
    ),
    api_route("GET", REPOSITORY_ROUTE + RUNNING_ROUTE, liveness.list_running),
    api_route(
        "PUT",
        REPOSITORY_ROUTE + RUNNING_ROUTE + "/{process}",
        liveness.receive_report,
        max_body_bytes=MAX_REPORT_BYTES,
    ),
    Route("/api/{rest:path}", unknown_route, methods=list(HTTPMethod)),  # stays last
]
