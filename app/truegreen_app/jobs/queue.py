"""The durable queue. DBOS runs the jobs; the `jobs` table coalesces them and holds their timers."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from dbos import DBOS, DBOSClient, DBOSConfig, EnqueueOptions
from sqlmodel import Session

from truegreen_app.jobs.job import Clock, Job, Kind, Turn, Work
from truegreen_app.store.database import Database
from truegreen_app.store.jobs import JobRow, count_active_jobs, due_jobs, retrying_jobs

APPLICATION = "truegreen"
QUEUE = "jobs"
WORKFLOW = "job"
# DBOS runs only what was queued under its own version, so an upgrade must not change this.
VERSION = "1"
WORKERS = 8
POLL_SECONDS = 0.1
STOP_SECONDS = 20.0
_WAKE_SECONDS = 0.01
_FORGET_AT_ONCE = 500

# Runs a job, and returns when to run it again and whether it failed.
Runner = Callable[[Turn], tuple[datetime | None, bool]]


class JobQueue:
    """DBOS is one for the process, so only one queue may be started at a time."""

    _started = threading.Lock()

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._client = DBOSClient(
            system_database_engine=database.engine, application_name=APPLICATION, lazy=True
        )
        self._finished = threading.Condition()
        self._in_hand = 0
        self.is_running = False

    @contextmanager
    def work(self) -> Iterator[Work]:
        with self._database.writing() as session:
            work = Work(session, self._clock(), self._enqueue)
            yield work
        if work.has_enqueued:
            self._wake()

    def start(self, runner: Runner) -> None:
        if not self._started.acquire(blocking=False):
            raise RuntimeError("Another service is running in this process. Stop it first.")
        self.is_running = True
        DBOS(config=self._config())

        @DBOS.step(name="take_turn")
        def step(kind: str, owner_id: int, subject: str) -> None:
            self._take_turn(Job(Kind(kind), owner_id, subject), runner)

        @DBOS.workflow(name=WORKFLOW)
        def workflow(kind: str, owner_id: int, subject: str) -> None:
            step(kind, owner_id, subject)

        DBOS.launch()
        DBOS.register_queue(
            QUEUE,
            worker_concurrency=WORKERS,
            partition_concurrency=1,
            polling_interval_sec=POLL_SECONDS,
        )

    def stop(self) -> None:
        """Let running jobs end. Any that is cut short runs again after the next start."""
        if not self.is_running:
            return
        with self._finished:
            self._finished.wait_for(lambda: not self._in_hand, STOP_SECONDS)
            self.is_running = False
        DBOS.destroy(destroy_registry=True)
        self._started.release()

    def release_due(self) -> None:
        with self._database.reading() as session:
            due = due_jobs(session, self._clock())
        self._prompt_again([row for row in due if not row.queued])

    def release_retries(self) -> int:
        with self._database.reading() as session:
            retrying = retrying_jobs(session)
        self._prompt_again(retrying)
        return len(retrying)

    def wait_until_idle(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while active := self._count_active():
            if time.monotonic() > deadline:
                raise TimeoutError(f"{active} jobs are unfinished after {timeout:g} s.")
            with self._finished:
                if not self._in_hand:
                    # DBOS frees a job's place after the job has returned, and then waits to poll.
                    self._wake()
                    self._finished.wait(_WAKE_SECONDS)
                self._finished.wait_for(lambda: not self._in_hand, POLL_SECONDS)

    def tidy(self) -> None:
        """Forget finished runs, and queue again those that the database itself failed."""
        failed = DBOS.list_workflows(
            name=WORKFLOW, status=["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"], load_output=False
        )
        for workflow in failed:
            if workflow.input:
                kind, owner_id, subject = workflow.input["args"]
                job = Job(Kind(kind), owner_id, subject)
                with self.work() as work:
                    work.lock(job).queued = False
                    work.prompt(job)
            DBOS.delete_workflows([workflow.workflow_id])
        while finished := DBOS.list_workflows(
            status="SUCCESS", limit=_FORGET_AT_ONCE, load_input=False, load_output=False
        ):
            DBOS.delete_workflows([workflow.workflow_id for workflow in finished])

    def _take_turn(self, job: Job, runner: Runner) -> None:
        with self._finished:
            self._in_hand += 1
        try:
            # Cleared before anything is read, so a prompt from now on causes one more run.
            with self.work() as work:
                row = work.lock(job)
                turn = Turn(job, row.partial, row.failures)
                row.queued, row.running, row.partial, row.due_at = False, True, False, None
            again_at, failed = runner(turn)
            with self.work() as work:
                row = work.lock(job)
                row.running, row.failures = False, turn.failures + 1 if failed else 0
                if again_at:
                    work.prompt_by(job, again_at)
                if not row.queued and row.due_at is None:
                    work.session.delete(row)
        finally:
            with self._finished:
                self._in_hand -= 1
                self._finished.notify_all()

    def _prompt_again(self, rows: list[JobRow]) -> None:
        if rows:
            with self.work() as work:
                for row in rows:
                    work.prompt(Job.of(row), partial=row.partial)

    def _count_active(self) -> int:
        with self._database.reading() as session:
            return count_active_jobs(session)

    def _enqueue(self, session: Session, job: Job) -> None:
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "queue_partition_key": str(job),
            "app_version": VERSION,
        }
        self._client.enqueue_in_transaction(
            session.connection(), options, job.kind.value, job.owner_id, job.subject
        )

    def _wake(self) -> None:
        with self._finished:
            if self.is_running:
                DBOS.wake_queue(QUEUE)

    def _config(self) -> DBOSConfig:
        engine = self._database.engine
        return {
            "name": APPLICATION,
            "application_version": VERSION,
            # After a crash, DBOS runs again what this executor had begun.
            "executor_id": APPLICATION,
            "system_database_url": engine.url.render_as_string(hide_password=False),
            "system_database_engine": engine,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
