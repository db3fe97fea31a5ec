"""The three moves. Each either completes, or leaves its target without data."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlmodel import Session, update

from truegreen_app.admin.transfer.snapshots import scratch_database, write_snapshot
from truegreen_app.admin.transfer.tables import Copied, copy_tables, refuse_unless_empty
from truegreen_app.background.job import Transaction
from truegreen_app.background.triggers import enqueue_merge_groups, enqueue_pull_requests
from truegreen_app.background.workflows import Workflows, migrate_all
from truegreen_app.store.background.jobs import find_jobs
from truegreen_app.store.background.replicas import live_replicas
from truegreen_app.store.database import Database, DatabaseError
from truegreen_app.store.gates.gates import GateRow
from truegreen_app.store.gates.stage_gates import StageGateRow
from truegreen_app.store.subjects.repositories import active_repositories


def copy_to_postgresql(source: Database, target: Database) -> Copied:
    if not source.is_sqlite:
        raise DatabaseError(
            f"TRUEGREEN_DATABASE_URL names {source.shown}, and only SQLite is copied. "
            "Use `backup` and `restore` to move from PostgreSQL."
        )
    if not source.file.is_file():
        raise DatabaseError(f"There is no database file at {source.file}.")
    # The write lock keeps a service from starting, and storing what the copy would lack.
    with source.writing(), scratch_database(source.file) as snapshot:
        _refuse_while_served(snapshot)
        return _load(snapshot, target, is_outdated=False)


def back_up(source: Database, file: Path) -> None:
    """A backup is a SQLite file, whichever database it was taken from."""
    if file.exists():
        raise DatabaseError(f"{file} exists already. Name a new file.")
    with TemporaryDirectory(prefix=".truegreen-", dir=file.parent) as folder:
        unfinished = Path(folder) / "backup"
        if source.is_sqlite:
            write_snapshot(source.file, unfinished)
        else:
            _back_up_postgresql(source, unfinished)
        unfinished.rename(file)


def restore(file: Path, target: Database) -> Copied:
    with scratch_database(file) as snapshot:
        return _load(snapshot, target, is_outdated=True)


def _back_up_postgresql(source: Database, file: Path) -> None:
    with scratch_database() as scratch:
        if source.revision() != scratch.revision():
            raise DatabaseError(
                f"{source.shown} was not migrated by this version of Truegreen. "
                "Back it up with the version that serves it."
            )
        with source.reading() as reader, scratch.writing() as writer:
            reader.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            copy_tables(reader, writer)
        scratch.write_to(file)


def _load(source: Database, target: Database, *, is_outdated: bool) -> Copied:
    if not target.is_sqlite or target.file.exists():
        refuse_unless_empty(target)
    migrate_all(target)
    _refuse_while_served(target)
    with source.reading() as reader, target.writing() as writer:
        copied = copy_tables(reader, writer)
        transaction = Transaction(writer, datetime.now(UTC), Workflows(target).enqueue)
        for row in find_jobs(writer):
            transaction.start_anew(row)
        if is_outdated:
            _mark_gates_in_doubt(writer)
            for repository in active_repositories(writer):
                enqueue_pull_requests(transaction, repository.id)
                enqueue_merge_groups(transaction, repository.id)
    return copied


def _mark_gates_in_doubt(session: Session) -> None:
    """Checks were written after the backup, and a pass among them may no longer be proven."""
    for table in (GateRow, StageGateRow):
        session.exec(update(table).values(in_doubt=True))


def _refuse_while_served(database: Database) -> None:
    with database.reading() as session:
        if replicas := live_replicas(session):
            raise DatabaseError(
                f"{database.shown} is in use by {replicas[0].id}. Stop the service first. "
                "One that was killed counts as running for TRUEGREEN_TAKEOVER_SECONDS more."
            )
