"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import (
    Connection,
    Engine,
    Insert,
    bindparam,
    create_engine,
    event,
    inspect,
    literal,
    make_url,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import class_mapper
from sqlmodel import Session, SQLModel, select
from sqlmodel.sql.expression import SelectOfScalar

from truegreen_app.store.postgresql import (
    WAIT_SECONDS,
    explained,
    postgresql_engine,
    why_encoding_is_unfit,
)
from truegreen_core.errors import TruegreenError

MIGRATIONS = Path(__file__).with_name("migrations")
POOL_SIZE = 20

Row = TypeVar("Row", bound=SQLModel)


class DatabaseError(TruegreenError):
    """The database cannot be opened or brought up to date."""


class Database:
    def __init__(
        self, url: str, *, idle_seconds: float = 0, is_shared: bool = False, connections: int = 30
    ) -> None:
        """PostgreSQL ends a transaction that idles for `idle_seconds`, and so frees its locks.

        On SQLite, processes that say the database `is_shared` write under a file lock.
        """
        self.engine = _create_engine(url, idle_seconds, connections)
        self.shown = self.engine.url.set(query={}).render_as_string().replace("+psycopg", "", 1)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        # SQLite has one writer, and its own waiting sleeps in ever longer steps. A lock is quicker.
        self._write_lock = threading.Lock()
        self._line = threading.Lock()  # all but urgent writers pass it first
        self._is_shared = is_shared

    @property
    def file(self) -> Path:
        """Where a SQLite database lies."""
        return Path(self.engine.url.database or "")

    def revision(self) -> str | None:
        with self.engine.connect() as connection:
            return _revision(connection)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def writing(self, *, urgent: bool = False) -> Iterator[Session]:
        """One transaction. Never call GitHub inside it: on SQLite it holds up every webhook.

        An `urgent` one waits for the present writer only, however many others are waiting.
        """
        with self._one_writer(urgent), self.reading() as session, session.begin():
            if self.is_sqlite:
                # SQLite has no row locks, so the write lock is taken before the first read.
                with self._next_in_line():
                    session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session

    def _next_in_line(self) -> AbstractContextManager[object]:
        """While one process waits for the write lock, another cannot take it again and again."""
        if not self._is_shared:
            return nullcontext()
        try:
            return FileLock(f"{self.file}-next", mode=0o600).acquire(1, poll_interval=0.001)
        except (
            OSError
        ):  # a timeout too. This only orders the wait, and SQLite's lock still decides.
            return nullcontext()

    @contextmanager
    def _one_writer(self, urgent: bool) -> Iterator[None]:
        locks = (self._write_lock,) if urgent else (self._line, self._write_lock)
        with ExitStack() as held:
            for lock in locks if self.is_sqlite else ():
                # They only order the wait. Past a timeout, SQLite itself waits or refuses.
                if not lock.acquire(timeout=1):
                    break
                held.callback(lock.release)
            yield

    def migrate(self, revision: str = "head") -> None:
        shown = self.shown
        try:
            if self.is_sqlite:
                _create_private_file(self.file)
            with self.writing() as session:
                if not self.is_sqlite:
                    # Replicas that start together migrate one after the other.
                    session.connection().exec_driver_sql("SET LOCAL lock_timeout = 0")
                    session.connection().exec_driver_sql("SELECT pg_advisory_xact_lock(7467)")
                    self._require_fit_encoding(session)
                if _revision(session.connection()) != _newest_revision():
                    self._upgrade(session, revision)
        except OSError as error:
            raise DatabaseError(f"Cannot create {shown}: {error.strerror}.") from error
        except DBAPIError as error:
            cause = explained(error, self.engine.url)
            raise DatabaseError(f"Cannot use the database {shown}: {cause}") from error

    def _upgrade(self, session: Session, revision: str) -> None:
        # Imported late: Alembic stays in memory, and most starts have nothing to migrate.
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config(attributes={"connection": session.connection()})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        try:
            command.upgrade(config, revision)
        except CommandError as error:
            raise DatabaseError(
                f"{self.shown} was written by a newer Truegreen, or by another program: {error}."
            ) from error

    def _require_fit_encoding(self, session: Session) -> None:
        """A database that is in use already stays open, so that it can be backed up."""
        is_new = _revision(session.connection()) is None
        if is_new and (cause := why_encoding_is_unfit(session.connection())):
            raise DatabaseError(f"Cannot use the database {self.shown}: {cause}")

    def close(self) -> None:
        self.engine.dispose()


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _newest_revision() -> str:
    """Read as text, since importing a migration imports Alembic."""
    texts = (path.read_text(encoding="utf-8") for path in MIGRATIONS.glob("versions/*.py"))
    return max(found[1] for found in re.finditer(r'(?m)^revision = "(\d+)"', "\n".join(texts)))


def insert(session: Session, table: type[SQLModel]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can say what happens on a conflict."""
    on_sqlite = session.get_bind().dialect.name == "sqlite"
    return sqlite.insert(table) if on_sqlite else postgresql.insert(table)


def insert_unless_taken(session: Session, table: type[SQLModel]) -> Insert:
    return _insert_unless_taken(table, session.get_bind().dialect.name == "sqlite")


# Building a statement costs more than running it, so those that every webhook needs are kept.
@cache
def _insert_unless_taken(table: type[SQLModel], on_sqlite: bool) -> Insert:
    return (sqlite.insert if on_sqlite else postgresql.insert)(table).on_conflict_do_nothing()


@cache
def _locking_select(table: type[SQLModel]) -> SelectOfScalar[Any]:
    key = class_mapper(table).primary_key
    query = select(table).where(*(part == bindparam(f"key{n}") for n, part in enumerate(key)))
    # What the session read before it had the lock may be out of date.
    return query.with_for_update().execution_options(populate_existing=True)


def lock_row(session: Session, table: type[Row], key: Sequence[object]) -> Row | None:
    values = {f"key{n}": part for n, part in enumerate(key)}
    return session.exec(_locking_select(table), params=values).first()


def add_if_absent(session: Session, row: SQLModel) -> None:
    """Insert the row unless its key is taken, even by a transaction that runs at the same time."""
    session.flush()
    session.connection().execute(insert_unless_taken(session, type(row)), row.model_dump())


def add_if_new(session: Session, row: SQLModel) -> bool:
    """Like `add_if_absent`, and says whether the row was inserted."""
    statement = insert_unless_taken(session, type(row)).returning(literal(1))
    return session.connection().execute(statement, row.model_dump()).first() is not None


def lock_or_add(session: Session, new: Row) -> Row:
    """Lock the row that has the key of `new`, which is inserted first if there is none."""
    table = type(new)
    key = class_mapper(table).primary_key_from_instance(new)
    while (row := lock_row(session, table, key)) is None:
        add_if_absent(session, new)
    return row


def _create_engine(text: str, idle_seconds: float, connections: int) -> Engine:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise DatabaseError("The database's URL is not a valid address.") from None
    if url.get_backend_name() != "sqlite":
        return postgresql_engine(url, idle_seconds, connections)
    engine = create_engine(
        url,
        pool_size=POOL_SIZE,
        hide_parameters=True,
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": "IMMEDIATE"},
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: Any, _record: object) -> None:
    # FULL, because an acknowledged delivery must survive a power cut.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _create_private_file(path: Path) -> None:
    """The database holds private repositories' workflows. SQLite's side files copy this mode."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
