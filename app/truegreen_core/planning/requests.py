"""What reviewers have added to a gate."""

from collections.abc import Iterable

from truegreen_core.facts.decisions import Request
from truegreen_core.policy.policy import Policy


def open_requests(requests: Iterable[Request]) -> tuple[Request, ...]:
    """Each reviewer's last word on each target. Nobody withdraws another's request."""
    in_order = sorted(requests, key=lambda request: request.decided_at)
    latest = {
        (request.user.lower(), _folded(request.target)): request
        for request in in_order
        if request.by_writer or request.withdrawn
    }
    return tuple(request for request in latest.values() if not request.withdrawn)


def requested_check(policy: Policy, request: Request) -> str | None:
    """The check of that name, else the cheapest that proves that property."""
    if request.target in policy.checks:
        return request.target
    wanted = _folded(request.target)
    covering = [
        name
        for name, check in policy.checks.items()
        if wanted in map(_folded, check.proves) and not check.post_deploy
    ]
    return min(covering, key=lambda name: policy.checks[name].cost == "broad", default=None)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
