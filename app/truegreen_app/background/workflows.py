"""Every call to DBOS. A workflow carries one run of a job to a worker."""

import contextvars
import threading
import time
from collections.abc import Callable, Collection, Sequence
from functools import partial

from dbos import DBOS, DBOSClient, DBOSConfig, EnqueueOptions
from dbos import error as dbos_errors
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from truegreen_app.background import fairness
from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.store.database import Database, DatabaseError
from truegreen_app.store.postgresql import explained

APPLICATION = "truegreen"
QUEUE = "jobs"
WORKFLOW = "job"
# DBOS runs only what was queued under its own version, so an upgrade must not change this.
VERSION = "1"
POLL_SECONDS = 0.25  # for what another process queued: this one's wakes the queue at once
AT_ONCE = 500
_UNFINISHED = ["DELAYED", "ENQUEUED", "PENDING"]
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


def migrate_all(database: Database) -> None:
    """The App's tables and those of DBOS. Each set is migrated under its own lock."""
    database.migrate()
    try:
        DBOS.migrate(database.engine.url.render_as_string(hide_password=False))
    except (DBAPIError, dbos_errors.DBOSException) as error:
        cause = explained(error, database.engine.url) if isinstance(error, DBAPIError) else error
        raise DatabaseError(f"Cannot prepare the queue in {database.shown}: {cause}") from error


class Workflows:
    """Any process may queue them. DBOS is one for the process, so only one set may run them."""

    _launched = threading.Lock()

    def __init__(self, database: Database) -> None:
        self._engine = database.engine
        self._client = DBOSClient(
            system_database_engine=database.engine, application_name=APPLICATION, lazy=True
        )
        self._list = partial(self._client.list_workflows, load_input=False, load_output=False)
        self._stopping = threading.Lock()
        self.is_running = False

    def enqueue(
        self, session: Session, job: BackgroundJob, delay_seconds: float, urgent: bool
    ) -> str:
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "queue_partition_key": fairness.lane_of(session, job, urgent=urgent),
            "priority": fairness.priority_of(job),
            "app_version": VERSION,
        }
        if delay_seconds:
            options["delay_seconds"] = delay_seconds
        return self._client.enqueue_in_transaction(
            session.connection(), options, job.kind.value, job.owner_id, job.subject
        ).workflow_id

    def launch(self, replica_id: str, run: Callable[[BackgroundJob, str], None]) -> None:
        if not self._launched.acquire(blocking=False):
            raise RuntimeError("Another service is running in this process. Stop it first.")
        self.is_running = True
        DBOS(config=self._config(replica_id))

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
        def workflow(kind: str, owner_id: int, subject: str) -> None:
            # A job reads the present state each time it runs, so there are no steps to replay.
            job = BackgroundJob(BackgroundKind(kind), owner_id, subject)
            contextvars.Context().run(run, job, str(DBOS.workflow_id))

        # Before the launch, which otherwise takes a second to notice the queue.
        self._client.register_queue(
            QUEUE,
            worker_concurrency=fairness.WORKERS,
            partition_worker_concurrency=fairness.WORKERS_PER_LANE,
            polling_interval_sec=POLL_SECONDS,
        )
        DBOS.launch()

    def stop(self, patience_seconds: int) -> None:
        """Take no more workflows, and give those that run this long to end."""
        with self._stopping:
            was_running, self.is_running = self.is_running, False
        if was_running:
            DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=patience_seconds)
            self._launched.release()

    def wake(self) -> None:
        with self._stopping:
            if self.is_running:
                DBOS.wake_queue(QUEUE)

    def is_held_by(self, replica_id: str, workflow_id: str) -> bool:
        """False once DBOS has recovered the workflow from that replica."""
        return bool(
            self._list(workflow_ids=[workflow_id], status="PENDING", executor_id=replica_id)
        )

    def holders(self) -> set[str]:
        """The replicas that have dequeued a workflow and not ended it."""
        return {each.executor_id or "" for each in self._list(status="PENDING")}

    def recover(self, replica_ids: Collection[str]) -> None:
        DBOS.recover_workflows(list(replica_ids))

    def cancel_unstarted(self, replica_id: str, started: Collection[str], before: float) -> None:
        """DBOS can dequeue a workflow and then fail to start it, and does not notice."""
        for each in self._list(status="PENDING", executor_id=replica_id):
            if (each.dequeued_at or 0) / 1000 < before and each.workflow_id not in started:
                self._client.cancel_workflow(each.workflow_id)

    def unfinished_among(self, ids: Sequence[str]) -> set[str]:
        return {
            each.workflow_id
            for start in range(0, len(ids), AT_ONCE)
            for each in self._list(
                workflow_ids=list(ids[start : start + AT_ONCE]), status=_UNFINISHED
            )
        }

    def delayed(self) -> set[str]:
        """Without those that start within a minute, which could not be deleted safely."""
        soon_ms = 1000 * (time.time() + 60)
        delayed = self._list(status="DELAYED")
        return {each.workflow_id for each in delayed if (each.delay_until_epoch_ms or 0) > soon_ms}

    def forget(self, ids: Sequence[str]) -> None:
        for start in range(0, len(ids), AT_ONCE):
            self._client.delete_workflows(list(ids[start : start + AT_ONCE]))

    def forget_finished(self) -> None:
        while finished := self._list(status=_FINISHED, limit=AT_ONCE):
            self.forget([each.workflow_id for each in finished])

    def _config(self, replica_id: str) -> DBOSConfig:
        return {
            "name": APPLICATION,
            "application_version": VERSION,
            "executor_id": replica_id,
            "system_database_url": self._engine.url.render_as_string(hide_password=False),
            "system_database_engine": self._engine,
            "run_migrations": False,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
