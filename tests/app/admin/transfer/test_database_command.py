"""`truegreen-app database`: a used database is copied, backed up and restored, and then serves."""

import io
import os
import sqlite3
from contextlib import closing, redirect_stderr, redirect_stdout

import pytest
import structlog
from sqlalchemy import Column, Integer, MetaData, Table, select

from tests.support.postgres import shared_postgres
from tests.support.service import credentials_for, database_url, settings_for
from tests.support.submissions import FILES, run_check
from truegreen_app.admin.transfer import tables
from truegreen_app.admin.transfer.snapshots import scratch_database
from truegreen_app.audit.verify import verify_ledger
from truegreen_app.cli.main import main
from truegreen_app.service.service import Service
from truegreen_app.settings import Role
from truegreen_app.store.database import Database
from truegreen_app.store.schema import METADATA
from truegreen_app.web.server import WebServer
from truegreen_simulator.github import GitHub


@pytest.fixture
def command(monkeypatch, tmp_path):
    def command(url, *words):
        for name in [name for name in os.environ if name.startswith("TRUEGREEN_")]:
            if not name.startswith("TRUEGREEN_TESTS_"):
                monkeypatch.delenv(name)
        monkeypatch.setenv("TRUEGREEN_DATA_DIR", str(tmp_path))
        monkeypatch.setenv("TRUEGREEN_DATABASE_URL", url)
        # Not capsys: DBOS keeps the stream that it first logs to, and capsys closes it.
        said = io.StringIO()
        with redirect_stdout(said), redirect_stderr(said):
            code = main(["database", *map(str, words)])
        return code, said.getvalue()

    logging = structlog.get_config()
    yield command
    structlog.configure(**logging)


@pytest.fixture
def github(own_service):
    with GitHub() as github:
        yield github


class Serving:
    def __init__(self, github, folder, url, role=Role.ALL):
        self.github = github
        self.service = Service(settings_for(github, folder, database_url=url, role=role))

    def __enter__(self):
        self.service.start()
        self.web = WebServer(self.service).__enter__()
        self.github.app.webhook_url = f"{self.web.url}/webhook"
        self.service.use_credentials(credentials_for(self.github))
        return self

    def settle(self):
        for _ in range(2):
            self.github.webhooks.drain()
            self.service.drain()

    def __exit__(self, *_):
        self.github.webhooks.drain()
        self.web.stop()
        self.service.stop()


def contents(url, but=("replicas", "jobs")):
    with closing(Database(url)) as database, database.engine.connect() as connection:
        return {
            table.name: sorted(connection.execute(select(table)).all(), key=str_in_utc)
            for table in METADATA.sorted_tables
            if table.name not in but
        }


def str_in_utc(row):
    return [str(value.timestamp() if hasattr(value, "timestamp") else value) for value in row]


def test_a_used_database_moves_to_postgresql_and_back(command, github, tmp_path):
    source, target = database_url(tmp_path, "sqlite"), shared_postgres().create_database()
    repository = github.create_repository("org/project", FILES)
    with Serving(github, tmp_path, source) as serving:
        proven = repository.open_pull_request({"src/app.py": "a = 2\n"})
        run_check(proven)
        serving.settle()
    with Serving(github, tmp_path, source, Role.WEB):
        waiting = repository.open_pull_request({"src/app.py": "a = 3\n"})
        code, said = command(source, "copy", target)
        assert (code, "Stop the service first." in said) == (2, True)
    before = contents(source)
    assert (proven.check().state, waiting.check(), len(before["evidence"])) == ("success", None, 1)

    code, said = command(source, "copy", target)

    assert (code, "Intact ledgers: 1." in said) == (0, True)
    assert contents(target) == contents(source) == before
    assert "is not empty" in command(source, "copy", target)[1]
    # With no list of installations the sweep finds nothing, so only the carried job can help.
    github.faults.inject(502, times=None, path="/app/installations$")
    with Serving(github, tmp_path, target) as serving:
        serving.settle()
        assert waiting.check().state == "in_progress"
        run_check(waiting)
        serving.settle()
        assert waiting.check().state == "success"
        assert verify_ledger(serving.service.database, repository.id).is_intact
        assert command(target, "backup", tmp_path / "backup")[0] == 0

    for restored in (f"sqlite:///{tmp_path}/new/restored.db", shared_postgres().create_database()):
        assert command(restored, "restore", tmp_path / "backup")[0] == 0
        changing = ("replicas", "jobs", "gates")
        assert contents(restored, changing) == contents(target, changing)


def test_a_restore_withdraws_a_pass_that_was_published_after_the_backup(command, github, tmp_path):
    url, backup = database_url(tmp_path, "sqlite"), tmp_path / "my backup?.db"
    pull = github.create_repository("org/project", FILES).open_pull_request({"src/app.py": "2"})
    with Serving(github, tmp_path, url) as serving:
        run_check(pull, "fail")
        serving.settle()
        assert command(url, "backup", backup)[0] == 0
        pull.comment("/truegreen override The failure is understood.", by="admin")
        serving.settle()
        assert pull.check().state == "neutral"
    assert backup.stat().st_mode & 0o077 == 0
    written, restored = backup.read_bytes(), f"sqlite:///{tmp_path / 'restored.db'}"

    assert command(restored, "restore", backup)[0] == 0

    github.faults.inject(502, times=None, path="/app/installations$|/comments$")
    with Serving(github, tmp_path, restored) as serving:
        serving.settle()
        assert pull.check().state == "failure"
    assert backup.read_bytes() == written

    with closing(sqlite3.connect(backup)) as connection, connection:
        connection.execute("UPDATE ledger_entries SET hash = 'edited' WHERE sequence = 1")
    code, said = command(f"sqlite:///{tmp_path / 'third.db'}", "restore", backup)
    assert (code, "was broken before the copy" in said) == (10, True)


def test_a_later_table_is_copied_and_its_numbering_goes_on(monkeypatch):
    later = Table("later", MetaData(), Column("id", Integer, primary_key=True))
    monkeypatch.setattr(tables, "METADATA", later.metadata)
    url = shared_postgres().create_database()
    with scratch_database() as source, closing(Database(url)) as target:
        target.migrate()
        with source.writing() as reader, target.writing() as writer:
            for session in (reader, writer):
                later.create(session.connection())
            reader.connection().execute(later.insert(), [{"id": 1}, {"id": 41}])

            assert tables.copy_tables(reader, writer).rows == 2
            assert writer.connection().scalar(later.insert().returning(later.c.id)) == 42


def test_mistakes_are_named_and_change_nothing(command, tmp_path):
    url, absent = f"sqlite:///{tmp_path / 'a.db'}", f"sqlite:///{tmp_path / 'absent.db'}"
    notes, foreign, backup = tmp_path / "notes.txt", tmp_path / "foreign.db", tmp_path / "backup"
    notes.write_text("Not a database. " * 100)
    with closing(sqlite3.connect(foreign)) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    assert "is up to date" in command(url, "migrate")[1]
    assert command(url, "backup", backup)[0] == 0
    nowhere = f"postgresql://admin:hunter2@/truegreen?host={tmp_path}"

    for database, words, expected in [
        (url, ["backup", notes], "exists already"),
        (url, ["backup", tmp_path / "no" / "folder"], "No such file or directory"),
        (absent, ["backup", tmp_path / "new"], "no database file"),
        (absent, ["copy", nowhere], "no database file"),
        (absent, ["restore", tmp_path / "new"], "no database file"),
        (absent, ["restore", notes], "file is not a database"),
        (absent, ["restore", foreign], "not a Truegreen database"),
        (f"sqlite:///{foreign}", ["restore", backup], "not empty (it has recipes)"),
        (url, ["copy", absent], "must start with postgresql://"),
        (url, ["copy", nowhere], "The copy failed"),
        (nowhere, ["copy", nowhere], "only SQLite is copied"),
    ]:
        code, said = command(database, *words)
        assert (code, expected in said, "hunter2" in said) == (2, True, False), said

    assert not {"absent.db", "new"} & {path.name for path in tmp_path.iterdir()}
    assert notes.read_text() == "Not a database. " * 100
