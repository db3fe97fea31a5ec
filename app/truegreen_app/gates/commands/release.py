"""The buttons of the release check."""

from truegreen_app.background.stage_triggers import stage_evaluation
from truegreen_app.gates.commands.authorised import AuthorisedCommand, Outcome, RefusedError
from truegreen_app.gates.commands.runs import repeat_run
from truegreen_app.github.errors import ForbiddenError, NotFoundError, RejectedError
from truegreen_app.store.gates.stage_gates import Target, lock_stage_gate
from truegreen_app.store.gates.stage_verdicts import latest_stage_verdict, load_stage_facts
from truegreen_core.facts.stages import LateGate, StageFacts
from truegreen_core.gates.merge.checks import DISPATCH
from truegreen_core.history.gate_events import ChecksStarted, RerunRequested
from truegreen_core.verdict.findings import Dispatch
from truegreen_core.verdict.verdict import Verdict
from truegreen_core.workflows.paths import WORKFLOW_FOLDER

_REFUSALS = (ForbiddenError, NotFoundError, RejectedError)


def run_missing(authorised: AuthorisedCommand) -> list[Outcome]:
    verdict, facts = _shown_at_the_click(authorised)
    client, judged = authorised.client, {run.id for run in facts.runs}
    dispatches = [start for start in verdict.starts() if isinstance(start, Dispatch)]
    if not dispatches or not facts.tag:
        raise RefusedError("No check that the release lacks has a `workflow` to dispatch.")
    if client.releases.tagged_commit(facts.tag) != authorised.head_sha:
        raise RefusedError("The tag no longer names this commit.")
    # One may be this command's own, from a call that was applied and then timed out.
    newer = [
        run.as_fact() for run in client.actions.runs_on(authorised.head_sha) if run.id not in judged
    ]
    started = {run.path for run in newer if run.event == DISPATCH}
    try:
        for dispatch in dispatches:
            if WORKFLOW_FOLDER + dispatch.workflow not in started:
                client.actions.dispatch(dispatch.workflow, dispatch.ref)
    except _REFUSALS as error:
        raise RefusedError(str(error)) from error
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
    except _REFUSALS as error:
        raise RefusedError(str(error)) from error
    return [(None, RerunRequested(**authorised.acted(None), runs=verdict.runs_to_repeat))]


def recheck(authorised: AuthorisedCommand) -> list[Outcome]:
    authorised.require_write_access()
    target = Target(LateGate.RELEASE, authorised.head_sha)
    with authorised.context.queue.work() as transaction:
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
