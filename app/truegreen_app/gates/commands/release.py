"""The buttons of the release check."""

from truegreen_app.background.stage_triggers import stage_evaluation
from truegreen_app.gates.commands.authorised import AuthorisedCommand, Outcome, RefusedError
from truegreen_app.gates.commands.runs import REFUSALS, dispatch_once, in_plain_words, repeat_run
from truegreen_app.store.gates.stage_gates import Target, lock_stage_gate
from truegreen_app.store.gates.stage_verdicts import latest_stage_verdict, load_stage_facts
from truegreen_core.facts.stages import LateGate, StageFacts
from truegreen_core.history.gate_events import ChecksStarted, RerunRequested
from truegreen_core.verdict.findings import Dispatch
from truegreen_core.verdict.verdict import Verdict


def run_missing(authorised: AuthorisedCommand) -> list[Outcome]:
    verdict, facts = _shown_at_the_click(authorised)
    dispatches = [start for start in verdict.starts() if isinstance(start, Dispatch)]
    if not dispatches or not facts.tag:
        raise RefusedError("No check that the release lacks has a `workflow` to dispatch.")
    if authorised.client.releases.tagged_commit(facts.tag) != authorised.head_sha:
        raise RefusedError("The tag no longer names this commit.")
    try:
        for dispatch in dispatches:
            dispatch_once(authorised, dispatch, facts.runs)
    except REFUSALS as error:
        raise RefusedError(in_plain_words(error)) from error
    workflows = tuple(dispatch.workflow for dispatch in dispatches)
    return [
        (None, ChecksStarted(**authorised.acted(None), check=None, runs=(), workflows=workflows))
    ]


def rerun(authorised: AuthorisedCommand) -> list[Outcome]:
    verdict, facts = _shown_at_the_click(authorised)
    try:
        for run in (*facts.runs, *facts.other_runs):
            if run.id in verdict.runs_to_repeat:
                repeat_run(authorised.client, run)
    except REFUSALS as error:
        raise RefusedError(in_plain_words(error)) from error
    return [(None, RerunRequested(**authorised.acted(None), runs=verdict.runs_to_repeat))]


def recheck(authorised: AuthorisedCommand) -> list[Outcome]:
    authorised.require_write_access()
    target = Target(LateGate.RELEASE, authorised.head_sha)
    with authorised.context.queue.transaction() as transaction:
        lock_stage_gate(
            transaction.session, authorised.client.id, target, transaction.now
        ).shown_digest = None
        transaction.enqueue(stage_evaluation(authorised.client.id, target.key))
    return []


def _shown_at_the_click(authorised: AuthorisedCommand) -> tuple[Verdict, StageFacts]:
    authorised.require_write_access()
    target = Target(LateGate.RELEASE, authorised.head_sha)
    with authorised.context.database.reading() as session:
        shown = latest_stage_verdict(
            session, authorised.client.id, target, as_of=authorised.command.sent_at
        )
        facts = load_stage_facts(session, shown) if shown else None
    if shown is None or facts is None:
        raise RefusedError("The release has no verdict to act on yet.")
    return shown.verdict, facts
