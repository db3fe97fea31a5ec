"""Every route of the API. The OpenAPI description is made from this table."""

from http import HTTPMethod
from typing import Any

from starlette.routing import Route

from truegreen_app.web.api import (
    bundles,
    flaky_tests,
    fleet,
    gates,
    history,
    liveness,
    organisation_policy,
    parent_policy,
    reuse,
    sync,
    users,
)
from truegreen_app.web.api.frame import Handler, api_route, unknown_route
from truegreen_app.web.api.ledger import LedgerQuery, show_ledger
from truegreen_app.web.api.openapi import OPENAPI_ROUTE, describe_api
from truegreen_app.web.api.receipts import receive_receipts
from truegreen_core.exchange import bundle
from truegreen_core.exchange.gates import JOB_VERDICT_ROUTE, VERDICT_ROUTE, VerdictQuery
from truegreen_core.exchange.identity import REPOSITORY_ROUTE, SIGN_IN_ROUTE, USER_ROUTE
from truegreen_core.exchange.ledger import LEDGER_ROUTE
from truegreen_core.exchange.liveness import MAX_REPORT_BYTES, RUNNING_ROUTE, Report
from truegreen_core.exchange.organisation import ORGANISATION_POLICY_ROUTE
from truegreen_core.exchange.reuse import REUSE_ROUTE, Question
from truegreen_core.exchange.submission import MAX_SUBMISSION_BYTES, RECEIPTS_ROUTE, Submission
from truegreen_core.exchange.sync import ENTRIES_ROUTE, LEASE_ROUTE, MAX_BATCH_BYTES, Batch


def _in_repository(method: str, path: str, handler: Handler, **options: Any) -> Route:
    return api_route(method, REPOSITORY_ROUTE + path, handler, **options)


API_ROUTES = [
    api_route(
        "POST",
        RECEIPTS_ROUTE,
        receive_receipts,
        body=Submission,
        max_body_bytes=MAX_SUBMISSION_BYTES,
    ),
    api_route("POST", REUSE_ROUTE, reuse.advise_job, body=Question),
    _in_repository("GET", bundle.BUNDLE_ROUTE, bundles.show_bundle, query=bundle.BundleQuery),
    _in_repository(
        "POST", bundle.REQUESTS_ROUTE, bundles.receive_request, body=bundle.RequestChange
    ),
    _in_repository(
        "GET",
        bundle.PARENT_POLICY_ROUTE,
        parent_policy.show_parent_policy,
        query=bundle.ParentQuery,
    ),
    _in_repository("GET", ORGANISATION_POLICY_ROUTE, organisation_policy.show_organisation_policy),
    api_route("GET", JOB_VERDICT_ROUTE, gates.tell_job, query=VerdictQuery),
    _in_repository("GET", VERDICT_ROUTE, gates.tell_user, query=VerdictQuery),
    api_route("GET", SIGN_IN_ROUTE, users.offer_sign_in),
    api_route("GET", USER_ROUTE, users.show_user),
    api_route("GET", REPOSITORY_ROUTE, users.show_membership),
    _in_repository("POST", LEASE_ROUTE, sync.grant_lease),
    _in_repository(
        "POST", ENTRIES_ROUTE, sync.receive_entries, body=Batch, max_body_bytes=MAX_BATCH_BYTES
    ),
    _in_repository("GET", RUNNING_ROUTE, liveness.list_running),
    _in_repository(
        "PUT",
        RUNNING_ROUTE + "/{process}",
        liveness.receive_report,
        body=Report,
        max_body_bytes=MAX_REPORT_BYTES,
    ),
    _in_repository("GET", LEDGER_ROUTE, show_ledger, query=LedgerQuery),
    api_route("GET", OPENAPI_ROUTE, describe_api),
    api_route("GET", "/api/v1/repos", history.list_repositories),
    api_route("GET", "/api/v1/fleet", fleet.show_fleet),
    _in_repository("GET", "/pulls", history.list_open_pulls),
    _in_repository("GET", "/commits/{sha}/verdict", history.show_latest_verdict),
    _in_repository("GET", "/verdicts/{sequence}", history.show_recorded_verdict),
    _in_repository("GET", "/evidence/{receipt}", history.show_evidence),
    _in_repository("GET", "/history", history.search_history, query=history.HistoryQuery),
    _in_repository("GET", "/chain", history.show_chain),
    _in_repository("GET", "/figures", history.show_figures, query=history.FiguresQuery),
    _in_repository(
        "GET", "/flaky-tests", flaky_tests.list_flaky_tests, query=flaky_tests.FlakyQuery
    ),
    Route("/api/{rest:path}", unknown_route, methods=list(HTTPMethod)),  # stays last
]
