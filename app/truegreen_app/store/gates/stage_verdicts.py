"""Every release and deployment verdict with its facts, so that it can be replayed."""

from datetime import datetime
from functools import partial

from sqlalchemy import Index
from sqlmodel import Field, Session, col, select

from truegreen_app.store.columns import UserText
from truegreen_app.store.gates.stage_gates import Target
from truegreen_app.store.gates.verdicts import StoredVerdict, add_verdict, restore_facts
from truegreen_app.store.ledger.ledger import LedgerRow, ledger_head
from truegreen_app.store.ledger.release_reuses import add_release_reuses
from truegreen_core.facts.stages import StageFacts
from truegreen_core.history.stage_events import StageVerdictReached
from truegreen_core.verdict.verdict import State, Verdict


class StageVerdictRow(StoredVerdict, table=True):
    __tablename__ = "stage_verdicts"
    __table_args__ = (Index("ix_stage_verdicts_target", "repository_id", "target", "sequence"),)

    target: str = Field(sa_type=UserText)


def latest_stage_verdict(
    session: Session, repository_id: int, target: Target, *, as_of: datetime | None = None
) -> StageVerdictRow | None:
    query = select(StageVerdictRow).filter_by(repository_id=repository_id, target=target.key)
    if as_of:
        query = query.where(StageVerdictRow.decided_at <= as_of)
    return session.exec(query.order_by(col(StageVerdictRow.sequence).desc()).limit(1)).first()


def was_proven(session: Session, repository_id: int, target: Target) -> bool:
    query = select(StageVerdictRow.sequence).filter_by(
        repository_id=repository_id, target=target.key, state=State.PROVEN.value
    )
    return session.exec(query.limit(1)).first() is not None


def record_stage_verdict(
    session: Session,
    repository_id: int,
    target: Target,
    verdict: Verdict,
    facts: StageFacts | None,
    now: datetime,
) -> bool:
    event = partial(StageVerdictReached, **vars(target), tag=facts.tag if facts else None)
    row, commit = partial(StageVerdictRow, target=target.key), (repository_id, target.head_sha)
    latest = latest_stage_verdict(session, repository_id, target)
    if not add_verdict(session, commit, verdict, facts, now, latest, row, event):
        return False
    key = (repository_id, ledger_head(session, repository_id).sequence)
    add_release_reuses(session, repository_id, session.get_one(LedgerRow, key).entry, verdict)
    return True


def latest_stage_facts(session: Session, repository_id: int, target: Target) -> StageFacts | None:
    query = select(StageVerdictRow).filter_by(repository_id=repository_id, target=target.key)
    query = query.where(col(StageVerdictRow.facts).is_not(None))
    row = session.exec(query.order_by(col(StageVerdictRow.sequence).desc()).limit(1)).first()
    return load_stage_facts(session, row) if row else None


def load_stage_facts(session: Session, row: StageVerdictRow) -> StageFacts | None:
    return restore_facts(session, row.repository_id, row.facts, StageFacts) if row.facts else None
