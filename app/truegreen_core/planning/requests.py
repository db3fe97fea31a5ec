"""What reviewers have added to a gate."""

from collections.abc import Iterable

from truegreen_core.facts.decisions import Request
from truegreen_core.policy.policy import Policy


def open_requests(requests: Iterable[Request]) -> tuple[Request, ...]:
    return tuple(request for request in last_words(requests) if not request.withdrawn)


def last_words(requests: Iterable[Request]) -> tuple[Request, ...]:
    """Each reviewer's latest request for each target. Nobody withdraws another's request."""
    in_order = sorted(requests, key=lambda request: request.decided_at)
    latest = {
        request_key(request): request
        for request in in_order
        if request.by_writer or request.withdrawn
    }
    return tuple(latest.values())


def request_key(request: Request) -> tuple[str, str]:
    """A later request with the same key replaces an earlier one."""
    return request.user.lower(), _folded(request.target)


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
