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
from truegreen_app.web.pages.frame import SIGN_IN_PATH, Visit
from truegreen_app.web.pages.rendering import render, root_of, see_other
from truegreen_core.verdict.findings import quote

START_PATH = "/auth/start"


def show_sign_in(call: Call) -> Response:
    settings, query = call.context.settings, urlencode({"next": _return_path(call)})
    # By the public address, since the attempt's cookie must be set where GitHub returns to.
    return render(settings, "sign_in", start_url=f"{settings.public_url}{START_PATH}?{query}")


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
        raise _failed("This sign-in was not started in this browser, or took over ten minutes.")
    if not query.get("code"):
        raise _failed(f"GitHub did not sign you in: {quote(query.get('error', 'no code'))}.")
    token = _flow(call).redeem(attempt, query["code"])
    if earlier := find_session(context, call.request):
        end_session(context, earlier)
    response = see_other(root_of(context.settings) + attempt.return_path)
    session_cookie(context).write(response, begin_session(context, token).secret, LIFETIME)
    cookie.remove(response)
    return response


def sign_out(visit: Visit) -> Response:
    end_session(visit.context, visit.session)
    response = see_other(root_of(visit.context.settings) + SIGN_IN_PATH)
    session_cookie(visit.context).remove(response)
    return response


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
    remedy = "Go to your repositories to sign in again."
    return RefusedError("sign-in-failed", cause, remedy, HTTPStatus.BAD_REQUEST)
