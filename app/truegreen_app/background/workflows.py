"""Everything that speaks to DBOS. A workflow is one attempt at one turn of a job."""

import contextvars
import threading
from collections.abc import Callable, Sequence

from dbos import DBOS, DBOSClient, DBOSConfig, EnqueueOptions, WorkflowStatus
from dbos import error as dbos_errors
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from truegreen_app.background import fairness
from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.store.database import Database, DatabaseError

APPLICATION = "truegreen"
QUEUE = "jobs"
WORKFLOW = "job"
# DBOS runs only what was queued under its own version, so an upgrade must not change this.
VERSION = "1"
POLL_SECONDS = 0.25  # for what another process queued: this one's wakes the queue at once
AT_ONCE = 500
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


def migrate_all(database: Database) -> None:
    """The App's tables and those of DBOS. Each set is migrated under its own lock."""
    database.migrate()
    try:
        DBOS.migrate(database.engine.url.render_as_string(hide_password=False))
    except (DBAPIError, dbos_errors.DBOSException) as error:
        raise DatabaseError(f"Cannot prepare the queue in {database.shown}: {error}") from error


class Workflows:
    """Any process may queue them. DBOS is one for the process, so only one set may run them."""

    _launched = threading.Lock()

    def __init__(self, database: Database) -> None:
        self._engine = database.engine
        self._client = DBOSClient(
            system_database_engine=database.engine, application_name=APPLICATION, lazy=True
        )
        self._stopping = threading.Lock()
        self.is_running = False

    def enqueue(self, session: Session, job: BackgroundJob) -> str:
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "queue_partition_key": fairness.lane_of(session, job),
            "priority": fairness.priority_of(job),
            "app_version": VERSION,
        }
        return self._client.enqueue_in_transaction(
            session.connection(), options, job.kind.value, job.owner_id, job.subject
        ).workflow_id

    def launch(self, replica_id: str, run: Callable[[BackgroundJob, str], None]) -> None:
        if not self._launched.acquire(blocking=False):
            raise RuntimeError("Another service is running in this process. Stop it first.")
        self.is_running = True
        DBOS(config=self._config(replica_id))

        @DBOS.workflow(name=WORKFLOW)
        def workflow(kind: str, owner_id: int, subject: str) -> None:
            # A workflow is replaced, never replayed, so DBOS need not record what happens in it.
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

    def begun(self) -> list[WorkflowStatus]:
        return self._client.list_workflows(status="PENDING", load_input=False, load_output=False)

    def unfinished_among(self, ids: Sequence[str]) -> set[str]:
        return {
            workflow.workflow_id
            for start in range(0, len(ids), AT_ONCE)
            for workflow in self._client.list_workflows(
                workflow_ids=list(ids[start : start + AT_ONCE]),
                status=["ENQUEUED", "PENDING"],
                load_input=False,
                load_output=False,
            )
        }

    def cancel(self, ids: list[str]) -> None:
        self._client.cancel_workflows(ids)

    def forget_finished(self) -> None:
        while finished := self._client.list_workflows(
            status=_FINISHED, limit=AT_ONCE, load_input=False, load_output=False
        ):
            self._client.delete_workflows([workflow.workflow_id for workflow in finished])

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
