"""The running App: its database, its workers and their timers."""

import threading
import time
from datetime import UTC, datetime
from typing import Self

import structlog
from sqlalchemy.exc import SQLAlchemyError

from truegreen_app.auth.users import Users
from truegreen_app.github.client import GitHubApp
from truegreen_app.jobs.context import Context
from truegreen_app.jobs.job import Clock, Job, Kind
from truegreen_app.jobs.queue import JobQueue
from truegreen_app.jobs.recent import RecentFacts
from truegreen_app.jobs.runner import JobRunner
from truegreen_app.metrics import Metrics
from truegreen_app.settings import Credentials, Settings
from truegreen_app.setup.registration import Registration
from truegreen_app.store.database import Database
from truegreen_app.store.jobs import count_active_jobs

log = structlog.get_logger()

TICK_SECONDS = 0.5
DRAIN_SECONDS = 60.0


def system_clock() -> datetime:
    return datetime.now(UTC)


class Service:
    """Verdicts, timers and retries read `clock`. Only the sweep's interval is in real time."""

    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.settings = settings
        self.clock = clock
        self.metrics = Metrics()
        self.database = Database(settings.database_url)
        self.queue = JobQueue(self.database, clock)
        self.credentials: Credentials | None = None
        self.registration = Registration(settings, lambda: self.credentials, self.use_credentials)
        self.users: Users | None = None  # set together with `context`
        self._runner: JobRunner | None = None
        self._activating = threading.Lock()
        self._stopping = threading.Event()
        self._ticker = threading.Thread(target=self._keep_time, name="timers", daemon=True)

    def start(self) -> None:
        """Bring the database up to date. The workers start with `use_credentials`."""
        self.database.migrate()

    def use_credentials(self, credentials: Credentials) -> None:
        """Take webhooks and run jobs as this App from now on. It may be called again."""
        key = credentials.private_key.get_secret_value()
        github = GitHubApp(
            credentials.app_id,
            key,
            self.settings.github_api_url,
            observer=self.metrics.observe_call,
        )
        context = Context(
            self.settings,
            self.clock,
            self.database,
            self.queue,
            self.metrics,
            github,
            RecentFacts(),
        )
        with self._activating:
            self.users = Users(github, self.database, self.clock)
            if self._runner is None:
                self._runner = JobRunner(context)
                self.queue.start(self._runner.run)
                self._ticker.start()
            self._runner.context = context
            self.credentials = credentials
        self.sweep()

    def stop(self) -> None:
        self._stopping.set()
        if self._ticker.is_alive():
            self._ticker.join()
        self.queue.stop()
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
        """Queue a comparison of every installation with GitHub. `drain` waits for it."""
        with self.queue.work() as work:
            work.prompt(Job(Kind.LIST_INSTALLATIONS))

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
        if not (self.queue.is_running and self._ticker.is_alive()):
            return "The workers are not running."
        try:
            with self.database.reading() as session:
                count_active_jobs(session)
        except SQLAlchemyError:
            return "The database does not answer."
        return None

    def _keep_time(self) -> None:
        swept_at = time.monotonic()
        while not self._stopping.wait(TICK_SECONDS):
            try:
                self.queue.release_due()
                if time.monotonic() - swept_at >= self.settings.sweep_seconds:
                    swept_at = time.monotonic()
                    self.queue.tidy()
                    self.sweep()
                    with self.queue.work() as work:
                        work.prompt(Job(Kind.TIDY))
            except Exception:
                log.exception("timers failed, and go on")
