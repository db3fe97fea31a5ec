"""The durable queue. The `jobs` table says what is wanted, and DBOS carries it to a worker.

A job's row names the one workflow that may take its turn. To take a job over is to name another,
after which the former can neither begin nor finish that turn.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import TypeVar

import structlog
from sqlalchemy.exc import SQLAlchemyError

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
from truegreen_app.store.background.jobs import (
    JobRow,
    active_jobs,
    count_active_jobs,
    due_jobs,
    retrying_jobs,
)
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
        self._in_hand: set[str] = set()
        self._has_finished_one = False

    @property
    def is_running(self) -> bool:
        return self._workflows.is_running

    @contextmanager
    def work(self, *, urgent: bool = False) -> Iterator[Transaction]:
        with self._database.writing(urgent=urgent) as session:
            work = Transaction(session, self._clock(), self._workflows.enqueue)
            yield work
        if work.has_enqueued:
            self._workflows.wake()

    def transact(self, change: Callable[[Transaction], T], *, urgent: bool = False) -> T:
        """Like `work`, and repeated if it loses a deadlock."""

        def attempt() -> T:
            with self.work(urgent=urgent) as work:
                return change(work)

        return retry_conflicts(attempt)

    def start(self, runner: Runner) -> None:
        self._workflows.launch(self._replica.id, lambda job, own: self._take_turn(job, own, runner))

    def stop(self) -> None:
        """Let running jobs end. Any that is cut short is taken over."""
        self._workflows.stop(STOP_SECONDS if self._in_hand else 0)

    def release_due(self) -> None:
        with self._database.reading() as session:
            due = due_jobs(session, self._clock())
        self._enqueue_again([row for row in _known(due) if not row.queued])

    def release_retries(self) -> int:
        with self._database.reading() as session:
            retrying = retrying_jobs(session)
        self._enqueue_again(_known(retrying))
        return len(retrying)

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
        """Queue again each job that no live workflow answers for, and count them."""
        if abandoned := self._abandoned_workflows():
            self._workflows.cancel(abandoned)
        with self._database.reading() as session:
            active = _known(active_jobs(session))
        alive = self._workflows.unfinished_among([row.workflow_id or "" for row in active])
        orphans = [row for row in active if row.workflow_id not in alive]
        return sum(self.transact(partial(_adopt, orphan)) for orphan in orphans)

    def forget_finished(self) -> None:
        self._workflows.forget_finished()

    def _abandoned_workflows(self) -> list[str]:
        # Listed first: a replica that joins after this cannot own any of them.
        begun = self._workflows.begun()
        with self._database.reading() as session:
            others = {row.id for row in live_replicas(session)} - {self._replica.id}
            long_ago_ms = 1000 * (database_time(session) - self._replica.takeover_seconds)
        abandoned = []
        for workflow in begun:
            if workflow.executor_id == self._replica.id:
                # DBOS can claim a workflow and then fail to start it.
                is_old = (workflow.dequeued_at or 0) < long_ago_ms
                if is_old and workflow.workflow_id not in self._in_hand:
                    abandoned.append(workflow.workflow_id)
            elif workflow.executor_id not in others:
                abandoned.append(workflow.workflow_id)
        return abandoned

    def _take_turn(self, job: BackgroundJob, workflow_id: str, runner: Runner) -> None:
        with self._finished:
            self._in_hand.add(workflow_id)
        try:
            if turn := self._outlast_outage(partial(self._begin, job, workflow_id)):
                again_at, failed = runner(turn)
                self._outlast_outage(partial(_finish, turn, workflow_id, again_at, failed))
        finally:
            with self._finished:
                self._in_hand.discard(workflow_id)
                self._has_finished_one, was_crowded = True, len(self._in_hand) > 1
                self._finished.notify_all()
            if was_crowded:  # a job may be waiting for a place
                self._workflows.wake()

    def _begin(
        self, job: BackgroundJob, workflow_id: str, work: Transaction
    ) -> BackgroundRun | None:
        # Taken before the row is read, so any pause after that reading voids it.
        LEASE_CHECK.set(self._replica.permit())
        row = work.lock_if_present(job)
        if row is None or row.workflow_id != workflow_id:
            return None
        turn = BackgroundRun(job, row.partial, row.failures, row.prompted_at, row.delivery)
        # Cleared before anything is read, so a prompt from now on causes one more run.
        row.queued, row.running, row.partial, row.due_at = False, True, False, None
        return turn

    def _outlast_outage(self, change: Callable[[Transaction], T]) -> T:
        while True:
            try:
                return self.transact(change)
            except SQLAlchemyError as error:
                if not (is_outage(error) and self.is_running):
                    raise
            time.sleep(OUTAGE_PAUSE_SECONDS)

    def _enqueue_again(self, rows: list[JobRow]) -> None:
        for row in rows:
            self.transact(partial(_enqueue_unless_done, row))

    def _count_active(self) -> int:
        with self._database.reading() as session:
            return count_active_jobs(session)


def _finish(
    turn: BackgroundRun,
    workflow_id: str,
    again_at: datetime | None,
    failed: bool,
    work: Transaction,
) -> None:
    row = work.lock(turn.job)
    if row.workflow_id != workflow_id:
        # It was taken over, and may have written over its successor. A fresh run has the last word.
        log.warning("job was taken over while it ran", job=str(turn.job))
        work.enqueue(turn.job)
        return
    row.running, row.workflow_id = False, None
    row.failures = turn.failures + 1 if failed else 0
    if row.queued:
        work.dispatch(row)
    elif again_at:
        work.enqueue_by(turn.job, again_at)
    elif row.due_at is None:
        work.session.delete(row)


def _known(rows: list[JobRow]) -> list[JobRow]:
    """During an upgrade, a kind of job that a later version added is left to that version."""
    kinds = {kind.value for kind in BackgroundKind}
    return [row for row in rows if row.kind in kinds]


def _adopt(seen: JobRow, work: Transaction) -> bool:
    row = work.lock_if_present(BackgroundJob.of(seen))
    if row is None or row.workflow_id != seen.workflow_id or not (row.queued or row.running):
        return False
    work.start_anew(row)
    log.warning("job taken over", job=str(BackgroundJob.of(row)))
    return True


def _enqueue_unless_done(seen: JobRow, work: Transaction) -> None:
    """Every replica sees the same timer fire, and only the first has to act on it."""
    row = work.lock_if_present(BackgroundJob.of(seen))
    if row is not None and row.due_at == seen.due_at:
        work.enqueue(BackgroundJob.of(row), partial=row.partial)
