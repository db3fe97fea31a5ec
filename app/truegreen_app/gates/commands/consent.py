"""Approving changed definitions, and overriding the gate. The rules say whose word counts."""

from truegreen_app.gates.commands.authorised import AuthorisedCommand, Outcome, RefusedError
from truegreen_app.gather.commit import gather_commit
from truegreen_app.store.stored_state import load_stored_state
from truegreen_core.facts.decisions import Approval, Override
from truegreen_core.history.gate_events import DefinitionsApproved, OverrideRequested


def approve(order: AuthorisedCommand) -> list[Outcome]:
    context = order.context
    with context.database.reading() as session:
        known = load_stored_state(session, order.client.id, order.head_sha)
    grace = context.settings.start_grace_seconds
    facts = gather_commit(order.client, known, context.clock(), grace).facts
    outcomes: list[Outcome] = []
    for subject in facts.subjects if facts else ():
        if subject.kind == "pull_request" and subject.number in order.numbers:
            files = subject.change.head.files
            approval = {**dict(order.decision), "via": order.command.via, "files": files}
            event = DefinitionsApproved(**order.acted(subject.number), files=files)
            outcomes.append((Approval.model_validate(approval), event))
    if not outcomes:
        raise RefusedError("This commit is not the head of an open pull request.")
    return outcomes


def override(order: AuthorisedCommand) -> list[Outcome]:
    reason = order.command.argument
    if not reason:
        raise RefusedError("It needs a reason on the same line: /truegreen override REASON.")
    decision = Override(**dict(order.decision), reason=reason)
    return [(decision, OverrideRequested(**order.acted(n), reason=reason)) for n in order.numbers]
