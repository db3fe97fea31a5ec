"""A reviewer's added requirement, made under the git identity."""

import re
from datetime import UTC, datetime

from truegreen_action.git.repository import Repository
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.sources import submit_request
from truegreen_core.errors import TruegreenError
from truegreen_core.facts.decisions import Request
from truegreen_core.planning.requests import open_requests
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
    request = _request(planner, target, reason)
    submit_request(planner.repository, planner.change, request)
    return request


def withdraw_request(planner: Planner, target: str, reason: str) -> Request:
    withdrawal = _request(planner, target, reason).model_copy(update={"withdrawn": True})
    standing = open_requests(planner.known.requests)
    if len(open_requests([*standing, withdrawal])) == len(standing):
        listed = ", ".join(f"{quote(each.target)} by {quote(each.user)}" for each in standing)
        raise TruegreenError(
            f"{quote(withdrawal.user)} has no open request for {quote(target)}, and only its "
            f"author can withdraw one. Open requests: {listed or 'none'}."
        )
    submit_request(planner.repository, planner.change, withdrawal)
    return withdrawal


def _request(planner: Planner, target: str, reason: str) -> Request:
    if not target.strip():
        raise TruegreenError("Name a check, or a property for some check to prove.")
    if planner.snapshot.commit is None:
        raise TruegreenError("This branch has no commit to review yet. Commit first.")
    return Request(
        user=_identity(planner.repository),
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
