"""This process among the others: its heartbeat, and whether its jobs are still its own."""

import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

import structlog
from filelock import FileLock, Timeout
from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import col

from truegreen_app.github.errors import UnavailableError
from truegreen_app.settings import Role
from truegreen_app.store.background.replicas import ReplicaRow, expire_replicas, renew_replica
from truegreen_app.store.database import Database
from truegreen_core.errors import TruegreenError

log = structlog.get_logger()

BEATS_PER_TAKEOVER = 6
# A replica falls silent well before the others may take over, so its last call has landed by then.
LEASE_SHARE = 2 / 3


class SecondWorkerError(TruegreenError):
    """SQLite serves one worker process."""


class LeaseLostError(UnavailableError):
    """The replica was paused or cut off, so another may have done this job since."""


class Replica:
    def __init__(self, database: Database, role: Role, takeover_seconds: float) -> None:
        self.id = f"{socket.gethostname()}-{uuid.uuid4().hex[:12]}"
        self.takeover_seconds = takeover_seconds
        self._database = database
        self._role = role
        self._beat_seconds = takeover_seconds / BEATS_PER_TAKEOVER
        # When the present unbroken run of heartbeats began, and when it lapses without another.
        self._lease = (0.0, 0.0)
        self._is_sole_worker = database.is_sqlite and role.runs_jobs
        self._worker_lock = FileLock(f"{database.file}-worker", thread_local=False)
        self._leaving = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)

    def join(self) -> None:
        if self._is_sole_worker:
            self._replace_former_worker()
        self._beat()
        self._heart.start()

    def leave(self) -> None:
        """The others take over at once, without waiting for the heartbeat to expire."""
        self._leaving.set()
        if self._heart.is_alive():
            self._heart.join()
            with suppress(SQLAlchemyError), self._database.writing() as session:
                expire_replicas(session, col(ReplicaRow.id) == self.id)
        self._worker_lock.release()

    @property
    def has_lease(self) -> bool:
        return time.monotonic() < self._lease[1]

    @property
    def may_judge_others(self) -> bool:
        """After an outage of the database all heartbeats are old, so each gets time to return."""
        is_settled = time.monotonic() > self._lease[0] + 2 * self._beat_seconds
        return self._is_sole_worker or (self.has_lease and is_settled)

    def permit(self) -> Callable[[], None]:
        """A check that raises once the lease has lapsed, even if it was renewed since."""
        began = self._lease[0]

        def check() -> None:
            current, lapses = self._lease
            if current != began or time.monotonic() >= lapses:
                raise LeaseLostError("This replica missed its heartbeats, so the job starts anew.")

        return check

    def _replace_former_worker(self) -> None:
        try:
            self._worker_lock.acquire(blocking=False)
        except Timeout:
            raise SecondWorkerError(
                f"Another process already runs the jobs of {self._database.shown}. SQLite allows "
                "one: stop it, start this one with --role web, or move to PostgreSQL."
            ) from None
        with self._database.writing() as session:
            expire_replicas(session, col(ReplicaRow.role) != Role.WEB.value)

    def _beat(self) -> None:
        # Counted from before the write, so the lease never outlasts what the database was told.
        lapses = time.monotonic() + self.takeover_seconds * LEASE_SHARE
        with self._database.writing() as session:
            renew_replica(session, self.id, self._role.value, self.takeover_seconds)
        self._lease = (self._lease[0] if self.has_lease else time.monotonic(), lapses)

    def _keep_beating(self) -> None:
        while not self._leaving.wait(self._beat_seconds if self.has_lease else 0.2):
            try:
                self._beat()
            except SQLAlchemyError as error:
                log.warning("heartbeat failed", cause=str(error))
                self._leaving.wait(min(1, self._beat_seconds))
