"""The real service and the simulated GitHub, talking over loopback.

def test_a_failed_job_blocks(gate):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "failure"})
    assert gate.check(pull).state == "failure"
"""

import copy
import itertools
import os
from contextlib import ExitStack
from functools import cache

from sqlalchemy import event
from sqlmodel import delete, update

from tests.support.postgres import shared_postgres
from truegreen_app.gates.evaluation import FAILURES_TO_EXPLAIN
from truegreen_app.service.service import Service
from truegreen_app.settings import Credentials, Settings
from truegreen_app.store.background.back_offs import BackOffRow
from truegreen_app.store.background.jobs import JobRow
from truegreen_app.store.gates.verdicts import latest_verdict, load_facts
from truegreen_app.store.ledger.ledger import ledger_entries
from truegreen_app.store.subjects.repositories import InstallationRow, RepositoryRow
from truegreen_app.web.server import WebServer
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_simulator.github import GitHub

CI = """\
on: [pull_request, merge_group]
jobs:
  test:
    runs-on: ubuntu-latest
    steps: [{run: pytest}]
"""
CI_PATH = ".github/workflows/ci.yml"
MANUAL_URL = "https://manual.invalid/findings"
# `postgresql` runs tests/app on it too. The scenarios always run on both.
DATABASE_KIND = os.environ.get("TRUEGREEN_TESTS_DATABASE", "sqlite")
_owners = itertools.count(1)


def database_url(folder, kind=DATABASE_KIND):
    """The database that belongs to this folder."""
    if kind == "sqlite":
        return f"sqlite:///{folder / 'truegreen.db'}"
    assert kind == "postgresql", f"No database is called {kind}."
    return _postgresql_url(folder)


@cache
def _postgresql_url(_folder):
    return shared_postgres().create_database()


def settings_for(github, folder, **changes):
    """Every address is the simulator's, and the sweep runs only when a test asks for it."""
    values = {
        "data_dir": folder,
        "database_url": database_url(folder),
        "public_url": "",
        "manual_url": MANUAL_URL,
        "github_url": github.url,
        "github_api_url": github.api_url,
        "oidc_issuer": github.oidc_issuer,
        "start_grace_seconds": 300,
        "sweep_seconds": 86_400,
        "redelivery_seconds": 0,
        # All tests share one address.
        "rate_limit_per_caller": 0,
        "rate_limit_per_address": 0,
        "rate_limit_failed_sign_ins": 0,
    }
    return Settings(**values | changes)


def credentials_for(github):
    app = github.app
    return Credentials(
        app_id=app.id,
        private_key=app.private_key,
        webhook_secret=app.webhook_secret,
        client_id=app.client_id,
        client_secret=app.client_secret,
    )


class Gate:
    """A running service and its GitHub. Each method that reads a result settles first."""

    def __init__(self, folder, database_kind=DATABASE_KIND):
        with ExitStack() as stack:
            self.github = stack.enter_context(GitHub())
            url = database_url(folder, database_kind)
            settings = settings_for(self.github, folder, database_url=url)
            self.service = stack.enter_context(Service(settings, clock=self.github.clock.now))
            self.url = stack.enter_context(WebServer(self.service)).url
            self.service.settings.public_url = self.url
            self.service.use_credentials(credentials_for(self.github))
            self.github.app.webhook_url = f"{self.url}/webhook"
            self._app = copy.deepcopy(vars(self.github.app))
            self.settle()
            self._stack = stack.pop_all()

    def close(self):
        self._stack.close()

    def stop_waiting_for_the_disk(self):
        """No test cuts the power. Benchmarks do not call this."""
        database = self.service.database
        if database.is_sqlite:
            pragma = "PRAGMA synchronous=OFF"
            event.listen(database.engine, "connect", lambda opened, _: opened.execute(pragma))
            database.engine.dispose()

    def repository(self, files=None, **options):
        """A new repository in an installation of its own. By default it has `CI`."""
        files = {CI_PATH: CI} if files is None else files
        repository = self.github.create_repository(f"org-{next(_owners)}/project", files, **options)
        self.settle()
        return repository

    def settle(self, retries=FAILURES_TO_EXPLAIN):
        """Wait until no webhook is on its way and no job is left to run.

        A job that failed is retried at once, a few times, so a lasting fault still returns.
        A rate limit lasts until the clock is advanced.
        """
        self._drain()
        for _ in range(retries):
            if not self.service.retry_now():
                break
            self._drain()

    def _drain(self):
        webhooks, delivered = self.github.webhooks, None
        while delivered != len(webhooks.deliveries):
            delivered = len(webhooks.deliveries)
            self.service.drain()
            webhooks.drain()
        unread = [each for each in webhooks.deliveries if each.status in (400, 500)]
        assert not unread, "The service could not read these webhooks."

    def sweep(self):
        self.settle()
        self.service.sweep()
        self.settle()

    def advance(self, seconds):
        """Let time pass, and the timers fire."""
        self.settle()
        self.github.clock.advance(seconds)
        self.settle()

    def check(self, subject):
        """The check run that the merge box reads for a pull request or merge group, or None."""
        self.settle()
        return subject.check(CHECK_NAME)

    def verdict(self, subject):
        """The stored verdict on the subject's head, whose `codes` name its findings."""
        self.settle()
        with self.service.database.reading() as session:
            row = latest_verdict(session, subject.repository.id, subject.head)
        return row.verdict if row else None

    def facts(self, subject):
        self.settle()
        with self.service.database.reading() as session:
            return load_facts(session, latest_verdict(session, subject.repository.id, subject.head))

    def ledger(self, repository):
        self.settle()
        with self.service.database.reading() as session:
            return list(ledger_entries(session, repository.id))

    def events(self, repository, kind):
        return [entry.event for entry in self.ledger(repository) if entry.event["type"] == kind]

    def reset(self):
        """Undo whatever a test did to the shared GitHub. Raises if a job crashed meanwhile."""
        github = self.github
        github.faults.clear()
        github.thaw()
        github.webhooks.take()
        vars(github.app).update(copy.deepcopy(self._app))
        try:
            self.settle(retries=0)
        finally:
            with self.service.database.writing() as session:
                session.exec(update(RepositoryRow).values(active=False))
                session.exec(update(InstallationRow).values(active=False))
                session.exec(delete(BackOffRow))
                session.exec(delete(JobRow).filter_by(queued=False, running=False))
            github.installations.clear()
            github.repositories.clear()
            github.repository_ids.clear()
            github.calls.clear()
            github.webhooks.emitted.clear()
            github.webhooks.deliveries.clear()
