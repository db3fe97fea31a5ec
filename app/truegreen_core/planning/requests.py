"""What reviewers have added to a gate."""

from collections.abc import Iterable

from truegreen_core.facts.decisions import Request
from truegreen_core.policy.policy import Policy


def open_requests(requests: Iterable[Request]) -> tuple[Request, ...]:
    return tuple(request for request in last_words(requests) if not request.withdrawn)


def last_words(requests: Iterable[Request]) -> tuple[Request, ...]:
    """Each reviewer's latest request for each target. Only an admin withdraws another's."""
    latest: dict[tuple[str, str], Request] = {}
    for request in sorted(requests, key=lambda request: request.decided_at):
        if request.of_everyone and request.by_admin:
            ended = {"withdrawn": True, "decided_at": request.decided_at}
            same = [key for key in latest if key[1] == folded(request.target)]
            latest |= {key: latest[key].model_copy(update=ended) for key in same}
        elif request.by_writer or request.withdrawn:
            latest[request_key(request)] = request
    return tuple(latest.values())


def request_key(request: Request) -> tuple[str, str]:
    """A later request with the same key replaces an earlier one."""
    return request.user.lower(), folded(request.target)


def requested_check(policy: Policy, request: Request) -> str | None:
    """The check of that name in any case, else the cheapest that proves that property."""
    if request.target in policy.checks:
        return request.target
    wanted = folded(request.target)
    if named := next((name for name in policy.checks if folded(name) == wanted), None):
        return named
    covering = [
        name
        for name, check in policy.checks.items()
        if wanted in map(folded, check.proves) and not check.post_deploy
    ]
    return min(covering, key=lambda name: policy.checks[name].cost == "broad", default=None)


def folded(text: str) -> str:
    return " ".join(text.casefold().split())
