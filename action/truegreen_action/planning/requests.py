"""A reviewer's added requirement, made on the pull request if the App has one."""

import re
from datetime import UTC, datetime

from truegreen_action.git.repository import Repository
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.remote import forward_request
from truegreen_action.planning.sources import submit_request
from truegreen_core.errors import TruegreenError
from truegreen_core.facts.decisions import Request
from truegreen_core.planning.requests import open_requests, request_key
from truegreen_core.receipts.bounds import MAX_NAME, MAX_NOTE, fit
from truegreen_core.verdict.findings import quote


def add_request(planner: Planner, target: str, reason: str) -> Request:
    if not reason.strip():
        raise TruegreenError("A request needs `--reason`: say what risk you see.")
    check = planner.policy.checks.get(target.strip())
    if check and check.post_deploy:
        raise TruegreenError(
            f"{quote(target)} runs only after a deployment, so a review cannot require it."
        )
    return _submit(planner, _request(planner, target, reason, _login(planner)))


def withdraw_request(planner: Planner, target: str, reason: str) -> Request:
    standing = open_requests(planner.available.requests)
    # One made before there was a pull request stands under the git identity.
    withdrawals = [
        _request(planner, target, reason, login).model_copy(update={"withdrawn": True})
        for login in dict.fromkeys([None, _login(planner)])
    ]
    own = [each for each in withdrawals if request_key(each) in map(request_key, standing)]
    if not own:
        listed = ", ".join(f"{quote(each.target)} by {quote(each.user)}" for each in standing)
        raise TruegreenError(
            f"{quote(withdrawals[-1].user)} has no open request for {quote(target)}, and only its "
            f"author can withdraw one. Open requests: {listed or 'none'}."
        )
    return [_submit(planner, each) for each in own][-1]


def pulls_reached(planner: Planner) -> list[int]:
    """The pull requests whose gate a request made here reaches."""
    available = planner.available
    if available.app_fault:
        raise TruegreenError(
            f"The request cannot reach the App, so nothing was changed. {available.app_fault} "
            "`--offline` records it in this clone alone."
        )
    return [pull.number for pull in available.bundle.pulls] if available.bundle else []


def _login(planner: Planner) -> str | None:
    bundle = planner.available.bundle
    return bundle.user if pulls_reached(planner) and bundle else None


def _submit(planner: Planner, request: Request) -> Request:
    """The ledger's copy is only history on the App, so syncing it requires nothing twice."""
    connection = planner.app.connection(planner.repository)
    if connection and request.user == _login(planner):
        for number in pulls_reached(planner):
            request = forward_request(connection, number, request)
    submit_request(planner.repository, planner.change, request)
    return request


def _request(planner: Planner, target: str, reason: str, login: str | None) -> Request:
    if not target.strip():
        raise TruegreenError("Name a check, or a property for some check to prove.")
    if planner.snapshot.commit is None:
        raise TruegreenError("This branch has no commit to review yet. Commit first.")
    return Request(
        user=login or _identity(planner.repository),
        permission="write",  # whoever can write this clone's ledger
        head_sha=planner.snapshot.commit,
        decided_at=datetime.now(UTC),
        target=fit(target.strip(), MAX_NAME),
        reason=fit(reason.strip(), MAX_NOTE),
    )


def _identity(repository: Repository) -> str:
    found = re.search(r"<(.+)>", repository.ask("var", "GIT_AUTHOR_IDENT") or "")
    if found is None:
        raise TruegreenError("Git does not know who you are. Set `user.name` and `user.email`.")
    return fit(found[1], MAX_NAME)
