"""The routes of a planner on a user's machine: its evidence, and a reviewer's requests."""

from http import HTTPStatus

from truegreen_app.background.triggers import note_command
from truegreen_app.evidence.bundles import bundle_for
from truegreen_app.gates.commands.dispatch import carry_out
from truegreen_app.gates.commands.requirements import quoted_target
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.refusals import RefusedError
from truegreen_app.store.subjects.decisions import CommandRow, DecisionRow
from truegreen_app.store.views.public import public_evidence, public_reuse
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import body_of, parameters_of
from truegreen_app.web.api.users import member_of, writer_of
from truegreen_core.exchange.bundle import Bundle, BundleQuery, RequestChange
from truegreen_core.facts.decisions import RefusedCommand, Request

_MAX_DIGITS = 15


def show_bundle(call: Call) -> Bundle:
    """The evidence that could serve a commit or pull request, and the reviewers' requests."""
    member, given = member_of(call), call.request.query_params
    inputs = given.getlist("inputs")
    query = parameters_of({**given, "inputs": inputs}, BundleQuery, "query-unreadable")
    client = call.client(member.repository.id)
    try:
        bundle = bundle_for(call.context, client, query, member.user.login)
    except NotFoundError:
        raise _no_pull_request() from None
    if member.is_of_team:
        return bundle
    evidence, reuses = map(public_evidence, bundle.evidence), map(public_reuse, bundle.reuses)
    return bundle.model_copy(update={"evidence": tuple(evidence), "reuses": tuple(reuses)})


def receive_request(call: Call) -> Request:
    """Add a requirement to a pull request's gate, or withdraw one's own."""
    member, change, context = writer_of(call), body_of(call, RequestChange), call.context
    client = call.client(member.repository.id)
    number, target = _open_pull(call, client), quoted_target(change.target)
    if target is None:
        raise _refused("The target holds every kind of quotation mark.")
    source = f"api-{member.user.id}-{number}-{change.id}"
    with context.queue.transaction() as transaction:
        command = CommandRow(
            repository_id=client.id,
            source=source,
            via="api",
            name="withdraw" if change.withdrawn else "require",
            argument=target if change.withdrawn else f"{target} {change.reason}",
            sender=member.user.login,
            sent_at=transaction.now,
            number=number,
        )
        note_command(transaction, command)
    # Carried out here, so that the sender's next plan has it. The queued job then finds it done.
    carry_out(context, client, source)
    with context.database.reading() as session:
        decision = session.get_one(DecisionRow, (client.id, source, number))
    if decision.kind == "refused":
        raise _refused(RefusedCommand.model_validate_json(decision.content).cause)
    return Request.model_validate_json(decision.content)


def _open_pull(call: Call, client: RepositoryClient) -> int:
    text: str = call.request.path_params["number"]
    if not (text.isascii() and text.isdecimal() and len(text) <= _MAX_DIGITS):
        raise _no_pull_request()
    try:
        pull = client.pulls.get(int(text))
    except NotFoundError:
        raise _no_pull_request() from None
    if not pull.is_open:
        raise _refused(f"#{pull.number} is closed.")
    return pull.number


def _no_pull_request() -> RefusedError:
    cause = "The repository has no such pull request."
    return RefusedError("pull-not-found", cause, "Check its number.", HTTPStatus.NOT_FOUND)


def _refused(cause: str) -> RefusedError:
    return RefusedError("request-refused", cause, "Nothing was changed.")
