"""A history from before the index of words becomes searchable, and no entry changes."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, select, text

from tests.support.service import database_url
from truegreen_app.audit.background import advance_checkpoint
from truegreen_app.audit.verify import verify_ledger
from truegreen_app.store.database import Database
from truegreen_app.store.ledger.figures import figures_by_day
from truegreen_app.store.ledger.ledger import LedgerHeadRow, ledger_entries
from truegreen_app.store.views.history import HistoryFilter, history_page
from truegreen_app.web.pages.entry_lines import lines_of

SAMPLE = f"file:{Path(__file__).with_name('samples') / '0.1.0/truegreen.db'}?immutable=1"
HASHES = "SELECT sequence, hash, event FROM ledger_entries ORDER BY sequence"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request, tmp_path):
    """The release's tables and rows, not migrated yet."""
    sample = create_engine("sqlite://", creator=lambda: sqlite3.connect(SAMPLE, uri=True))
    with closing(Database(database_url(tmp_path, request.param))) as opened:
        opened.migrate("0010")
        with sample.connect() as source, opened.writing() as session:
            tables = MetaData()
            tables.reflect(session.connection(), only=lambda name, _: name != "alembic_version")
            stored = MetaData()
            stored.reflect(source)
            for table in tables.sorted_tables:
                for row in source.execute(select(stored.tables[table.name])).mappings():
                    session.connection().execute(table.insert(), _in_utc(row))
        yield opened
    sample.dispose()


def _in_utc(row):
    return {k: v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for k, v in row.items()}


def every_line_is_found(database):
    """By its own title. Returns the repository, and all lines."""
    with database.reading() as session:
        repository_id = session.scalars(select(LedgerHeadRow.repository_id)).one()
        lines = lines_of(session, repository_id, history_page(session, repository_id).rows)
        assert len(lines) == len(list(ledger_entries(session, repository_id)))
        for line in lines:
            found = history_page(session, repository_id, HistoryFilter(words=line.title.upper()))
            assert line.sequence in {row.sequence for row in found.rows}, line.title
        assert history_page(session, repository_id, HistoryFilter(words="forced")).rows == []
    return repository_id, lines


def test_a_stored_history_becomes_searchable_with_its_hashes_unchanged(database):
    with database.reading() as session:
        before = session.execute(text(HASHES)).all()
    database.migrate()

    repository_id, lines = every_line_is_found(database)
    with database.reading() as session:
        assert session.execute(text(HASHES)).all() == before
        days = figures_by_day(session, repository_id, lines[-1].at.date(), lines[0].at.date())
        listed = session.scalar(text("SELECT sum(saved_ms) FROM ledger_words"))
    assert sum(day["saved_ms"] for day in days.values()) == listed > 0
    assert verify_ledger(database, repository_id).problems == []


def test_what_an_older_replica_appends_during_the_upgrade_becomes_searchable(database):
    database.migrate()
    with database.writing() as session:
        repository_id = session.scalars(select(LedgerHeadRow.repository_id)).one()
        for table in ("ledger_words", "ledger_word_blocks"):
            session.execute(text(f"DELETE FROM {table}"))

    advance_checkpoint(database, repository_id, datetime.now(UTC))

    every_line_is_found(database)
