"""Approving changed definitions, and overriding the gate. The rules say who may do so."""

from truegreen_app.gates.commands.authorised import AuthorisedCommand, Outcome, RefusedError
from truegreen_app.gather.commit import gather_commit
from truegreen_app.store.stored_state import load_stored_state
from truegreen_core.facts.decisions import Approval, Override
from truegreen_core.history.gate_events import DefinitionsApproved, OverrideRequested


def approve(authorised: AuthorisedCommand) -> list[Outcome]:
    context = authorised.context
    with context.database.reading() as session:
        stored = load_stored_state(session, authorised.client.id, authorised.head_sha)
    grace = context.settings.start_grace_seconds
    facts = gather_commit(authorised.client, stored, context.clock(), grace).facts
    outcomes: list[Outcome] = []
    for subject in facts.subjects if facts else ():
        if subject.kind == "pull_request" and subject.number in authorised.numbers:
            files = subject.change.head.files
            approval = {**dict(authorised.decision), "via": authorised.command.via, "files": files}
            event = DefinitionsApproved(**authorised.acted(subject.number), files=files)
            outcomes.append((Approval.model_validate(approval), event))
    if not outcomes:
        raise RefusedError("This commit is not the head of an open pull request.")
    return outcomes


def override(authorised: AuthorisedCommand) -> list[Outcome]:
    reason = authorised.command.argument
    if not reason:
        raise RefusedError("It needs a reason on the same line: /truegreen override REASON.")
    decision = Override(**dict(authorised.decision), reason=reason)
    return [
        (decision, OverrideRequested(**authorised.acted(n), reason=reason))
        for n in authorised.numbers
    ]
