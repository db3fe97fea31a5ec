"""A reviewer adds a check or a property to a pull request's gate, or withdraws it."""

import re

from truegreen_app.gates.commands.authorised import AuthorisedCommand, Outcome, RefusedError
from truegreen_app.store.subjects.decisions import decisions_on
from truegreen_core.facts.decisions import Request
from truegreen_core.history.gate_events import RequirementChanged
from truegreen_core.planning.requests import open_requests, request_key

# A property has spaces, so it stands in quotes, which phones and editors curl.
_TARGET_AND_REST = re.compile(
    r"""(?:["“](?P<double>.+?)["”]|['‘](?P<single>.+?)['’]|`(?P<code>.+?)`|(?P<word>\S+))"""
    r"(?:\s+(?P<rest>.*))?",
    re.DOTALL,
)
# Each opening quote, with all that would close it.
_QUOTES = {'"': '"”', "`": "`", "'": "'’"}


def quoted_target(target: str) -> str | None:
    """As a command's argument must have it. None if it holds every kind of quotation mark."""
    marks = (mark for mark, closers in _QUOTES.items() if set(closers).isdisjoint(target))
    return next((f"{mark}{target}{mark}" for mark in marks), None)


def require(authorised: AuthorisedCommand) -> list[Outcome]:
    authorised.require_write_access()
    target, reason = _split(authorised.command.argument)
    if not target or not reason:
        raise RefusedError(
            "It needs a check and a reason: /truegreen require CHECK REASON."
            " Put a property in double quotes."
        )
    return _changed(authorised, Request(**dict(authorised.decision), target=target, reason=reason))


def withdraw(authorised: AuthorisedCommand) -> list[Outcome]:
    target, rest = _split(authorised.command.argument)
    if not target:
        raise RefusedError("It needs the check or property: /truegreen withdraw CHECK.")
    # No reason follows here, so a property may go without its quotes.
    target = authorised.command.argument.strip() if rest else target
    withdrawal = Request(**dict(authorised.decision), target=target, reason="", withdrawn=True)
    if others := _other_requesters(authorised, withdrawal):
        if not withdrawal.by_admin:
            raise RefusedError(
                "Only the reviewer who made a request, or an admin, can withdraw it."
            )
        reason = f"As an admin, in place of {', '.join(others)}."
        withdrawal = withdrawal.model_copy(update={"of_everyone": True, "reason": reason})
    return _changed(authorised, withdrawal)


def _other_requesters(authorised: AuthorisedCommand, withdrawal: Request) -> list[str]:
    """Nobody, if the sender has such a request. It may also still be on its way."""
    with authorised.context.database.reading() as session:
        made = [decisions_on(session, authorised.client.id, n).requests for n in authorised.numbers]
    user, target = request_key(withdrawal)
    standing = (each for requests in made for each in open_requests(requests))
    users = {each.user for each in standing if request_key(each)[1] == target}
    return [] if user in map(str.lower, users) else sorted(users)


def _split(argument: str) -> tuple[str, str]:
    found = _TARGET_AND_REST.fullmatch(argument.strip())
    if found is None:
        return "", ""
    target = found["double"] or found["single"] or found["code"] or found["word"]
    return target.strip(), (found["rest"] or "").strip()


def _changed(authorised: AuthorisedCommand, request: Request) -> list[Outcome]:
    if not authorised.numbers:
        raise RefusedError("This commit is not the head of an open pull request.")
    what = request.model_dump(include={"target", "reason", "withdrawn"})
    return [
        (request, RequirementChanged(**authorised.acted(n), **what)) for n in authorised.numbers
    ]
