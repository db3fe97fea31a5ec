"""The gate page's forms. Each queues a command in the user's name, as a comment would."""

from http import HTTPStatus

from starlette.responses import Response

from truegreen_app.background.triggers import note_command
from truegreen_app.gates.commands.requirements import quoted_target
from truegreen_app.refusals import RefusedError
from truegreen_app.store.columns import digest
from truegreen_app.store.ledger.ledger import ledger_head
from truegreen_app.store.subjects.decisions import CommandRow
from truegreen_app.store.subjects.subjects import is_open_head
from truegreen_app.web.pages.frame import Visit
from truegreen_app.web.pages.rendering import see_other

MAX_FIELD_LENGTH = 1_000


def run_check(visit: Visit) -> Response:
    visit.member.require_write()
    check = visit.form.get("check")
    return _queue(visit, "run", check) if check else _queue(visit, "rerun", "")


def require(visit: Visit) -> Response:
    visit.member.require_write()
    return _queue(visit, "require", f"{_target(visit)} {_field(visit, 'reason')}")


def withdraw(visit: Visit) -> Response:
    visit.member.require_write()
    return _queue(visit, "withdraw", _target(visit))


def _queue(visit: Visit, name: str, argument: str) -> Response:
    repository_id, sha, sender = visit.repository_id, visit.hex_id("sha"), visit.user.login
    with visit.context.queue.work() as transaction:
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


def _field(visit: Visit, name: str) -> str:
    text = visit.form.get(name, "").strip()
    if not 0 < len(text) <= MAX_FIELD_LENGTH:
        cause = f"The {name} must have between 1 and {MAX_FIELD_LENGTH:,} characters."
        raise RefusedError("field-invalid", cause, "Go back and correct it.")
    return text


def _target(visit: Visit) -> str:
    if quoted := quoted_target(_field(visit, "target")):
        return quoted
    cause = "The target holds every kind of quotation mark."
    raise RefusedError("field-invalid", cause, "Name the check that proves it instead.")
