"""The identities on which each commit's verdict rests, so that a new receipt finds the commit."""

from collections.abc import Collection

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, delete, select

from truegreen_app.gather.receipts.source import Identity
from truegreen_app.store.columns import UserText
from truegreen_app.store.database import add_if_absent
from truegreen_app.store.ledger.ledger import lock_ledger


class NeedRow(SQLModel, table=True):
    __tablename__ = "needs"
    __table_args__ = (Index("ix_needs_identity", "repository_id", "check_name", "inputs_digest"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    head_sha: str = Field(primary_key=True)
    check_name: str = Field(primary_key=True, sa_type=UserText)
    inputs_digest: str = Field(primary_key=True)


def needs_of(session: Session, repository_id: int, head_sha: str) -> set[Identity]:
    query = select(NeedRow).filter_by(repository_id=repository_id, head_sha=head_sha)
    return {(row.check_name, row.inputs_digest) for row in session.exec(query)}


def save_needs(
    session: Session, repository_id: int, head_sha: str, needs: Collection[Identity]
) -> None:
    """Check for missed evidence after this, in the same transaction.

    Whoever stores a receipt locks the ledger too, so one of the two sees what the other wrote.
    """
    if needs_of(session, repository_id, head_sha) == set(needs):
        return
    lock_ledger(session, repository_id)
    session.exec(delete(NeedRow).filter_by(repository_id=repository_id, head_sha=head_sha))
    for check, digest in needs:
        row = NeedRow(
            repository_id=repository_id, head_sha=head_sha, check_name=check, inputs_digest=digest
        )
        add_if_absent(session, row)


def heads_that_need(session: Session, repository_id: int, identity: Identity) -> set[str]:
    check, digest = identity
    query = select(NeedRow.head_sha).filter_by(
        repository_id=repository_id, check_name=check, inputs_digest=digest
    )
    return set(session.exec(query))
