"""The flows that pass through a browser: registering from a manifest, and signing in."""

import base64
import hashlib
import json
import secrets
from html import escape
from urllib.parse import urlencode

from starlette.datastructures import URL
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from truegreen_simulator.errors import ApiError, ScenarioError, found
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes, created
from truegreen_simulator.payloads import accounts
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.grants import DEVICE_CODE_SECONDS, REFRESH_TOKEN_SECONDS, Device
from truegreen_simulator.state.tokens import HOUR

routes = Routes()
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


def _send_back(url: str, code: str, state: str | None) -> Response:
    query = {"code": code, "state": state} if state else {"code": code}
    return RedirectResponse(URL(url).include_query_params(**query), 302)


@routes.web("POST /settings/apps/new")
@routes.web("POST /organizations/{organization}/settings/apps/new")
def register(call: Call) -> Response:
    form = call.form()
    try:
        manifest = json.loads(form["manifest"])
        _, _, back = manifest["url"], manifest["hook_attributes"]["url"], manifest["redirect_url"]
    except (KeyError, TypeError, ValueError) as error:
        raise ApiError(422, f"Invalid GitHub App configuration: {error!r}") from None
    code = call.github.grants.manifests.issue((call.params.get("organization", "admin"), manifest))
    return _send_back(back, code, form.get("state"))


@routes.api("POST /app-manifests/{code}/conversions", "anyone")
def convert(call: Call) -> Response:
    """The simulator's one App takes on the manifest's settings."""
    app = call.github.app
    app.owner, manifest = found(call.github.grants.manifests.redeem(call.params["code"]))
    app.name = manifest.get("name", app.name)
    app.slug = "-".join(app.name.lower().split())
    app.permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
    app.events = manifest.get("default_events", [])
    app.callback_urls = manifest.get("callback_urls", [])
    app.device_flow = False  # no field of a manifest turns it on
    hook = manifest["hook_attributes"]
    app.webhook_url = hook["url"] if hook.get("active", True) else None
    ping = {"zen": "Keep it logically awesome.", "hook_id": 1}
    call.github.webhooks.emit("ping", ping)
    credentials = {
        "pem": app.private_key,
        "client_secret": app.client_secret,
        "webhook_secret": app.webhook_secret,
    }
    return created(accounts.app(call.github, app.id) | credentials)


def _user_picker(call: Call, extra_field: str = "") -> Response:
    github = call.github
    logins = {login for repo in github.repositories.values() for login in repo.collaborators}
    logins |= {account.login for account in github.accounts.values() if account.type == "User"}
    buttons = "".join(
        f'<p><button name="login" value="{escape(login)}">{escape(login)}</button></p>'
        for login in sorted(logins - {"github", "web-flow"})
    )
    return HTMLResponse(
        '<!doctype html><html lang="en"><title>Simulated GitHub</title>'
        f"<h1>Sign in to {escape(github.app.name)} as</h1>"
        f'<form method="post">{extra_field}{buttons}</form>'
    )


def _callback(call: Call) -> str:
    app = call.github.app
    if call.query.get("client_id") != app.client_id:
        raise ApiError(404, "Not Found")
    callback = call.query.get("redirect_uri") or next(iter(app.callback_urls), "")
    if callback not in app.callback_urls:
        raise ApiError(400, f"The redirect_uri {callback!r} is not among the App's callback_urls")
    return callback


@routes.web("GET /login/oauth/authorize")
def show_sign_in(call: Call) -> Response:
    _callback(call)
    return _user_picker(call)


@routes.web("POST /login/oauth/authorize")
def sign_in(call: Call) -> Response:
    callback, form = _callback(call), call.form()
    login, members = found(form.get("login")), call.github.app.members
    if members is not None and login not in members:
        raise ApiError(404, "Not Found")
    code = call.github.grants.sign_ins.issue(form | {"redirect_uri": callback})
    return _send_back(callback, code, form.get("state"))


def _answer(call: Call, fields: Json) -> Response:
    """Errors too come with status 200, and JSON only to those who ask for it."""
    if "json" in call.headers.get("accept", ""):
        return JSONResponse(fields)
    return Response(urlencode(fields), media_type="application/x-www-form-urlencoded")


@routes.web("POST /login/device/code")
def start_device_flow(call: Call) -> Response:
    github = call.github
    if call.form().get("client_id") != github.app.client_id:
        return _answer(call, {"error": "incorrect_client_credentials"})
    if not github.app.device_flow:
        return _answer(call, {"error": "device_flow_disabled"})
    device = Device(secrets.token_bytes(4).hex("-", 2).upper(), github.grants.device_interval)
    fields = {
        "device_code": github.grants.devices.issue(device),
        "user_code": device.user_code,
        "verification_uri": f"{github.url}/login/device",
        "expires_in": DEVICE_CODE_SECONDS,
        "interval": device.interval,
    }
    return _answer(call, fields)


@routes.web("GET /login/device")
def show_device_page(call: Call) -> Response:
    return _user_picker(call, '<label>Code <input name="user_code" required></label>')


@routes.web("POST /login/device")
def enter_device_code(call: Call) -> Response:
    form = call.form()
    try:
        call.github.grants.approve_device(found(form.get("login")), form.get("user_code", ""))
    except ScenarioError as error:
        raise ApiError(404, str(error)) from None
    return HTMLResponse(
        "<!doctype html><title>Simulated GitHub</title><p>Your device is connected."
    )


@routes.web("POST /login/oauth/access_token")
def exchange(call: Call) -> Response:
    form, app = call.form(), call.github.app
    grant = form.get("grant_type", "authorization_code")
    renewed = call.github.grants.refresh_tokens.peek(form.get("refresh_token", ""))
    # GitHub waives the secret for a device's token. An unknown one is refused for being unknown.
    is_waived = grant == "refresh_token" and (renewed is None or renewed[1])
    secret_fits = (
        grant == DEVICE_GRANT or is_waived or form.get("client_secret") == app.client_secret
    )
    if form.get("client_id") != app.client_id or not secret_fits:
        return _answer(call, {"error": "incorrect_client_credentials"})
    flows = {"authorization_code": _redeem_code, DEVICE_GRANT: _poll, "refresh_token": _refresh}
    if grant not in flows:
        return _answer(call, {"error": "unsupported_grant_type"})
    return _answer(call, flows[grant](call, form))


def _tokens(call: Call, login: str, is_device: bool = False) -> Json:
    return {
        "access_token": call.github.user_token(login),
        "expires_in": 8 * HOUR,
        "refresh_token": call.github.grants.refresh_tokens.issue((login, is_device)),
        "refresh_token_expires_in": REFRESH_TOKEN_SECONDS,
        "scope": "",
        "token_type": "bearer",
    }


def _redeem_code(call: Call, form: Json) -> Json:
    asked = call.github.grants.sign_ins.redeem(form.get("code", ""))
    digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
    challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
    if asked is None or asked.get("code_challenge", challenge) != challenge:
        return {"error": "bad_verification_code"}
    if form.get("redirect_uri", asked["redirect_uri"]) != asked["redirect_uri"]:
        return {"error": "redirect_uri_mismatch"}
    return _tokens(call, asked["login"])


def _refresh(call: Call, form: Json) -> Json:
    renewed = call.github.grants.refresh_tokens.redeem(form.get("refresh_token", ""))
    return _tokens(call, *renewed) if renewed else {"error": "bad_refresh_token"}


def _poll(call: Call, form: Json) -> Json:
    devices, code, now = (
        call.github.grants.devices,
        form.get("device_code", ""),
        call.github.clock.now(),
    )
    device = devices.peek(code)
    if device is None:
        return {"error": "expired_token" if code in devices.issued else "incorrect_device_code"}
    previous, device.polled_at = device.polled_at, now
    if previous and (now - previous).total_seconds() < device.interval:
        device.interval += 5
        return {"error": "slow_down", "interval": device.interval}
    if device.denied:
        return {"error": "access_denied"}
    if device.login is None:
        return {"error": "authorization_pending"}
    devices.redeem(code)
    return _tokens(call, device.login, is_device=True)
