"""Every release and deployment verdict with its facts, so that it can be replayed."""

from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.columns import Compressed, UserText, digest
from truegreen_app.store.gates.stage_gates import Target
from truegreen_app.store.gates.verdicts import restore_facts, store_facts
from truegreen_app.store.ledger.ledger import append_event
from truegreen_core.facts.stages import StageFacts
from truegreen_core.history.stage_events import StageVerdictReached
from truegreen_core.verdict.verdict import RULES_VERSION, State, Verdict


class StageVerdictRow(SQLModel, table=True):
    """As `VerdictRow`, with a target."""

    __tablename__ = "stage_verdicts"
    __table_args__ = (Index("ix_stage_verdicts_target", "repository_id", "target", "sequence"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    sequence: int = Field(primary_key=True, sa_type=BigInteger)
    target: str = Field(sa_type=UserText)
    head_sha: str
    state: str
    rules_version: int
    decided_at: datetime
    content: bytes = Field(sa_type=Compressed)
    facts: bytes | None = Field(sa_type=Compressed)

    @property
    def verdict(self) -> Verdict:
        return Verdict.model_validate_json(self.content)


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
) -> int:
    """Stores it and enters it in the ledger, unless it equals the last. Returns its sequence."""
    content = verdict.model_dump_json().encode()
    latest = latest_stage_verdict(session, repository_id, target)
    if latest and latest.content == content:
        return latest.sequence
    stored_facts = store_facts(session, repository_id, facts) if facts else None
    event = StageVerdictReached(
        **vars(target),
        tag=facts.tag if facts else None,
        state=verdict.state,
        title=verdict.title,
        codes=tuple(sorted(verdict.codes)),
        rules_version=RULES_VERSION,
        verdict_digest=digest(content),
        facts_digest=digest(stored_facts) if stored_facts else None,
    )
    entry = append_event(session, repository_id, event, now, commit_sha=target.head_sha)
    session.add(
        StageVerdictRow(
            repository_id=repository_id,
            sequence=entry.sequence,
            target=target.key,
            head_sha=target.head_sha,
            state=verdict.state.value,
            rules_version=RULES_VERSION,
            decided_at=now,
            content=content,
            facts=stored_facts,
        )
    )
    return entry.sequence


def latest_stage_facts(session: Session, repository_id: int, target: Target) -> StageFacts | None:
    query = select(StageVerdictRow).filter_by(repository_id=repository_id, target=target.key)
    query = query.where(col(StageVerdictRow.facts).is_not(None))
    row = session.exec(query.order_by(col(StageVerdictRow.sequence).desc()).limit(1)).first()
    return load_stage_facts(session, row) if row else None


def load_stage_facts(session: Session, row: StageVerdictRow) -> StageFacts | None:
    return restore_facts(session, row.repository_id, row.facts, StageFacts) if row.facts else None
