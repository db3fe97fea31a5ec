"""How far the background check has verified each ledger, and what it found."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import BigInteger
from sqlmodel import Field, Session, SQLModel

from truegreen_app.store.columns import UserText
from truegreen_app.store.ledger.ledger import ledger_head
from truegreen_core.history.chain import GENESIS, ChainHead


class CheckpointRow(SQLModel, table=True):
    __tablename__ = "ledger_checkpoints"

    repository_id: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    # Every entry up to here has been verified at least once.
    sequence: int = Field(default=0, sa_type=BigInteger)
    hash: str = GENESIS
    checked_at: datetime | None = None
    # Where the pass from the start has come to, and when the last one ended.
    pass_sequence: int = Field(default=0, sa_type=BigInteger)
    pass_hash: str = GENESIS
    passed_at: datetime | None = None
    broken_at: int | None = Field(default=None, sa_type=BigInteger)
    cause: str | None = Field(default=None, sa_type=UserText)


@dataclass(frozen=True)
class ChainState:
    head: ChainHead
    verified: int  # entries from the first on; the rest are not checked yet
    checked_at: datetime | None
    passed_at: datetime | None  # when it was last read from the start to the checkpoint
    broken_at: int | None
    cause: str | None

    @property
    def is_broken(self) -> bool:
        return self.broken_at is not None


def chain_state(session: Session, repository_id: int) -> ChainState:
    row = session.get(CheckpointRow, repository_id) or CheckpointRow(repository_id=repository_id)
    verified = row.sequence if row.broken_at is None else min(row.sequence, row.broken_at - 1)
    head = ledger_head(session, repository_id)
    return ChainState(head, verified, row.checked_at, row.passed_at, row.broken_at, row.cause)
