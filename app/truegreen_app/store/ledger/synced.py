"""The chains that users sync, one for each clone and user. The entries are in the history."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, select

from truegreen_app.store.columns import UserText
from truegreen_app.store.database import lock_or_add
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_core.history.chain import GENESIS, ChainHead, Entry


@dataclass(frozen=True)
class ChainKey:
    repository_id: int
    user_id: int  # not the login, which can pass to someone else
    clone: str


class SyncedChainRow(SQLModel, table=True):
    """Writers lock this row, so the chain cannot fork."""

    __tablename__ = "synced_chains"

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    user_id: int = Field(primary_key=True, sa_type=BigInteger)
    clone: str = Field(primary_key=True)
    login: str = Field(sa_type=UserText)
    sequence: int = Field(default=0, sa_type=BigInteger)
    hash: str = GENESIS
    synced_at: datetime

    @property
    def head(self) -> ChainHead:
        return ChainHead(sequence=self.sequence, hash=self.hash)


class SyncedEntryRow(SQLModel, table=True):
    __tablename__ = "synced_entries"
    __table_args__ = (Index("ix_synced_entries_hash", "repository_id", "hash"),)

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    user_id: int = Field(primary_key=True, sa_type=BigInteger)
    clone: str = Field(primary_key=True)
    sequence: int = Field(primary_key=True, sa_type=BigInteger)
    hash: str
    history_sequence: int = Field(sa_type=BigInteger)  # of the `entry_synced` that holds it


def chain_head(session: Session, key: ChainKey) -> ChainHead:
    row = session.get(SyncedChainRow, vars(key))
    return row.head if row else ChainHead()


def lock_chain(session: Session, key: ChainKey, login: str, now: datetime) -> SyncedChainRow:
    row = lock_or_add(session, SyncedChainRow(**vars(key), login=login, synced_at=now))
    row.login, row.synced_at = login, now
    return row


def stored_hash(session: Session, key: ChainKey, sequence: int) -> str | None:
    row = session.get(SyncedEntryRow, {**vars(key), "sequence": sequence})
    return row.hash if row else None


def place_in_history(session: Session, repository_id: int, entry_hash: str) -> int | None:
    """Where this very entry already stands, if another chain brought it."""
    query = select(SyncedEntryRow.history_sequence)
    return session.exec(query.filter_by(repository_id=repository_id, hash=entry_hash)).first()


def extend_chain(
    session: Session, chain: SyncedChainRow, entry: Entry, history_sequence: int
) -> None:
    chain.sequence, chain.hash = entry.sequence, entry.hash
    fields = chain.model_dump(exclude={"login", "synced_at"})
    session.add(SyncedEntryRow(**fields, history_sequence=history_sequence))


def original_entry(session: Session, repository_id: int, history_sequence: int) -> Entry:
    row = session.get_one(LedgerRow, (repository_id, history_sequence))
    return Entry.model_validate(row.entry.event["entry"])
