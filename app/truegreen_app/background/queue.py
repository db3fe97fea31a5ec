"""The durable queue. DBOS delays, orders, runs and recovers workflows; `jobs` merges requests.

Every row of `jobs` names one workflow. Any other that was queued for that job does nothing.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import TypeVar

import structlog
from sqlalchemy import ColumnElement
from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import col

from truegreen_app.background.cluster.replica import Replica
from truegreen_app.background.job import (
    BackgroundJob,
    BackgroundKind,
    BackgroundRun,
    Clock,
    Transaction,
)
from truegreen_app.background.workflows import POLL_SECONDS, Workflows
from truegreen_app.github.lease import LEASE_CHECK
from truegreen_app.store.background.jobs import JobRow, count_active_jobs, find_jobs
from truegreen_app.store.background.replicas import database_time, live_replicas
from truegreen_app.store.conflicts import is_outage, retry_conflicts
from truegreen_app.store.database import Database

log = structlog.get_logger()

STOP_SECONDS = 20
OUTAGE_PAUSE_SECONDS = 0.5

T = TypeVar("T")
# Runs a job, and returns when to run it again and whether it failed.
Runner = Callable[[BackgroundRun], tuple[datetime | None, bool]]


class BackgroundQueue:
    def __init__(self, database: Database, clock: Clock, replica: Replica) -> None:
        self._database = database
        self._clock = clock
        self._replica = replica
        self._workflows = Workflows(database)
        self._finished = threading.Condition()
        self._in_hand: list[str] = []  # a recovered workflow may be here twice
        self._has_finished_one = False

    @property
    def is_running(self) -> bool:
        return self._workflows.is_running

    @contextmanager
    def transaction(self, *, urgent: bool = False) -> Iterator[Transaction]:
        with self._database.writing(urgent=urgent) as session:
            transaction = Transaction(session, self._clock(), self._workflows.enqueue)
            yield transaction
        if transaction.has_enqueued:
            self._workflows.wake()

    def transact(self, change: Callable[[Transaction], T], *, urgent: bool = False) -> T:
        """Like `transaction`, and repeated if it loses a deadlock."""

        def attempt() -> T:
            with self.transaction(urgent=urgent) as transaction:
                return change(transaction)

        return retry_conflicts(attempt)

    def start(self, runner: Runner) -> None:
        self._workflows.launch(self._replica.id, lambda job, own: self._run_job(job, own, runner))

    def stop(self) -> None:
        """Let running jobs end. Any that is cut short is taken over."""
        self._workflows.stop(STOP_SECONDS if self._in_hand else 0)

    def release_due(self) -> None:
        """Queue what is due by `clock`, which the demo and tests move ahead of DBOS's."""
        self._release(col(JobRow.due_at) <= self._clock())

    def release_retries(self) -> int:
        return self._release(col(JobRow.failures) > 0)

    def wait_until_idle(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while True:
            with self._finished:
                self._finished.wait_for(lambda: not self._in_hand, deadline - time.monotonic())
                self._has_finished_one = False
            if not (active := self._count_active()):
                return
            if time.monotonic() > deadline:
                raise TimeoutError(f"{active} jobs are unfinished after {timeout:g} s.")
            with self._finished:
                self._finished.wait_for(lambda: self._has_finished_one, POLL_SECONDS)

    def heal(self) -> int:
        """Have DBOS recover dead replicas' workflows. Replace, and count, those that it cannot."""
        # Listed first: a replica that joins after this cannot be among them.
        holders = self._workflows.holders()
        with self._database.reading() as session:
            live = {row.id for row in live_replicas(session)} | {self._replica.id}
            long_ago = database_time(session) - self._replica.takeover_seconds
        self._workflows.recover(holders - live)
        self._workflows.cancel_unstarted(self._replica.id, self._in_hand, long_ago)
        # DBOS never runs a workflow again that ended in an error, or was cancelled.
        rows = self._known_jobs()
        alive = self._workflows.unfinished_among([row.workflow_id or "" for row in rows])
        orphans = [row for row in rows if row.workflow_id not in alive]
        return sum(self.transact(partial(_adopt, orphan)) for orphan in orphans)

    def forget_finished(self) -> None:
        """Also deletes each delayed workflow that an earlier run has made needless."""
        delayed = self._workflows.delayed()  # first, or a new one would look needless
        with self._database.reading() as session:
            named = {row.workflow_id for row in find_jobs(session)}
        self._workflows.forget(list(delayed - named))
        self._workflows.forget_finished()

    def _run_job(self, job: BackgroundJob, workflow_id: str, runner: Runner) -> None:
        with self._finished:
            self._in_hand.append(workflow_id)
        try:
            if background_run := self._outlast_outage(partial(self._begin, job, workflow_id)):
                again_at, failed = runner(background_run)
                finish = partial(_finish, background_run, workflow_id, again_at, failed)
                self._outlast_outage(partial(self.transact, finish))
        finally:
            with self._finished:
                self._in_hand.remove(workflow_id)
                self._has_finished_one, was_crowded = True, len(self._in_hand) > 1
                self._finished.notify_all()
            if was_crowded:  # a job may be waiting for a place
                self._workflows.wake()

    def _begin(self, job: BackgroundJob, workflow_id: str) -> BackgroundRun | None:
        # Taken before DBOS and the row are read, so any pause after those readings voids it.
        LEASE_CHECK.set(self._replica.permit())
        if not self._workflows.is_held_by(self._replica.id, workflow_id):
            return None
        return self.transact(partial(_claim, job, workflow_id))

    def _outlast_outage(self, attempt: Callable[[], T]) -> T:
        while True:
            try:
                return attempt()
            except SQLAlchemyError as error:
                if not (is_outage(error) and self.is_running):
                    raise
            time.sleep(OUTAGE_PAUSE_SECONDS)

    def _release(self, condition: ColumnElement[bool]) -> int:
        rows = self._known_jobs(condition)
        for row in rows:
            self.transact(partial(_enqueue_unless_begun, row))
        return len(rows)

    def _known_jobs(self, *conditions: ColumnElement[bool]) -> list[JobRow]:
        """During an upgrade, a kind of job that a later version added is left to that version."""
        kinds = [kind.value for kind in BackgroundKind]
        with self._database.reading() as session:
            return find_jobs(session, col(JobRow.kind).in_(kinds), *conditions)

    def _count_active(self) -> int:
        with self._database.reading() as session:
            return count_active_jobs(session)


def _claim(job: BackgroundJob, workflow_id: str, transaction: Transaction) -> BackgroundRun | None:
    row = transaction.lock_if_present(job)
    if row is None or row.workflow_id != workflow_id:
        return None
    if row.running:  # DBOS recovered it under the same id, which its first run may still use
        _take_over(row, transaction)
        return None
    if not (row.queued or row.failures):
        row.prompted_at = row.due_at
    background_run = BackgroundRun(
        job, row.partial, row.failures, row.prompted_at, row.delivery, row.urgent
    )
    # Cleared before anything is read, so a request from now on causes one more run.
    row.queued, row.running, row.partial, row.due_at = False, True, False, None
    row.urgent = False
    return background_run


def _finish(
    background_run: BackgroundRun,
    workflow_id: str,
    again_at: datetime | None,
    failed: bool,
    transaction: Transaction,
) -> None:
    row = transaction.lock(background_run.job)
    if row.workflow_id != workflow_id:
        # It may have written over what its successor wrote, so the job runs once more.
        log.warning("job was taken over while it ran", job=str(background_run.job))
        transaction.enqueue(background_run.job)
        return
    if again_at:
        transaction.enqueue_by(background_run.job, again_at)
    row.running, row.failures = False, background_run.failures + 1 if failed else 0
    if row.queued or row.due_at:
        transaction.dispatch(row)
    else:
        transaction.session.delete(row)


def _adopt(seen: JobRow, transaction: Transaction) -> bool:
    row = transaction.lock_if_present(BackgroundJob.of(seen))
    if row is None or row.workflow_id != seen.workflow_id:
        return False
    _take_over(row, transaction)
    return True


def _take_over(row: JobRow, transaction: Transaction) -> None:
    transaction.start_anew(row)
    log.warning("job taken over", job=str(BackgroundJob.of(row)))


def _enqueue_unless_begun(seen: JobRow, transaction: Transaction) -> None:
    row = transaction.lock_if_present(BackgroundJob.of(seen))
    if row is not None and row.due_at == seen.due_at:
        transaction.enqueue(BackgroundJob.of(row), partial=row.partial)
