"""Checks the App's registration and one repository, and names the fix for each fault."""

from collections.abc import Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Literal

from truegreen_app.admin.setup.manifest import EVENTS, PERMISSIONS, WEBHOOK_PATH
from truegreen_app.admin.setup.registration import is_local
from truegreen_app.github.access import RequiredCheck
from truegreen_app.github.client import (
    App,
    Delivery,
    GitHubApp,
    Installation,
    RepositoryClient,
    WebhookConfig,
)
from truegreen_app.github.errors import ForbiddenError, NotFoundError
from truegreen_app.settings import Settings
from truegreen_core.model import Frozen
from truegreen_core.verdict.check_run import CHECK_NAME

_LEVELS = {"read": 1, "write": 2, "admin": 3}
# GitHub sends these to every App that may write checks, whether or not it lists them.
_IMPLIED_EVENTS = ("check_run", "check_suite")
# Only a policy that requires a commit status has a use for it.
_STATUS_EVENT = "status"


class Result(Frozen):
    topic: str
    status: Literal["ok", "warning", "fault"]
    found: str
    fix: str = ""


def ok(topic: str, found: str) -> Result:
    return Result(topic=topic, status="ok", found=found)


def warning(topic: str, found: str, fix: str) -> Result:
    return Result(topic=topic, status="warning", found=found, fix=fix)


def fault(topic: str, found: str, fix: str) -> Result:
    return Result(topic=topic, status="fault", found=found, fix=fix)


def check_permissions(app: App) -> Result:
    if lacking := _lacking_permissions(app.permissions):
        fix = "Grant that under Permissions & events in the App's settings."
        return fault("permissions", f"The App lacks {', '.join(lacking)}.", fix)
    return ok("permissions", "The App has every permission that it needs.")


def check_events(app: App) -> Result:
    fix = "Subscribe under Permissions & events in the App's settings."
    if lacking := _lacking_events(app.events):
        return fault("events", f"The App does not receive {', '.join(lacking)}.", fix)
    if _STATUS_EVENT not in app.events:
        found = "The App does not receive status, so it sees a required commit status late."
        return warning("events", found, fix)
    return ok("events", "The App receives every event that it needs.")


def check_webhook(github: GitHubApp, settings: Settings) -> Iterator[Result]:
    try:
        config = github.webhook_config()
    except NotFoundError:
        config = WebhookConfig()
    yield _check_address(config.url, settings)
    if not config.url:
        return
    if not config.secret:
        fix = "Enter the value of TRUEGREEN_WEBHOOK_SECRET as the App's webhook secret."
        yield fault("webhook", "GitHub signs no webhook, so the service refuses them all.", fix)
    if str(config.insecure_ssl) != "0":
        fix = "Enable SSL verification in the App's settings."
        yield warning("webhook", "GitHub does not verify the service's certificate.", fix)
    if delivery := github.latest_delivery():
        yield _check_delivery(delivery)


def _check_address(url: str, settings: Settings) -> Result:
    wanted = (settings.public_url or "the service's address + ") + WEBHOOK_PATH
    fix = f"Activate the webhook in the App's settings, with the URL {wanted}."
    if not url:
        return fault("webhook", "The App has no active webhook.", fix)
    if is_local(url) and not is_local(settings.github_url):
        fix = "Give the service a public address, and enter it in the App's settings."
        return fault("webhook", f"GitHub cannot reach {url}.", fix)
    if not url.endswith(WEBHOOK_PATH) or (settings.public_url and url != wanted):
        return fault("webhook", f"GitHub sends webhooks to {url}.", fix)
    if not settings.public_url:
        fix = f"Set it to {url.removesuffix(WEBHOOK_PATH)}, if that is this service."
        found = f"Webhooks go to {url}, and TRUEGREEN_PUBLIC_URL is not set."
        return warning("webhook", found, fix)
    return ok("webhook", f"GitHub sends webhooks to {url}.")


def _check_delivery(delivery: Delivery) -> Result:
    if HTTPStatus.OK <= delivery.status_code < HTTPStatus.MULTIPLE_CHOICES:
        return ok("deliveries", "The service accepted the latest webhook.")
    found = f"The latest webhook ({delivery.event}) failed: {delivery.status}."
    if delivery.status_code == HTTPStatus.UNAUTHORIZED:
        fix = "Give the App and the service the same webhook secret."
    else:
        fix = "Check that the service is running and that GitHub can reach it."
    fix += " Then redeliver it under Advanced in the App's settings."
    # GitHub pings a new App before the service can have its secret.
    return (warning if delivery.event == "ping" else fault)("deliveries", found, fix)


def not_installed(app: App, where: str) -> Result:
    fix = f"Install it at {app.html_url}/installations/new."
    return fault("installation", f"The App is not installed {where}.", fix)


def check_installation(installation: Installation, app: App) -> Result:
    name = f"The installation on {installation.login or installation.id}"
    page = installation.html_url or "the installation's settings"
    if installation.suspended_at:
        return fault("installation", f"{name} is suspended.", f"Unsuspend it at {page}.")
    # What the App itself lacks has been reported already.
    reported = _lacking_permissions(app.permissions) + _lacking_events(app.events)
    lacking = _lacking_permissions(installation.permissions) + _lacking_events(installation.events)
    if pending := [each for each in lacking if each not in reported]:
        fix = f"An owner must accept the App's request at {page}."
        return fault("installation", f"{name} has not accepted {', '.join(pending)}.", fix)
    return ok("installation", f"{name} is active.")


def check_enforcement(client: RepositoryClient, branch: str, app_id: int) -> Result:
    required: list[RequiredCheck] = []
    unreadable, refusal = [], None
    for source, read in (
        ("rulesets", client.access.checks_required_by_rulesets),
        ("branch protection", client.access.checks_required_by_protection),
    ):
        try:
            required += [check for check in read(branch) if check.name == CHECK_NAME]
        except (ForbiddenError, NotFoundError) as error:
            unreadable.append(source)
            refusal = refusal or (error if isinstance(error, ForbiddenError) else None)
    pin = f"In that rule, choose this App (id {app_id}) as the check's source."
    # Every rule must be met, so one that names another App can never be.
    if other := next((each for each in required if each.app_id not in (None, app_id)), None):
        found = f"On {branch}, {other.source} requires {CHECK_NAME} from App {other.app_id}."
        return fault("enforcement", found, pin)
    if pinned := next((each for each in required if each.app_id == app_id), None):
        found = f"On {branch}, {pinned.source} requires {CHECK_NAME} from this App."
        return ok("enforcement", found)
    if required:
        found = f"On {branch}, {required[0].source} accepts {CHECK_NAME} from any writer."
        return fault("enforcement", found, pin)
    if refusal:  # as for a private repository on GitHub Free, which can have no rules at all
        fix = (
            "Do as GitHub's message says, and run this again. On GitHub Free, only a public"
            " repository can require a check: elsewhere it reports, and blocks no merge."
        )
        return fault("enforcement", f"The rules of {branch} cannot be read. {refusal}", fix)
    found = f"No rule on {branch} requires {CHECK_NAME}, so it blocks no merge."
    found += f" (The App cannot read the {' or the '.join(unreadable)}.)" if unreadable else ""
    fix = "Download the ruleset from the service's /setup page, and import it in the repository's"
    return fault("enforcement", found, f"{fix} Settings > Rules > Rulesets.")


def _lacking_permissions(granted: Mapping[str, str]) -> list[str]:
    return [
        f"{needed.label} ({needed.level})"
        for needed in PERMISSIONS
        if not needed.is_optional
        and _LEVELS.get(granted.get(needed.key, ""), 0) < _LEVELS[needed.level]
    ]


def _lacking_events(subscribed: Sequence[str]) -> list[str]:
    no_fault = (*subscribed, *_IMPLIED_EVENTS, _STATUS_EVENT)
    return [event for event in EVENTS if event not in no_fault]
