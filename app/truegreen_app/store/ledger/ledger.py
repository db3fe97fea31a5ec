"""Each repository's hash-chained ledger. Entries are only ever added."""

import json
from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, Session, SQLModel, col, select

from truegreen_app.store.database import lock_or_add
from truegreen_app.store.ledger.figures import add_figures, saved_by
from truegreen_app.store.ledger.flaky_checks import add_check_flakes
from truegreen_app.store.ledger.labels import add_labels
from truegreen_app.store.ledger.words import add_words
from truegreen_core.history.chain import GENESIS, ChainHead, Entry, Event, next_entry
from truegreen_core.history.listing import labels_of
from truegreen_core.history.search import searchable
from truegreen_core.history.sync_events import happening


class LedgerHeadRow(SQLModel, table=True):
    """Writers lock this row, so the chain cannot fork."""

    __tablename__ = "ledger_heads"

    repository_id: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    sequence: int = Field(default=0, sa_type=BigInteger)
    hash: str = GENESIS


class LedgerRow(SQLModel, table=True):
    __tablename__ = "ledger_entries"
    __table_args__ = (
        Index("ix_ledger_type", "repository_id", "type", "sequence"),
        Index("ix_ledger_time", "repository_id", "at"),
        Index("ix_ledger_pull_request", "repository_id", "pull_request", "sequence"),
        Index("ix_ledger_commit", "repository_id", "commit_sha", "sequence"),
    )

    repository_id: int = Field(primary_key=True, sa_type=BigInteger)
    sequence: int = Field(primary_key=True, sa_type=BigInteger)
    previous: str
    recorded_at: str
    event: str  # JSON
    hash: str
    # Copies for paging and search. The hash covers only the columns above.
    type: str
    at: datetime
    pull_request: int | None = Field(sa_type=BigInteger)
    commit_sha: str | None

    @property
    def entry(self) -> Entry:
        return Entry(
            sequence=self.sequence,
            previous=self.previous,
            recorded_at=self.recorded_at,
            event=json.loads(self.event),
            hash=self.hash,
        )


def lock_ledger(session: Session, repository_id: int) -> LedgerHeadRow:
    return lock_or_add(session, LedgerHeadRow(repository_id=repository_id))


def append_event(
    session: Session,
    repository_id: int,
    event: Event,
    now: datetime,
    *,
    pull_request: int | None = None,
    commit_sha: str | None = None,
    listed_as: str | None = None,
) -> Entry:
    """`listed_as` is the type of the event inside an `entry_synced`, which searches ask for."""
    head = lock_ledger(session, repository_id)
    entry = next_entry(ChainHead(sequence=head.sequence, hash=head.hash), event, now)
    head.sequence, head.hash = entry.sequence, entry.hash
    session.add(
        LedgerRow(
            repository_id=repository_id,
            **entry.model_dump(exclude={"event"}),
            event=json.dumps(entry.event, ensure_ascii=False, separators=(",", ":")),
            type=listed_as or event.type,
            at=now,
            pull_request=pull_request,
            commit_sha=commit_sha,
        )
    )
    seen = happening(entry)
    add_labels(session, repository_id, entry.sequence, labels_of(seen))
    saved_ms = saved_by(session, repository_id, seen)
    add_words(session, repository_id, [(entry.sequence, searchable(seen, saved_ms), saved_ms)])
    add_figures(session, repository_id, entry, seen, saved_ms)
    if seen.type == "receipt_accepted":
        add_check_flakes(session, repository_id, entry)
    return entry


def ledger_head(session: Session, repository_id: int) -> ChainHead:
    row = session.get(LedgerHeadRow, repository_id)
    return ChainHead(sequence=row.sequence, hash=row.hash) if row else ChainHead()


def ledger_entries(session: Session, repository_id: int) -> Iterator[Entry]:
    """Oldest first, fetched a few at a time."""
    query = select(LedgerRow).filter_by(repository_id=repository_id)
    for row in session.exec(
        query.order_by(col(LedgerRow.sequence)).execution_options(yield_per=500)
    ):
        yield row.entry
