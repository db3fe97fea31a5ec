"""The App, its installations and tokens, its webhook deliveries, and signed-in users."""

from starlette.responses import JSONResponse, Response

from truegreen_simulator.errors import ApiError, found
from truegreen_simulator.http import access
from truegreen_simulator.http.call import Call
from truegreen_simulator.http.routing import Routes, created
from truegreen_simulator.payloads import accounts as payloads
from truegreen_simulator.payloads.accounts import Json
from truegreen_simulator.state.apps import Installation
from truegreen_simulator.state.repository import Repository
from truegreen_simulator.state.tokens import HOUR, Caller
from truegreen_simulator.state.webhooks import Delivery

routes = Routes()
REDELIVERY_SECONDS = 3 * 24 * HOUR


def _installation(call: Call) -> Installation:
    return found(call.github.installations.get(call.params["id"]))


@routes.api("GET /app", "app")
def get_app(call: Call) -> Json:
    count = len(call.github.installations)
    return payloads.app(call.github, call.github.app.id) | {"installations_count": count}


@routes.api("GET /app/installations", "app")
def list_installations(call: Call) -> list[Json]:
    return call.page(list(call.github.installations.values()), payloads.installation)


@routes.repository("GET /installation", "app")
def get_repository_installation(call: Call) -> Json:
    return payloads.installation(found(call.repo.installation))


@routes.api("POST /app/installations/{id:int}/access_tokens", "app")
def create_token(call: Call) -> Response:
    github, installation, asked = call.github, _installation(call), call.json()
    if installation.suspended_at:
        raise ApiError(403, access.SUSPENDED)
    permissions = {"metadata": "read", **(asked.get("permissions") or installation.permissions)}
    needs = (f"{name}:{level}" for name, level in permissions.items() if name != "metadata")
    if not all(access.grants(installation.permissions, need) for need in needs):
        raise ApiError(422, "The permissions requested are not granted to this installation.")
    narrowed = _narrowed(installation, asked)
    caller = Caller("installation", github.app.login, installation, permissions, narrowed)
    return created(
        {
            "token": github.tokens.issue(f"ghs_{github.app.id}_", caller, HOUR),
            "expires_at": github.clock.stamp(HOUR),
            "permissions": permissions,
            "repository_selection": "selected",
        }
    )


def _narrowed(installation: Installation, asked: Json) -> frozenset[int] | None:
    wanted = [*asked.get("repositories", []), *asked.get("repository_ids", [])]
    ids = {key: repo.id for repo in installation.repositories for key in (repo.id, repo.name)}
    if not ids.keys() >= set(wanted):
        raise ApiError(422, "A repository does not exist or is not accessible to the installation.")
    return frozenset(ids[key] for key in wanted) or None


@routes.api("GET /installation/repositories", "installation")
def list_installed_repositories(call: Call) -> Json:
    installed = found(call.caller.installation).repositories
    reachable = [repo for repo in installed if access.granted(call.caller, repo) is not None]
    listing = call.counted_page("repositories", reachable, payloads.repository)
    return listing | {"repository_selection": "selected"}


@routes.api("GET /app/hook/config", "app")
def get_hook_config(call: Call) -> Json:
    app = call.github.app
    return {
        "url": app.webhook_url or "",
        "content_type": app.webhook_content_type,
        "secret": "********",
        "insecure_ssl": "0",
    }


@routes.api("PATCH /app/hook/config", "app")
def update_hook_config(call: Call) -> Json:
    for name, value in call.json().items():
        if name in ("url", "content_type", "secret"):
            setattr(call.github.app, f"webhook_{name}", value)
    return get_hook_config(call)


@routes.api("GET /app/hook/deliveries", "app")
def list_deliveries(call: Call) -> list[Json]:
    statuses = {"success": range(200, 400), "failure": range(400, 600)}
    wanted = statuses.get(call.query.get("status", ""), range(600))
    size, cursor = min(call.number("per_page", 30), 100), call.number("cursor", 2**63)
    newest_first = reversed(call.github.webhooks.deliveries)
    listed = [each for each in newest_first if each.id <= cursor and each.status in wanted]
    if len(listed) > size:
        call.reply_headers["link"] = call.link("next", cursor=listed[size].id)
    return [_delivery(each) for each in listed[:size]]


def _delivery(delivery: Delivery) -> Json:
    webhook = delivery.webhook
    failure = (
        f"Invalid HTTP Response: {delivery.status}" if delivery.status else "failed to connect"
    )
    return {
        "id": delivery.id,
        "guid": webhook.guid,
        "delivered_at": delivery.delivered_at,
        "redelivery": delivery.redelivery,
        "duration": round(delivery.seconds, 2),
        "status": "OK" if delivery.accepted else failure,
        "status_code": delivery.status,
        "event": webhook.event,
        "action": webhook.action,
        "installation_id": webhook.installation_id,
        "repository_id": webhook.repository_id,
    }


@routes.api("POST /app/hook/deliveries/{id:int}/attempts", "app")
def redeliver(call: Call) -> Response:
    webhooks = call.github.webhooks
    delivery = found(
        next((each for each in webhooks.deliveries if each.id == call.params["id"]), None)
    )
    if delivery.delivered_at < call.github.clock.stamp(-REDELIVERY_SECONDS):
        raise ApiError(422, "Only deliveries from the past 3 days can be redelivered")
    webhooks.redeliver(delivery.webhook)
    return JSONResponse({}, 202)


@routes.api("GET /user", "user")
def get_user(call: Call) -> Json:
    return payloads.profile(call.github, call.caller.login)


def _owned(call: Call, login: str, *, with_private: bool) -> list[Json]:
    def is_listed(repo: Repository) -> bool:
        may_see = with_private and repo.role(call.caller.login) != "none"
        return repo.owner.lower() == login.lower() and (may_see or not repo.private)

    listed = filter(is_listed, call.github.repositories.values())
    return call.page(list(listed), payloads.minimal_repository)


def _kind_of(call: Call) -> str:
    kinds = {login.lower(): each.type for login, each in call.github.accounts.items()}
    return found(kinds.get(call.params["login"].lower()))


@routes.api("GET /orgs/{login}/repos", "metadata")
def list_organisation_repositories(call: Call) -> list[Json]:
    found(_kind_of(call) == "Organization" or None)
    return _owned(call, call.params["login"], with_private=True)


@routes.api("GET /users/{login}/repos", "metadata")
def list_public_repositories(call: Call) -> list[Json]:
    _kind_of(call)
    return _owned(call, call.params["login"], with_private=False)


@routes.api("GET /user/repos", "user")
def list_own_repositories(call: Call) -> list[Json]:
    """As with `affiliation=owner`."""
    return _owned(call, call.caller.login, with_private=True)


def _granted_to_user(call: Call, installation: Installation) -> list[Repository]:
    """Being public is not enough to be listed: the user needs a grant of their own."""
    if call.caller.kind != "user":
        raise ApiError(403, "You must authenticate with an access token authorized to a GitHub App")
    login = call.caller.login
    return [
        repo for repo in installation.repositories if login in (repo.owner, *repo.collaborators)
    ]


@routes.api("GET /user/installations", "user")
def list_user_installations(call: Call) -> Json:
    shared = [each for each in call.github.installations.values() if _granted_to_user(call, each)]
    return call.counted_page("installations", shared, payloads.installation)


@routes.api("GET /user/installations/{id:int}/repositories", "user")
def list_user_repositories(call: Call) -> Json:
    def with_permissions(repo: Repository) -> Json:
        permissions = payloads.role_permissions(repo.role(call.caller.login))
        return payloads.repository(repo) | {"permissions": permissions}

    granted = found(_granted_to_user(call, _installation(call)) or None)
    return call.counted_page("repositories", granted, with_permissions)
