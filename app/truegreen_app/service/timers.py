"""What every worker does by the clock: fire timers, take over, and take its turn to sweep."""

import itertools
import threading
import time
from collections.abc import Callable

import structlog

from truegreen_app.background.cluster.replica import Replica
from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.background.queue import BackgroundQueue
from truegreen_app.settings import Settings
from truegreen_app.store.background.replicas import (
    claim_schedule,
    expired_replicas,
    forget_replicas,
    is_due,
)
from truegreen_app.store.conflicts import is_outage
from truegreen_app.store.database import Database

log = structlog.get_logger()

TICK_SECONDS = 0.5
CLUSTER_TICKS = 3  # between two looks at the other replicas and at the shared schedules
SWEEP = "sweep"
REDELIVERY = "redelivery"


class Timers:
    def __init__(
        self, settings: Settings, database: Database, queue: BackgroundQueue, replica: Replica
    ) -> None:
        self._settings = settings
        self._database = database
        self._queue = queue
        self._replica = replica
        self._heal_at = 0.0
        self._has_just_started = True
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_time, name="timers", daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self.is_running:
            self._thread.join()

    def sweep_now(self) -> None:
        """The next sweep, by any replica, comes a whole interval later."""
        with self._queue.work() as work:
            claim_schedule(work.session, SWEEP, 0)
            work.enqueue(BackgroundJob(BackgroundKind.LIST_INSTALLATIONS))

    def _keep_time(self) -> None:
        for tick in itertools.count():
            if self._stopping.wait(TICK_SECONDS):
                return
            _attempt(self._queue.release_due)
            if tick % CLUSTER_TICKS == 0:
                for duty in (self._take_over, self._sweep_if_due, self._redeliver):
                    _attempt(duty)

    def _take_over(self) -> None:
        if not self._replica.may_judge_others:
            return
        with self._database.reading() as session:
            gone = expired_replicas(session)
        if gone or time.monotonic() >= self._heal_at:
            self._queue.heal()
            self._heal_at = time.monotonic() + self._replica.takeover_seconds
        if gone:
            with self._database.writing() as session:
                forget_replicas(session, gone)
            log.info("replicas are gone", replicas=gone)

    def _sweep_if_due(self) -> None:
        with self._database.reading() as session:
            is_wanted = is_due(session, SWEEP, self._settings.sweep_seconds)
        if is_wanted and self._queue.transact(self._claim_sweep):
            self._queue.forget_finished()

    def _redeliver(self) -> None:
        """At a start too, because that is when webhooks have been missed."""
        if not self._settings.redelivery_seconds:
            return
        interval = 0 if self._has_just_started else self._settings.redelivery_seconds
        with self._database.reading() as session:
            is_wanted = is_due(session, REDELIVERY, interval)
        if is_wanted:
            with self._queue.work() as work:
                if claim_schedule(work.session, REDELIVERY, interval):
                    work.enqueue(BackgroundJob(BackgroundKind.REDELIVER))
        self._has_just_started = False

    def _claim_sweep(self, work: Transaction) -> bool:
        is_ours = claim_schedule(work.session, SWEEP, self._settings.sweep_seconds)
        if is_ours:
            work.enqueue(BackgroundJob(BackgroundKind.LIST_INSTALLATIONS))
            work.enqueue(BackgroundJob(BackgroundKind.TIDY))
        return is_ours


def _attempt(duty: Callable[[], None]) -> None:
    try:
        duty()
    except Exception as error:
        if is_outage(error):
            log.warning("timers wait for the database", cause=str(error))
        else:
            log.exception("timers failed, and go on")
