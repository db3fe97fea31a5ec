"""What every worker does by the clock: recover jobs, and start the recurring ones."""

import threading
import time
from collections.abc import Callable

import structlog

from truegreen_app.background.cluster.replica import Replica
from truegreen_app.background.job import BackgroundJob, BackgroundKind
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

TICK_SECONDS = 1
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
        with self._queue.transaction() as transaction:
            claim_schedule(transaction.session, SWEEP, 0)
            transaction.enqueue(BackgroundJob(BackgroundKind.LIST_INSTALLATIONS))

    def _keep_time(self) -> None:
        while not self._stopping.wait(TICK_SECONDS):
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
        kinds = (BackgroundKind.LIST_INSTALLATIONS, BackgroundKind.TIDY)
        if self._start_if_due(SWEEP, self._settings.sweep_seconds, *kinds):
            self._queue.forget_finished()

    def _redeliver(self) -> None:
        """At a start too, because that is when webhooks have been missed."""
        if seconds := self._settings.redelivery_seconds:
            interval = 0 if self._has_just_started else seconds
            self._start_if_due(REDELIVERY, interval, BackgroundKind.REDELIVER)
            self._has_just_started = False

    def _start_if_due(self, schedule: str, interval: float, *kinds: BackgroundKind) -> bool:
        """True on one replica in each interval. The others only read."""
        with self._database.reading() as session:
            if not is_due(session, schedule, interval):
                return False
        with self._queue.transaction() as transaction:
            if is_ours := claim_schedule(transaction.session, schedule, interval):
                for kind in kinds:
                    transaction.enqueue(BackgroundJob(kind))
        return is_ours


def _attempt(duty: Callable[[], None]) -> None:
    try:
        duty()
    except Exception as error:
        if is_outage(error):
            log.warning("timers wait for the database", cause=str(error))
        else:
            log.exception("timers failed, and go on")
