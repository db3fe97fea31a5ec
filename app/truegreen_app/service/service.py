"""The running App: its database and, unless it only serves the web, its workers."""

import threading
from datetime import UTC, datetime
from functools import partial
from typing import Self

from sqlalchemy.exc import SQLAlchemyError

from truegreen_app.admin.setup.registration import Registration
from truegreen_app.background.cluster.back_offs import SharedWaits
from truegreen_app.background.cluster.replica import Replica
from truegreen_app.background.context import Context
from truegreen_app.background.job import Clock
from truegreen_app.background.queue import BackgroundQueue
from truegreen_app.background.recent import RecentFacts
from truegreen_app.background.workflows import migrate_all
from truegreen_app.github.client import GitHubApp
from truegreen_app.github.spending import count_call
from truegreen_app.github.wire import Call
from truegreen_app.metrics import Metrics
from truegreen_app.service.handlers import JobRunner
from truegreen_app.service.timers import Timers
from truegreen_app.service.users import Users
from truegreen_app.service.webhooks.deliveries import apply_inbox
from truegreen_app.settings import Credentials, Role, Settings
from truegreen_app.store.background.jobs import count_active_jobs
from truegreen_app.store.database import Database

DRAIN_SECONDS = 60.0


def system_clock() -> datetime:
    return datetime.now(UTC)


class Service:
    """Verdicts, timers and retries read `clock`. Heartbeats and sweeps go by the database's."""

    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.settings = settings
        self.clock = clock
        self.metrics = Metrics()
        self.database = Database(
            settings.database_url,
            idle_seconds=settings.takeover_seconds,
            is_shared=settings.role is not Role.ALL,
            connections=settings.database_connections,
        )
        self.replica = Replica(self.database, settings.role, settings.takeover_seconds)
        self.queue = BackgroundQueue(self.database, clock, self.replica)
        self.credentials: Credentials | None = None
        self.registration = Registration(settings, lambda: self.credentials, self.use_credentials)
        self.users: Users | None = None  # set together with `context`
        self._runner: JobRunner | None = None
        self._activating = threading.Lock()
        self._timers = Timers(settings, self.database, self.queue, self.replica)

    def start(self) -> None:
        """Bring the database up to date. The workers start with `use_credentials`."""
        migrate_all(self.database)
        self.replica.join()

    def use_credentials(self, credentials: Credentials) -> None:
        """Take webhooks and run jobs as this App from now on. It may be called again."""
        key = credentials.private_key.get_secret_value()
        github = GitHubApp(
            credentials.app_id,
            key,
            self.settings.github_api_url,
            observer=self._observe,
            waits=SharedWaits(self.database, self.clock),
        )
        context = Context(
            self.settings,
            self.clock,
            self.database,
            self.queue,
            self.metrics,
            github,
            RecentFacts(),
            partial(apply_inbox, self.database, self.queue),
        )
        with self._activating:
            self.users = Users(github, self.database, self.clock)
            if self._runner is None:
                self._runner = JobRunner(context)
                if self.settings.role.runs_jobs:
                    self.queue.start(self._runner.run)
                    self._timers.start()
            self._runner.context = context
            self.credentials = credentials
        self.sweep()

    def _observe(self, call: Call) -> None:
        self.metrics.observe_call(call)
        count_call(call)

    def stop(self) -> None:
        self._timers.stop()
        self.queue.stop()
        self.replica.leave()
        if self._runner:
            self._runner.context.github.close()
        self.database.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def context(self) -> Context | None:
        """None until the App has its credentials."""
        return self._runner.context if self._runner else None

    @property
    def github(self) -> GitHubApp | None:
        return self._runner.context.github if self._runner else None

    def sweep(self) -> None:
        """Queue a comparison with GitHub of all that is due. `drain` waits for it."""
        self._timers.sweep_now()

    def retry_now(self) -> int:
        """Queue the jobs that wait for a retry, and count them. A rate limit still holds them."""
        return self.queue.release_retries()

    def drain(self, timeout: float = DRAIN_SECONDS) -> None:
        """Return once nothing is due, queued or running. Raises if a job has crashed."""
        if self._runner is None:
            return
        self.queue.release_due()
        self.queue.wait_until_idle(timeout)
        if crashes := list(self._runner.crashes):
            self._runner.crashes.clear()
            raise ExceptionGroup("Jobs crashed.", crashes)

    def why_not_ready(self) -> str | None:
        if self.credentials is None:
            return "The App has no credentials yet."
        is_working = self.queue.is_running and self._timers.is_running
        if self.settings.role.runs_jobs and not is_working:
            return "The workers are not running."
        try:
            with self.database.reading() as session:
                count_active_jobs(session)
        except SQLAlchemyError:
            return "The database does not answer."
        return None
