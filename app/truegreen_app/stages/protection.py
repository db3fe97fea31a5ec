"""Answers the deployment protection rule. A decision is stored first, then sent until it lands."""

from collections.abc import Sequence

import structlog
from sqlmodel import Session

from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.jobs.context import Context
from truegreen_app.jobs.job import Work
from truegreen_app.stages.prompts import ask
from truegreen_app.store.deployments import DeploymentRow, deployments_on
from truegreen_app.store.ledger import append_event
from truegreen_app.store.stage_gates import Target
from truegreen_core.facts.stages import LateGate, StageFacts, deployment_name
from truegreen_core.history.stage_events import DeploymentDecided
from truegreen_core.stages.governing import governing
from truegreen_core.verdict.verdict import State, Verdict
from truegreen_core.wording.stages import deployment_comment

log = structlog.get_logger()

MAX_NOTES = 3  # GitHub takes ten


def open_requests(session: Session, repository_id: int, target: Target) -> list[DeploymentRow]:
    if target.gate is not LateGate.DEPLOYMENT:
        return []
    return [row for row in deployments_on(session, repository_id, target.head_sha) if row.is_open]


def decide(
    work: Work,
    requests: Sequence[DeploymentRow],
    facts: StageFacts,
    verdict: Verdict,
    sequence: int,
) -> None:
    for request in requests:
        row = work.session.get_one(DeploymentRow, request.key, with_for_update=True)
        if row.decision:
            continue
        event = DeploymentDecided(
            **row.model_dump(include={"head_sha", "environment", "run_id"}),
            deployment_id=row.id or None,
            decision="rejected" if verdict.state is State.BLOCKED else "approved",
            comment=deployment_comment(verdict),
            verdict=sequence,
        )
        row.decision, row.comment, row.decided_at = event.decision, event.comment, work.now
        append_event(work.session, row.repository_id, event, work.now, commit_sha=row.head_sha)
        ruling = governing(facts.lineage, facts.sources, LateGate.POST_DEPLOY)
        if row.decision == "approved" and row.id and ruling.checks(LateGate.POST_DEPLOY):
            name = deployment_name(row.environment, row.id)
            ask(work, row.repository_id, Target(LateGate.POST_DEPLOY, row.head_sha, name))


def answer(
    context: Context, client: RepositoryClient, requests: Sequence[DeploymentRow], verdict: Verdict
) -> None:
    for request in requests:
        with context.database.writing() as session:
            row = session.get_one(DeploymentRow, request.key, with_for_update=True)
            is_due = row.decision is not None or _takes_note(row, verdict)
        if is_due:
            _send(context, client, row)


def _takes_note(row: DeploymentRow, verdict: Verdict) -> bool:
    """A note is counted before it is sent: one that timed out may have landed."""
    note = deployment_comment(verdict)
    if verdict.state is not State.WAITING or row.notes >= MAX_NOTES or note == row.comment:
        return False
    row.notes, row.comment = row.notes + 1, note
    return True


def _send(context: Context, client: RepositoryClient, row: DeploymentRow) -> None:
    try:
        client.releases.answer(row.run_id, row.environment, row.comment, row.decision)
    except (NotFoundError, RejectedError) as error:
        # The run was cancelled, an admin let it through, or an earlier try landed after all.
        log.info("deployment awaits no answer", run=row.run_id, cause=str(error))
    if row.decision:
        with context.database.writing() as session:
            session.get_one(DeploymentRow, row.key, with_for_update=True).is_open = False
