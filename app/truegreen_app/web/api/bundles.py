"""The routes of a planner on a user's machine: its evidence, and a reviewer's requests."""

from http import HTTPStatus

from pydantic import ValidationError

from truegreen_app.background.job import BackgroundJob, BackgroundKind, BackgroundRun
from truegreen_app.background.triggers import note_command
from truegreen_app.evidence.bundles import bundle_for
from truegreen_app.gates.commands.dispatch import carry_out
from truegreen_app.gates.commands.requirements import quoted_target
from truegreen_app.gather.receipts import refusals
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.refusals import RefusedError
from truegreen_app.service.users import Member
from truegreen_app.store.subjects.decisions import CommandRow, DecisionRow
from truegreen_app.store.views.public import public_evidence, public_reuse
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import body_of
from truegreen_app.web.api.users import member_of, writer_of
from truegreen_core.exchange.bundle import Bundle, BundleQuery, RequestOrder
from truegreen_core.facts.decisions import RefusedCommand, Request
from truegreen_core.verdict.findings import quote

_MAX_DIGITS = 15


def show_bundle(call: Call) -> Bundle:
    """The evidence that could serve a commit or pull request, and the reviewers' requests."""
    member, query = member_of(call), _bundle_query(call)
    try:
        bundle = bundle_for(call.context, client_of(call, member), query, member.user.login)
    except NotFoundError:
        raise _no_pull_request() from None
    if member.is_of_team:
        return bundle
    evidence, reuses = map(public_evidence, bundle.evidence), map(public_reuse, bundle.reuses)
    return bundle.model_copy(update={"evidence": tuple(evidence), "reuses": tuple(reuses)})


def receive_request(call: Call) -> Request:
    """Add a requirement to a pull request's gate, or withdraw one's own."""
    member, order, context = writer_of(call), body_of(call, RequestOrder), call.context
    client = client_of(call, member)
    number, target = _open_pull(call, client), quoted_target(order.target)
    if target is None:
        raise _refused("The target holds every kind of quotation mark.")
    source = f"api-{member.user.id}-{number}-{order.id}"
    with context.queue.work() as transaction:
        command = CommandRow(
            repository_id=client.id,
            source=source,
            via="api",
            name="withdraw" if order.withdrawn else "require",
            argument=target if order.withdrawn else f"{target} {order.reason}",
            sender=member.user.login,
            sent_at=transaction.now,
            number=number,
        )
        note_command(transaction, command)
    # Carried out here, so that the sender's next plan has it. The queued job then finds it done.
    carry_out(
        context,
        BackgroundRun(
            BackgroundJob(BackgroundKind.COMMAND, client.id, source), partial=False, failures=0
        ),
    )
    with context.database.reading() as session:
        decision = session.get_one(DecisionRow, (client.id, source, number))
    if decision.kind == "refused":
        raise _refused(RefusedCommand.model_validate_json(decision.content).cause)
    return Request.model_validate_json(decision.content)


def client_of(call: Call, member: Member) -> RepositoryClient:
    client = call.context.client(member.repository.id)
    if client is None:
        raise refusals.not_installed()
    return client


def _bundle_query(call: Call) -> BundleQuery:
    given = call.request.query_params
    try:
        return BundleQuery.model_validate({**given, "inputs": given.getlist("inputs")})
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"The query cannot be read at {quote(str(fault['loc'][0]))}: {quote(fault['msg'])}."
        raise RefusedError(
            "query-unreadable", cause, "Correct it.", HTTPStatus.BAD_REQUEST
        ) from None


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
