"""Answers the deployment protection rule. The ledger gets an answer once GitHub has taken it."""

import structlog
from sqlmodel import Session

from truegreen_app.background.context import Context
from truegreen_app.background.stage_triggers import ask
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.store.gates.deployments import DeploymentRow, deployments_on
from truegreen_app.store.gates.stage_gates import Target
from truegreen_app.store.gates.stage_verdicts import latest_stage_verdict
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.stages import LateGate, StageFacts, deployment_name
from truegreen_core.gates.stages.governing import governing
from truegreen_core.gates.stages.words import deployment_comment
from truegreen_core.history.stage_events import DeploymentDecided
from truegreen_core.verdict.verdict import State, Verdict

log = structlog.get_logger()

MAX_NOTES = 3  # GitHub takes ten


def open_requests(session: Session, repository_id: int, target: Target) -> list[DeploymentRow]:
    if target.gate is not LateGate.DEPLOYMENT:
        return []
    return [row for row in deployments_on(session, repository_id, target.head_sha) if row.is_open]


def post_note(
    context: Context, client: RepositoryClient, request: DeploymentRow, verdict: Verdict
) -> None:
    """A note is counted before it is sent: one that timed out may have landed."""
    note = deployment_comment(verdict)
    if not request.decision and request.notes < MAX_NOTES and note != request.comment:
        _send(context, client, request, {"notes": request.notes + 1, "comment": note})


def answer(
    context: Context,
    client: RepositoryClient,
    request: DeploymentRow,
    run: WorkflowRun,
    facts: StageFacts,
    verdict: Verdict,
) -> bool:
    """Says whether the request is over. If not, the next try gets a verdict of its own."""
    decided: dict[str, object] = {
        "decision": "rejected" if verdict.state is State.BLOCKED else "approved",
        "comment": deployment_comment(verdict),
        "decided_at": context.clock(),
    }
    if not _send(context, client, request, decided):
        _update(context, request, request.model_dump(include=set(decided)))
        # GitHub refuses an answer that comes too soon, in the same words as one that comes too
        # late. An earlier decision that is still stored got no reply, and may have landed.
        has_landed = request.decision is not None and run.status != "waiting"
        if not (run.is_finished or has_landed):
            return False
    _close(context, request, facts)
    return True


def _send(
    context: Context, client: RepositoryClient, request: DeploymentRow, changes: dict[str, object]
) -> bool:
    row = _update(context, request, changes)
    try:
        client.releases.answer(row.run_id, row.environment, row.comment, row.decision)
    except (NotFoundError, RejectedError) as error:
        log.info("deployment takes no answer", run=row.run_id, cause=str(error))
        return False
    return True


def _update(context: Context, request: DeploymentRow, changes: dict[str, object]) -> DeploymentRow:
    with context.database.writing() as session:
        row = session.get_one(DeploymentRow, request.key, with_for_update=True)
        return row.sqlmodel_update(changes)


def _close(context: Context, request: DeploymentRow, facts: StageFacts) -> None:
    with context.queue.transaction() as transaction:
        row = transaction.session.get_one(DeploymentRow, request.key, with_for_update=True)
        was_open, row.is_open = row.is_open, False
        target = Target(LateGate.DEPLOYMENT, row.head_sha)
        basis = latest_stage_verdict(
            transaction.session, row.repository_id, target, as_of=row.decided_at
        )
        if not (was_open and row.decision and basis):
            return
        event = DeploymentDecided(
            **row.model_dump(include={"head_sha", "environment", "run_id", "decision", "comment"}),
            deployment_id=row.id or None,
            verdict=basis.sequence,
        )
        transaction.append_event(row.repository_id, event, row.head_sha)
        ruling = governing(facts, LateGate.POST_DEPLOY)
        if row.decision == "approved" and row.id and ruling.checks(LateGate.POST_DEPLOY):
            name = deployment_name(row.environment, row.id)
            ask(transaction, row.repository_id, Target(LateGate.POST_DEPLOY, row.head_sha, name))
