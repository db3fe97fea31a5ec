"""Copies every table from one database to another, and checks what has arrived."""

from dataclasses import dataclass

from sqlalchemy import Table, func, inspect, select
from sqlalchemy.exc import DataError
from sqlmodel import Session, col

from truegreen_app.store.background.replicas import ReplicaRow
from truegreen_app.store.database import Database, DatabaseError
from truegreen_app.store.ledger.ledger import LedgerHeadRow, LedgerRow, ledger_entries, ledger_head
from truegreen_app.store.schema import METADATA
from truegreen_core.errors import TruegreenError
from truegreen_core.history.chain import ChainHead, verify_chain

ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Copied:
    rows: int
    ledgers: int
    broken: dict[int, str]  # by repository: what was wrong with its chain already in the source


def refuse_unless_empty(target: Database) -> None:
    """One that is migrated and has never been used counts as empty."""
    with target.reading() as session:
        names = set(inspect(session.connection()).get_table_names())
        foreign = set() if "alembic_version" in names else names
        used = {each.name for each in _tables() if each.name in names and _count(session, each)}
    if found := sorted(foreign | used):
        raise DatabaseError(
            f"{target.shown} is not empty (it has {found[0]}), and nothing was changed. "
            "Name a new database."
        )


def copy_tables(source: Session, target: Session) -> Copied:
    """Both must be fully migrated. The caller's transaction makes it all or nothing."""
    rows = sum(_copy_table(source, target, table) for table in _tables())
    chains = _chains(target)
    if chains != _chains(source):
        raise DatabaseError("The ledgers differ after the copy, so it was undone.")
    broken = {key: fault for key, fault in chains.items() if isinstance(fault, str)}
    return Copied(rows, len(chains), broken)


def _tables() -> list[Table]:
    # Heartbeats describe the processes on one database, and would be untrue of another.
    return [table for table in METADATA.sorted_tables if table.name != ReplicaRow.__tablename__]


def _copy_table(source: Session, target: Session, table: Table) -> int:
    query = select(table).execution_options(yield_per=ROWS_AT_ONCE)
    for batch in source.connection().execute(query).mappings().partitions():
        try:
            target.connection().execute(table.insert(), [dict(row) for row in batch])
        except DataError as error:
            raise DatabaseError(f"A row of {table.name} was refused: {error.orig}") from error
    expected, found = _count(source, table), _count(target, table)
    if found != expected:
        raise DatabaseError(f"{table.name} has {found} rows after the copy, not {expected}.")
    _continue_numbering(target, table)
    return found


def _continue_numbering(target: Session, table: Table) -> None:
    """PostgreSQL's sequences do not notice rows that bring their own ids."""
    column = table.autoincrement_column
    if column is not None and target.get_bind().dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        target.connection().execute(select(func.setval(sequence, func.max(column))))


def _count(session: Session, table: Table) -> int:
    return session.connection().execute(select(func.count()).select_from(table)).scalar_one()


def _chains(session: Session) -> dict[int, ChainHead | str]:
    owners = select(col(LedgerHeadRow.repository_id)).union(select(col(LedgerRow.repository_id)))
    return {owner: _head_or_fault(session, owner) for owner in session.scalars(owners).all()}


def _head_or_fault(session: Session, repository_id: int) -> ChainHead | str:
    try:
        head = verify_chain(ledger_entries(session, repository_id))
    except TruegreenError as error:
        return str(error)
    except ValueError:
        return "An entry cannot be read."
    return head if head == ledger_head(session, repository_id) else "The recorded head is another."
