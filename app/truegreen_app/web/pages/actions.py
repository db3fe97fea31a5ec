"""The gate page's forms. Each queues a command in the user's name, as a comment would."""

from dataclasses import replace
from http import HTTPStatus
from urllib.parse import urlencode

from starlette.responses import Response

from truegreen_app.background.triggers import note_command
from truegreen_app.gates.commands.requirements import quoted_target
from truegreen_app.refusals import RefusedError
from truegreen_app.store.columns import digest
from truegreen_app.store.gates.verdicts import latest_verdict
from truegreen_app.store.ledger.ledger import ledger_head
from truegreen_app.store.subjects.decisions import CommandRow
from truegreen_app.store.subjects.subjects import PullRequestRow, is_open_head, pulls_that_had_head
from truegreen_app.web.pages.frame import Visit
from truegreen_app.web.pages.gate import show_gate
from truegreen_app.web.pages.rendering import see_other
from truegreen_app.web.pages.request_form import MAX_FIELD_LENGTH, Draft, offered_targets


def run_check(visit: Visit) -> Response:
    """Starts the named check, or with `missing` all that are lacking. Else re-runs failed jobs."""
    visit.member.require_write()
    check = visit.form.get("check", "")
    return _queue(visit, "run" if check or "missing" in visit.form else "rerun", check)


def require(visit: Visit) -> Response:
    visit.member.require_write()
    with visit.context.database.reading() as session:
        row = latest_verdict(session, visit.repository_id, visit.hex_id("sha"))
        offered = offered_targets(session, row)
    draft = Draft.of(visit.form).checked(offered, visit.form.get("confirmed", ""))
    if moved := _to_present_head(visit, target=draft.target, reason=draft.reason):
        return moved
    if draft.errors:
        return _again(visit, draft, HTTPStatus.UNPROCESSABLE_ENTITY)
    return _queue(visit, "require", f"{quoted_target(draft.target)} {draft.reason}")


def require_again(visit: Visit) -> Response:
    """For a form that an earlier session was given."""
    errors = {"form": "Nothing was requested: this form was not from your session. Send it again."}
    return _again(visit, replace(Draft.of(visit.form), errors=errors), HTTPStatus.FORBIDDEN)


def withdraw(visit: Visit) -> Response:
    visit.member.require_write()
    target = quoted_target(Draft.of(visit.form).target[:MAX_FIELD_LENGTH])
    return _queue(visit, "withdraw", target or "")


def _again(visit: Visit, draft: Draft, status: HTTPStatus) -> Response:
    page = show_gate(visit, draft)
    page.status_code = status
    return page


def _to_present_head(visit: Visit, **kept: str) -> Response | None:
    """After a push, the gate of the new head. The sender has yet to see what it needs."""
    repository_id, sha = visit.repository_id, visit.hex_id("sha")
    with visit.context.database.reading() as session:
        if is_open_head(session, repository_id, sha):
            return None
        numbers = pulls_that_had_head(session, repository_id, sha)
        pulls = (session.get(PullRequestRow, (repository_id, number)) for number in numbers)
        head = next((pull.head_sha for pull in pulls if pull and pull.is_open), None)
    query = urlencode({"moved": 1} | {name: e[:MAX_FIELD_LENGTH] for name, e in kept.items()})
    return see_other(f"{visit.here}/commits/{head}?{query}") if head else None


def _queue(visit: Visit, name: str, argument: str) -> Response:
    repository_id, sha, sender = visit.repository_id, visit.hex_id("sha"), visit.user.login
    if moved := _to_present_head(visit):
        return moved
    with visit.context.queue.transaction() as transaction:
        if not is_open_head(transaction.session, repository_id, sha):
            raise RefusedError(
                "commit-not-open",
                "This commit is no longer the head of an open pull request or merge group.",
                "Open the gate page of the present head.",
                HTTPStatus.CONFLICT,
            )
        # A double click gives the same source, and so one command.
        ledger = ledger_head(transaction.session, repository_id).hash
        sent = digest(f"{ledger} {sha} {sender} {name} {argument}".encode())[:32]
        command = CommandRow(
            repository_id=repository_id,
            source=f"page-{sent}",
            via="page",
            name=name,
            argument=argument,
            sender=sender,
            sent_at=transaction.now,
            head_sha=sha,
        )
        note_command(transaction, command)
    return see_other(f"{visit.here}/commits/{sha}?sent={sent}")
