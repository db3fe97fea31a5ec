"""Records what asks for a release or deployment verdict, and what could change one."""

from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import col

from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.store.database import lock_or_add
from truegreen_app.store.gates.deployments import DeploymentRow
from truegreen_app.store.gates.needs import StageNeedRow, gates_that_need
from truegreen_app.store.gates.stage_gates import (
    StageGateRow,
    Target,
    lock_stage_gate,
    stage_gates_on,
    stage_gates_since,
)
from truegreen_core.facts.evidence import Evidence
from truegreen_core.facts.stages import LateGate
from truegreen_core.verdict.verdict import State

# For this long after its tag or request, a gate is also judged with no webhook of its own.
WATCHED_FOR = timedelta(days=7)
_MAX_KEPT = 100


def stage_evaluation(repository_id: int, key: str) -> BackgroundJob:
    return BackgroundJob(BackgroundKind.EVALUATE_STAGE, repository_id, key)


def note_tag(transaction: Transaction, repository_id: int, tag: str, commit: str) -> None:
    gate = lock_stage_gate(
        transaction.session, repository_id, Target(LateGate.RELEASE, commit), transaction.now
    )
    if tag not in gate.tags:
        gate.tags, gate.asked_at = [*gate.tags, tag][-_MAX_KEPT:], transaction.now
        transaction.enqueue(stage_evaluation(repository_id, gate.target))


def ask(
    transaction: Transaction, repository_id: int, target: Target, waiter: int | None = None
) -> StageGateRow:
    """`waiter` is the check run of a job that does nothing more until it has the verdict."""
    gate = lock_stage_gate(transaction.session, repository_id, target, transaction.now)
    is_new_waiter = waiter is not None and waiter not in gate.waiters
    if is_new_waiter or not gate.is_wanted:
        transaction.enqueue(stage_evaluation(repository_id, gate.target))
    gate.is_wanted = True
    if waiter and is_new_waiter:
        gate.waiters = [*gate.waiters, waiter][-_MAX_KEPT:]
    return gate


def note_deployment(transaction: Transaction, request: DeploymentRow) -> None:
    stored = lock_or_add(transaction.session, request)
    if not stored.is_open and not stored.id:
        # Without an id, the run's next request to this environment looks like its last.
        stored.sqlmodel_update(request.model_dump())
    if stored.is_open:
        gate = ask(
            transaction, request.repository_id, Target(LateGate.DEPLOYMENT, request.head_sha)
        )
        gate.asked_at = transaction.now
        transaction.enqueue(stage_evaluation(request.repository_id, gate.target))


def enqueue_stages_on(transaction: Transaction, repository_id: int, *commits: str) -> None:
    for gate in stage_gates_on(transaction.session, repository_id, commits):
        transaction.enqueue(stage_evaluation(repository_id, gate.target))


def enqueue_stages_for(
    transaction: Transaction, repository_id: int, new_evidence: Sequence[Evidence]
) -> None:
    keys = gates_that_need(
        transaction.session, col(StageNeedRow.target), repository_id, new_evidence
    )
    for each in new_evidence:
        if each.head_sha and each.deployment:
            ask(
                transaction,
                repository_id,
                Target(LateGate.POST_DEPLOY, each.head_sha, each.deployment),
            )
        gates = stage_gates_on(transaction.session, repository_id, [each.head_sha or ""])
        keys |= {gate.target for gate in gates}
    for key in sorted(keys):
        transaction.enqueue(stage_evaluation(repository_id, key))


def enqueue_unproven_stages(transaction: Transaction, repository_id: int) -> None:
    """A pull request that lands shares evidence that was there all along."""
    for gate in stage_gates_since(
        transaction.session, repository_id, transaction.now - WATCHED_FOR
    ):
        if gate.state in (State.WAITING, State.BLOCKED, State.REPORTED):
            transaction.enqueue(stage_evaluation(repository_id, gate.target))
