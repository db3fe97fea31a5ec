"""The identities on which each verdict rests, so that a new receipt finds its gate."""

from collections.abc import Collection, Iterable

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped
from sqlmodel import Field, Session, SQLModel, delete, select

from truegreen_app.gather.receipts.source import Identity
from truegreen_app.store.columns import UserText
from truegreen_app.store.database import add_if_absent
from truegreen_app.store.ledger.ledger import lock_ledger
from truegreen_core.facts.evidence import Evidence


class NeedRow(SQLModel, table=True):
    __tablename__ = "needs"
    __table_args__ = (Index("ix_needs_identity", "repository_id", "check_name", "inputs_digest"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    head_sha: str = Field(primary_key=True)
    check_name: str = Field(primary_key=True, sa_type=UserText)
    inputs_digest: str = Field(primary_key=True)


class StageNeedRow(SQLModel, table=True):
    __tablename__ = "stage_needs"
    __table_args__ = (
        Index("ix_stage_needs_identity", "repository_id", "check_name", "inputs_digest"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    target: str = Field(primary_key=True, sa_type=UserText)
    check_name: str = Field(primary_key=True, sa_type=UserText)
    inputs_digest: str


def needs_of(session: Session, repository_id: int, head_sha: str) -> set[Identity]:
    query = select(NeedRow).filter_by(repository_id=repository_id, head_sha=head_sha)
    return {(row.check_name, row.inputs_digest) for row in session.exec(query)}


def save_needs(
    session: Session, repository_id: int, head_sha: str, needs: Collection[Identity]
) -> None:
    if needs_of(session, repository_id, head_sha) != set(needs):
        replace_needs(session, NeedRow, repository_id, needs, head_sha=head_sha)


def replace_needs(
    session: Session,
    table: type[SQLModel],
    repository_id: int,
    needs: Collection[Identity],
    **gate: str,
) -> None:
    """Check for missed evidence after this, in the same transaction.

    Whoever stores a receipt locks the ledger too, so one of the two sees what the other wrote.
    """
    lock_ledger(session, repository_id)
    key = {"repository_id": repository_id, **gate}
    session.exec(delete(table).filter_by(**key))
    for check, digest in needs:
        add_if_absent(session, table(**key, check_name=check, inputs_digest=digest))


def gates_that_need(
    session: Session, gate: Mapped[str], repository_id: int, evidence: Iterable[Evidence]
) -> set[str]:
    """`gate` is the column that names them: a head, or a stage's target."""
    query = select(gate).filter_by(repository_id=repository_id)
    return {
        found
        for each in evidence
        if (check := each.receipt.check) and (digest := each.inputs_digest)
        for found in session.exec(query.filter_by(check_name=check, inputs_digest=digest))
    }
