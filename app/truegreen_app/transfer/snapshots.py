"""SQLite files as of one moment: the form of every backup, and the source of every load."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from truegreen_app.store.database import LOCK_WAIT_SECONDS, Database, DatabaseError


def write_snapshot(source: Path, target: Path) -> None:
    """Writers carry on meanwhile, and the source is only read."""
    if not source.is_file():
        raise DatabaseError(f"There is no database file at {source}.")
    target.touch(mode=0o600)
    address = f"{source.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_SECONDS)) as connection:
            if not connection.execute("PRAGMA table_info(ledger_heads)").fetchall():
                raise DatabaseError(f"{source} is not a Truegreen database.")
            connection.execute("VACUUM INTO ?", (str(target),))
    except sqlite3.Error as error:
        raise DatabaseError(f"Cannot copy {source}: {error}.") from error


@contextmanager
def scratch_database(source: Path | None = None) -> Iterator[Database]:
    """A migrated copy of the file, which thus stays as it is. Without a file, an empty one."""
    with TemporaryDirectory(prefix="truegreen-") as folder:
        file = Path(folder) / "scratch.db"
        if source:
            write_snapshot(source, file)
        with closing(Database(f"sqlite:///{file}")) as database:
            database.shown = str(source or file)
            database.migrate()
            yield database
