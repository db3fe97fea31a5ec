"""Accepted run receipts, kept for good."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Self

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.gather.receipts.source import EvidenceQuery, Identity, Origin
from truegreen_app.store.columns import Compressed, UserText
from truegreen_app.store.database import add_if_new
from truegreen_app.store.subjects.subjects import HeadRow
from truegreen_core.facts.evidence import Evidence
from truegreen_core.receipts.outcome import Outcome

MAX_EARLIER_PASSES = 10


class EvidenceRow(SQLModel, table=True):
    __tablename__ = "evidence"
    __table_args__ = (
        Index("ix_evidence_identity", "repository_id", "check_name", "inputs_digest"),
        Index("ix_evidence_commit", "repository_id", "head_sha"),
        Index("ix_evidence_run", "repository_id", "run_id"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    id: str = Field(primary_key=True)
    content: bytes = Field(sa_type=Compressed)  # an Evidence as JSON, with the output's tail
    head_repository_id: int | None = Field(sa_type=BigInteger)
    head_branch: str | None = Field(sa_type=UserText)
    is_mainline: bool
    job_url: str = Field(sa_type=UserText)
    # Copies for look-up.
    check_name: str | None = Field(sa_type=UserText)
    variant: str = Field(sa_type=UserText)
    inputs_digest: str | None
    outcome: str
    head_sha: str | None
    run_id: int | None = Field(sa_type=BigInteger)
    received_at: datetime

    @classmethod
    def of(cls, repository_id: int, evidence: Evidence, origin: Origin) -> Self:
        receipt = evidence.receipt
        return cls(
            repository_id=repository_id,
            id=receipt.id,
            content=evidence.model_dump_json().encode(),
            **vars(origin),
            check_name=receipt.check,
            variant=receipt.variant,
            inputs_digest=evidence.inputs_digest,
            outcome=receipt.outcome.value,
            head_sha=evidence.head_sha,
            run_id=evidence.producer.run_id if evidence.producer else None,
            received_at=evidence.received_at,
        )

    @property
    def whole(self) -> Evidence:
        return Evidence.model_validate_json(self.content)

    @property
    def evidence(self) -> Evidence:
        """As facts carry it: without output, and with only the digest of its tests' names."""
        whole = self.whole
        receipt = whole.receipt.without_output().without_names()
        return whole.model_copy(update={"receipt": receipt})


def add_evidence(session: Session, row: EvidenceRow) -> bool:
    """Says whether its id was free."""
    return add_if_new(session, row)


def has_evidence(session: Session, repository_id: int) -> bool:
    query = select(EvidenceRow.id).filter_by(repository_id=repository_id)
    return session.exec(query.limit(1)).first() is not None


def evidence_on(
    session: Session, repository_id: int, head_sha: str, run_ids: Collection[int] = ()
) -> list[EvidenceRow]:
    """All for this head, and all from these runs on other commits."""
    query = select(EvidenceRow).filter_by(repository_id=repository_id)
    rows = list(session.exec(query.filter_by(head_sha=head_sha)))
    if run_ids:
        rows += session.exec(query.where(col(EvidenceRow.run_id).in_(run_ids)))
    return rows


def evidence_of_identities(
    session: Session, repository_id: int, identities: Iterable[Identity]
) -> list[EvidenceRow]:
    query = select(EvidenceRow).filter_by(repository_id=repository_id)
    return [
        row
        for check, digest in sorted(identities)
        for row in session.exec(query.filter_by(check_name=check, inputs_digest=digest))
    ]


def identities_on(session: Session, repository_id: int, head_sha: str) -> set[Identity]:
    query = select(EvidenceRow.check_name, EvidenceRow.inputs_digest)
    found = session.exec(query.filter_by(repository_id=repository_id, head_sha=head_sha))
    return {(check, digest) for check, digest in found if check and digest}


def evidence_matching(
    session: Session, repository_id: int, query: EvidenceQuery
) -> list[EvidenceRow]:
    own = (
        evidence_on(session, repository_id, query.head_sha, query.run_ids) if query.head_sha else []
    )
    return own + evidence_of_identities(session, repository_id, query.identities)


def earlier_passes(
    session: Session, repository_id: int, number: int, check: str, variant: str | None
) -> list[EvidenceRow]:
    """The newest passes on any head that the pull request has had. No variant means any."""
    heads = select(HeadRow.head_sha).filter_by(repository_id=repository_id, number=number)
    query = select(EvidenceRow).filter_by(
        repository_id=repository_id,
        check_name=check,
        outcome=Outcome.PASS.value,
        **({} if variant is None else {"variant": variant}),
    )
    newest_first = (col(EvidenceRow.received_at).desc(), col(EvidenceRow.run_id).desc())
    query = query.where(col(EvidenceRow.head_sha).in_(heads)).order_by(*newest_first)
    return list(session.exec(query.order_by(col(EvidenceRow.id)).limit(MAX_EARLIER_PASSES)))
