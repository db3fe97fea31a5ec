"""Migrations, column types and the ledger's chain, on a real database."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.support.service import database_url
from truegreen_app.store.database import Database, DatabaseError
from truegreen_app.store.ledger.ledger import append_event, ledger_entries, ledger_head
from truegreen_app.store.schema import METADATA
from truegreen_app.store.subjects.decisions import CommandRow
from truegreen_core.history.chain import verify_chain
from truegreen_core.history.gate_events import RunsImported

NOW = datetime(2026, 1, 1, 12, tzinfo=timezone(timedelta(hours=2)))


@pytest.fixture
def database(tmp_path):
    database = Database(database_url(tmp_path))
    database.migrate()
    yield database
    database.close()


def test_the_migrations_build_what_the_models_declare(database):
    database.migrate()
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_large_ids_times_and_odd_text_come_back(database):
    values = {"source": "s", "via": "comment", "name": "x", "sender": "admin", "sent_at": NOW}
    with database.writing() as session:
        session.add(CommandRow(repository_id=2**40, argument="a\0'b", **values))
    with database.reading() as session:
        row = session.get_one(CommandRow, (2**40, "s"))

    assert (row.argument, row.sent_at, row.sent_at.tzinfo) == ("a\ufffd'b", NOW, UTC)


def test_writers_with_their_own_connections_keep_one_chain(database, tmp_path):
    def append_several(_):
        own = Database(database_url(tmp_path))
        for _ in range(5):
            with own.writing() as session:
                append_event(session, 7, RunsImported(head_sha="a" * 40, runs=()), NOW)
        own.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append_several, range(4)))

    with database.reading() as session:
        assert verify_chain(ledger_entries(session, 7)) == ledger_head(session, 7)
        assert (ledger_head(session, 7).sequence, ledger_head(session, 8).sequence) == (20, 0)


def test_a_database_of_a_newer_version_is_refused(database):
    with database.writing() as session:
        session.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")

    with pytest.raises(DatabaseError, match="newer Truegreen"):
        database.migrate()


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("Not a database. " * 100)

    with pytest.raises(DatabaseError, match=r"notes\.txt: file is not a database"):
        Database(f"sqlite:///{file}").migrate()
    assert file.read_text() == "Not a database. " * 100
