"""Every verdict with the facts that it came from, so that it can be replayed."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TypeVar

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.columns import Compressed, digest
from truegreen_app.store.database import add_if_absent
from truegreen_app.store.ledger.ledger import append_event
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.stages import StageFacts
from truegreen_core.facts.subjects import MergeGroup, PullRequest
from truegreen_core.history.chain import Event
from truegreen_core.history.gate_events import VerdictReached
from truegreen_core.verdict.verdict import RULES_VERSION, Verdict

Facts = TypeVar("Facts", CommitFacts, StageFacts)


class StoredVerdict(SQLModel):
    """The columns that merge verdicts and stage verdicts share."""

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    sequence: int = Field(primary_key=True, sa_type=BigInteger)  # of its entry in the ledger
    head_sha: str
    state: str
    rules_version: int
    decided_at: datetime
    content: bytes = Field(sa_type=Compressed)  # a Verdict as JSON
    # As JSON, with `sources` as a list of blob ids. None if they could not be gathered.
    facts: bytes | None = Field(sa_type=Compressed)

    @property
    def verdict(self) -> Verdict:
        return Verdict.model_validate_json(self.content)


class VerdictRow(StoredVerdict, table=True):
    __tablename__ = "verdicts"
    __table_args__ = (
        Index("ix_verdicts_commit", "repository_id", "head_sha", "sequence"),
        Index("ix_verdicts_state", "repository_id", "state", "decided_at", "head_sha"),
    )


class SourceRow(SQLModel, table=True):
    """A definition file, stored once however many verdicts read it."""

    __tablename__ = "sources"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    blob_id: str = Field(primary_key=True)
    content: bytes = Field(sa_type=Compressed)


def latest_verdict(
    session: Session, repository_id: int, head_sha: str, *, as_of: datetime | None = None
) -> VerdictRow | None:
    query = select(VerdictRow).filter_by(repository_id=repository_id, head_sha=head_sha)
    if as_of:
        query = query.where(VerdictRow.decided_at <= as_of)
    return session.exec(query.order_by(col(VerdictRow.sequence).desc()).limit(1)).first()


def record_verdict(
    session: Session,
    repository_id: int,
    head_sha: str,
    verdict: Verdict,
    facts: CommitFacts | None,
    now: datetime,
) -> bool:
    subjects = facts.subjects if facts else ()
    numbers = tuple(subject.number for subject in subjects if isinstance(subject, PullRequest))
    groups = tuple(group.head_ref for group in subjects if isinstance(group, MergeGroup))
    event = partial(VerdictReached, pull_requests=numbers, merge_groups=groups)
    latest, first = latest_verdict(session, repository_id, head_sha), min(numbers, default=None)
    commit = (repository_id, head_sha)
    return add_verdict(session, commit, verdict, facts, now, latest, VerdictRow, event, first)


def add_verdict(
    session: Session,
    commit: tuple[int, str],
    verdict: Verdict,
    facts: CommitFacts | StageFacts | None,
    now: datetime,
    latest: StoredVerdict | None,
    make_row: Callable[..., StoredVerdict],
    make_event: Callable[..., Event],
    pull: int | None = None,
) -> bool:
    """Stores it and enters it in the ledger, unless it equals the latest. Says whether it did."""
    (repository_id, head_sha), content = commit, verdict.model_dump_json().encode()
    if latest and latest.content == content:
        return False
    stored_facts = store_facts(session, repository_id, facts) if facts else None
    shared = {"head_sha": head_sha, "rules_version": RULES_VERSION}
    event = make_event(
        **shared,
        state=verdict.state,
        title=verdict.title,
        codes=tuple(sorted(verdict.codes)),
        verdict_digest=digest(content),
        facts_digest=digest(stored_facts) if stored_facts else None,
    )
    entry = append_event(session, repository_id, event, now, pull_request=pull, commit_sha=head_sha)
    row = make_row(
        **shared,
        repository_id=repository_id,
        sequence=entry.sequence,
        state=verdict.state.value,
        decided_at=now,
        content=content,
        facts=stored_facts,
    )
    session.add(row)
    return True


def load_facts(session: Session, row: VerdictRow) -> CommitFacts | None:
    return restore_facts(session, row.repository_id, row.facts, CommitFacts) if row.facts else None


def restore_facts(session: Session, repository_id: int, data: bytes, shape: type[Facts]) -> Facts:
    stored = json.loads(data)
    query = select(SourceRow.blob_id, SourceRow.content).where(
        SourceRow.repository_id == repository_id,
        col(SourceRow.blob_id).in_(stored.pop("sources")),
    )
    facts = shape.model_validate_json(json.dumps(stored))
    return facts.model_copy(update={"sources": dict(session.exec(query).all())})


def store_facts(session: Session, repository_id: int, facts: CommitFacts | StageFacts) -> bytes:
    query = select(SourceRow.blob_id).where(
        SourceRow.repository_id == repository_id, col(SourceRow.blob_id).in_(facts.sources)
    )
    for blob_id in sorted(facts.sources.keys() - set(session.exec(query))):
        content = facts.sources[blob_id]
        add_if_absent(
            session, SourceRow(repository_id=repository_id, blob_id=blob_id, content=content)
        )
    stored = facts.model_dump(mode="json", exclude={"sources"}) | {"sources": sorted(facts.sources)}
    return json.dumps(stored, separators=(",", ":")).encode()
