"""Signing in through GitHub, and out again."""

from http import HTTPStatus
from urllib.parse import urlencode

from starlette.responses import Response

from truegreen_app.refusals import RefusedError, UnavailableError
from truegreen_app.settings import Credentials
from truegreen_app.web.api.frame import Call
from truegreen_app.web.auth.sessions import (
    LIFETIME,
    begin_session,
    end_session,
    find_session,
    session_cookie,
)
from truegreen_app.web.auth.web_flow import (
    ATTEMPT_LIFETIME,
    Attempt,
    WebFlow,
    attempt_cookie,
    local_path,
)
from truegreen_app.web.pages.frame import SIGN_IN_PATH
from truegreen_app.web.pages.rendering import render, root_of, see_other
from truegreen_core.verdict.findings import quote

START_PATH = "/auth/start"


def show_sign_in(call: Call) -> Response:
    return _sign_in_page(call, _return_path(call))


def start_sign_in(call: Call) -> Response:
    attempt = Attempt(_return_path(call))
    response = see_other(_flow(call).authorize_url(attempt))
    cookie = attempt_cookie(call.context.settings, attempt.state)
    cookie.write(response, attempt.to_remember, ATTEMPT_LIFETIME)
    return response


def finish_sign_in(call: Call) -> Response:
    context, query = call.context, call.request.query_params
    cookie = attempt_cookie(context.settings, query.get("state", ""))
    attempt = Attempt.resume(query.get("state", ""), cookie.read(call.request))
    if attempt is None:
        cause = "This sign-in was not started in this browser, or took over ten minutes."
        return _sign_in_page(call, "/", _failed(cause))
    try:
        if not query.get("code"):
            raise _failed(f"GitHub did not sign you in: {quote(query.get('error', 'no code'))}.")
        token = _flow(call).redeem(attempt, query["code"])
    except RefusedError as refused:
        return _sign_in_page(call, attempt.return_path, refused)
    if earlier := find_session(context, call.request):
        end_session(context, earlier)
    response = see_other(root_of(context.settings) + attempt.return_path)
    session_cookie(context).write(response, begin_session(context, token).secret, LIFETIME)
    cookie.remove(response)
    return response


def sign_out(call: Call) -> Response:
    """It takes no CSRF token, since a tab from an earlier session has another."""
    context = call.context
    # Browsers leave the cookie out of another site's POST, but send it with a sibling host's.
    if call.request.headers.get("sec-fetch-site") in ("same-site", "cross-site"):
        cause, remedy = "Another site sent this form.", "Sign out on one of Truegreen's pages."
        raise RefusedError("form-foreign", cause, remedy, HTTPStatus.FORBIDDEN)
    response = see_other(root_of(context.settings) + SIGN_IN_PATH)
    if session := find_session(context, call.request):
        end_session(context, session)
        session_cookie(context).remove(response)
    return response


def _sign_in_page(call: Call, return_path: str, refused: RefusedError | None = None) -> Response:
    settings, query = call.context.settings, urlencode({"next": return_path})
    return render(
        settings,
        "sign_in",
        refused.status if refused else HTTPStatus.OK,
        # By the public address, since the attempt's cookie must be set where GitHub returns to.
        start_url=f"{settings.public_url}{START_PATH}?{query}",
        refusal=refused and refused.refusal,
    )


def _return_path(call: Call) -> str:
    return local_path(call.request.query_params.get("next", "/"))


def _flow(call: Call) -> WebFlow:
    settings = call.context.settings
    credentials: Credentials = call.request.app.state.service.credentials
    if not (credentials.client_id and credentials.client_secret.get_secret_value()):
        raise UnavailableError(
            "sign-in-not-set-up",
            "Nobody can sign in, because the App has no client id or no client secret.",
            "Its admin sets `TRUEGREEN_CLIENT_ID` and `TRUEGREEN_CLIENT_SECRET`.",
        )
    address = settings.public_url or str(call.request.base_url).rstrip("/")
    return WebFlow(settings, credentials, address)


def _failed(cause: str) -> RefusedError:
    return RefusedError("sign-in-failed", cause, "Sign in again.", HTTPStatus.BAD_REQUEST)
