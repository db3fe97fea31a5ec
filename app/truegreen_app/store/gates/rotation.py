"""Which gates the sweep should look at: those that wait, and those longest unjudged."""

from datetime import datetime

from sqlmodel import Session, and_, col, select

from truegreen_app.store.gates.gates import GateRow
from truegreen_app.store.gates.stage_gates import StageGateRow
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.subjects import MergeGroupRow, PullRequestRow, open_heads
from truegreen_core.verdict.verdict import State


def has_waiting_gate(session: Session, repository_id: int) -> bool:
    """A head that has no verdict yet waits too."""
    heads = open_heads(session, repository_id)
    decided = select(GateRow.head_sha).filter_by(repository_id=repository_id)
    decided = decided.where(col(GateRow.head_sha).in_(heads), GateRow.state != State.WAITING.value)
    if heads and heads - set(session.exec(decided)):
        return True
    stages = select(StageGateRow.target).filter_by(
        repository_id=repository_id, state=State.WAITING.value
    )
    return session.exec(stages.limit(1)).first() is not None


def stalest_gate(session: Session, installation_id: int, judged_by: datetime) -> GateRow | None:
    """Among those of open pull requests and merge groups."""
    found: list[GateRow] = []
    for subject in (PullRequestRow, MergeGroupRow):
        is_its_head = and_(
            subject.repository_id == GateRow.repository_id, subject.head_sha == GateRow.head_sha
        )
        query = (
            select(GateRow)
            .join(subject, is_its_head)
            .filter_by(is_open=True)
            .join(RepositoryRow, col(RepositoryRow.id) == subject.repository_id)
            .filter_by(installation_id=installation_id, active=True)
            .where(col(GateRow.evaluated_at) <= judged_by)
        )
        found += session.exec(query.order_by(col(GateRow.evaluated_at)).limit(1))
    return min(found, key=lambda gate: gate.evaluated_at or judged_by, default=None)


def stalest_stage_gate(
    session: Session, installation_id: int, judged_by: datetime, asked_since: datetime
) -> StageGateRow | None:
    query = (
        select(StageGateRow)
        .join(RepositoryRow, col(RepositoryRow.id) == StageGateRow.repository_id)
        .filter_by(installation_id=installation_id, active=True)
        .where(col(StageGateRow.state).is_not(None), StageGateRow.asked_at >= asked_since)
        .where(col(StageGateRow.evaluated_at) <= judged_by)
    )
    return session.exec(query.order_by(col(StageGateRow.evaluated_at)).limit(1)).first()
