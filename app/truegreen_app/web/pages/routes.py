"""Every page. Addresses use a repository's numeric id, so they survive a rename."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from truegreen_app.web.auth.web_flow import CALLBACK_PATH
from truegreen_app.web.pages import (
    actions,
    entry,
    gate,
    history,
    overview,
    plans,
    repositories,
    sign_in,
)
from truegreen_app.web.pages.assets import serve_asset
from truegreen_app.web.pages.commits import show_commit
from truegreen_app.web.pages.evidence import show_evidence
from truegreen_app.web.pages.explanation import show_explanation
from truegreen_app.web.pages.frame import SIGN_IN_PATH, open_route, page_route
from truegreen_app.web.pages.manual import manual_html
from truegreen_app.web.pages.public_gate import show_public_gate
from truegreen_app.web.pages.rendering import render
from truegreen_app.web.pages.request_form import FIELDS

_REPOSITORY = "/repos/{repository}"
_COMMIT = _REPOSITORY + "/commits/{sha}"
_VERDICT = _REPOSITORY + "/verdicts/{sequence}"


def _show_manual(request: Request) -> Response:
    return render(request.app.state.service.settings, "manual", manual=manual_html())


PAGE_ROUTES = [
    Route("/static/{name}", serve_asset),
    Route("/findings", _show_manual),
    open_route(SIGN_IN_PATH, sign_in.show_sign_in),
    open_route(sign_in.START_PATH, sign_in.start_sign_in),
    open_route(CALLBACK_PATH, sign_in.finish_sign_in),
    open_route("/auth/sign-out", sign_in.sign_out, "POST"),
    page_route("/", repositories.show_repositories),
    page_route(_REPOSITORY, overview.show_overview),
    page_route(_REPOSITORY + "/plans", plans.show_plans),
    page_route(_REPOSITORY + "/trends", overview.show_trends),
    page_route(_REPOSITORY + "/history", history.show_history),
    page_route(_REPOSITORY + "/history/{sequence}", entry.show_entry),
    page_route(_REPOSITORY + "/evidence/{receipt}", show_evidence),
    page_route(_REPOSITORY + "/releases/{sha}", entry.show_release),
    page_route(_COMMIT, show_commit, public_view=show_public_gate),
    page_route(_COMMIT + "/run", actions.run_check, "POST"),
    page_route(
        _COMMIT + "/require", actions.require, "POST", kept=FIELDS, stale_view=actions.require_again
    ),
    page_route(_COMMIT + "/withdraw", actions.withdraw, "POST"),
    page_route(_VERDICT, gate.show_verdict),
    page_route(_VERDICT + "/findings/{place}", show_explanation),
]
