"""SQLite files as of one moment: the form of every backup, and the source of every load."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import StaticPool, create_engine

from truegreen_app.store.database import Database, DatabaseError
from truegreen_app.store.postgresql import WAIT_SECONDS


class ScratchDatabase(Database):
    """SQLite unlinks a nameless database as it creates it, so not even a kill leaves a copy."""

    def __init__(self, shown: str) -> None:
        super().__init__("sqlite://")
        self.shown = shown
        self.connection = sqlite3.connect("", isolation_level="IMMEDIATE")
        self.engine = create_engine(
            "sqlite://", creator=lambda: self.connection, poolclass=StaticPool, hide_parameters=True
        )

    def write_to(self, target: Path) -> None:
        with _copying(self.shown):
            _write(self.connection, target)

    def close(self) -> None:
        super().close()
        self.connection.close()


def write_snapshot(source: Path, target: Path) -> None:
    with _opened(source) as connection:
        _write(connection, target)


@contextmanager
def scratch_database(source: Path | None = None) -> Iterator[ScratchDatabase]:
    """A migrated copy of the file, which thus stays as it is. Without a file, an empty one."""
    with closing(ScratchDatabase(str(source or "the temporary database"))) as database:
        if source:
            with _opened(source) as connection:
                connection.backup(database.connection)
        database.migrate()
        yield database


@contextmanager
def _opened(source: Path) -> Iterator[sqlite3.Connection]:
    """Writers carry on meanwhile, and the source is only read."""
    if not source.is_file():
        raise DatabaseError(f"There is no database file at {source}.")
    address = f"{source.absolute().as_uri()}?mode=ro"
    with (
        _copying(str(source)),
        closing(sqlite3.connect(address, uri=True, timeout=WAIT_SECONDS)) as connection,
    ):
        if not connection.execute("PRAGMA table_info(ledger_heads)").fetchall():
            raise DatabaseError(f"{source} is not a Truegreen database.")
        yield connection


@contextmanager
def _copying(source: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise DatabaseError(f"Cannot copy {source}: {error}.") from error


def _write(connection: sqlite3.Connection, target: Path) -> None:
    target.touch(mode=0o600)
    connection.execute("VACUUM INTO ?", (str(target),))
