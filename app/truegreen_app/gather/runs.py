"""Joins a run's state from the API, the store and webhooks. It never goes backwards."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from truegreen_app.gather.stored_state import RunProgress
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.together import read_each
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.completeness.workflows import SIDE_EVENTS
from truegreen_core.gates.merge.checks import DISPATCH

# Only these runs can prove or block anything, so only their jobs are imported. A dispatched run's
# jobs prove nothing, but its run receipts do.
EVENTS_THAT_MATTER = frozenset(
    {*SIDE_EVENTS, "merge_group", DISPATCH, "release", "deployment", "deployment_status"}
)
# After this, a finished run's jobs are taken as they are listed, even if one never finishes.
JOBS_CATCH_UP = timedelta(minutes=2)
# A run that is still queued so soon after its start has no job worth a call.
JUST_STARTED = timedelta(minutes=1)

_AWAITS_APPROVAL = "action_required"
_WITHOUT_JOBS = (_AWAITS_APPROVAL, "startup_failure")
_HARMLESS = ("success", "skipped")


def matters(run: WorkflowRun) -> bool:
    return run.event in EVENTS_THAT_MATTER


def progress(run: WorkflowRun) -> tuple[int, bool]:
    """Orders the states of one run. One that awaits approval is `completed`, yet will go on."""
    return run.attempt, run.status == "completed" and run.conclusion != _AWAITS_APPROVAL


def as_announced(imported: WorkflowRun | None, reported: RunProgress | None) -> WorkflowRun | None:
    """The furthest state that webhooks give, with the jobs imported so far."""
    run = imported
    if reported and reported.run and (run is None or progress(reported.run) > progress(run)):
        run = reported.run.model_copy(update={"jobs": run.jobs if run else ()})
    if reported and run and reported.attempt > run.attempt:
        run = _running(run, reported.attempt).model_copy(
            update={"started_at": reported.announced_at}
        )
    return run


class RunReader:
    """Serves one evaluation. `api_lags` says afterwards whether GitHub has more to show."""

    def __init__(
        self, client: RepositoryClient, now: datetime, grace: timedelta, *, reread_jobs: bool
    ) -> None:
        self.api_lags = False  # only ever set, since several threads read runs
        self._client = client
        self._now = now
        self._grace = grace
        self._reread_jobs = reread_jobs

    def read_all(
        self,
        listed: Iterable[Run],
        imported: Mapping[int, WorkflowRun],
        announced: Mapping[int, RunProgress],
    ) -> tuple[WorkflowRun, ...]:
        replies = {reply.id: reply for reply in listed}
        runs = read_each(
            lambda key: self.read(key, replies.get(key), imported.get(key), announced.get(key)),
            sorted(replies.keys() | imported.keys() | announced.keys()),
        )
        return tuple(run for run in runs if run)

    def read(
        self,
        run_id: int,
        reply: Run | None,
        imported: WorkflowRun | None,
        reported: RunProgress | None = None,
    ) -> WorkflowRun | None:
        furthest = as_announced(imported, reported)
        if reply is None and furthest and (furthest.deleted or not matters(furthest)):
            return furthest
        # A filtered list can miss a run that exists, so only a 404 shows that it is gone.
        reply = reply or self._look_up(run_id)
        if reply is None:
            return self._missing(imported, reported)
        run = reply.as_fact()
        if not matters(run):
            return run
        if furthest and progress(furthest) > progress(run):
            if imported and progress(imported) == progress(furthest) and progress(imported)[1]:
                return imported
            self.api_lags = True
            return _running(furthest, furthest.attempt)
        if reported and reported.attempt > run.attempt:
            self.api_lags = True
            return _running(run, reported.attempt)
        if imported and self._is_settled(imported, run):
            return run.model_copy(update={"jobs": imported.jobs})
        run = run.model_copy(update={"jobs": imported.jobs if imported else ()})
        if not self._may_have_jobs(run, reported):
            return run
        return self._expect_failure(self.with_jobs(run, reply.updated_at), reported)

    def with_jobs(self, run: WorkflowRun, updated_at: datetime | None = None) -> WorkflowRun:
        """Adds the jobs from the API. The run stays in progress while they lag behind it."""
        patient = updated_at is None or self._now - updated_at < JOBS_CATCH_UP
        try:
            listed = [job.as_fact() for job in self._client.actions.jobs(run.id)]
        except NotFoundError:
            if not patient:
                if self._look_up(run.id):  # The run exists, so its jobs are only unread.
                    raise
                return run.model_copy(update={"deleted": True})
            self.api_lags = True
            return _running(run, run.attempt)
        run = run.model_copy(update={"jobs": _joined(run.jobs, listed)})
        attempt = max((job.attempt for job in run.jobs), default=run.attempt)
        if attempt > run.attempt or (patient and _jobs_are_behind(run)):
            self.api_lags = True
            return _running(run, max(attempt, run.attempt))
        return run

    def _look_up(self, run_id: int) -> Run | None:
        try:
            return self._client.actions.run(run_id)
        except NotFoundError:
            return None

    def _missing(
        self, imported: WorkflowRun | None, reported: RunProgress | None
    ) -> WorkflowRun | None:
        run = as_announced(imported, reported)
        was_shown = imported is not None and (bool(imported.jobs) or imported.is_finished)
        if reported and not was_shown and self._now - reported.announced_at < self._grace:
            self.api_lags = True
            return run and _running(run, run.attempt)
        return run and run.model_copy(update={"deleted": True})

    def _is_settled(self, imported: WorkflowRun, run: WorkflowRun) -> bool:
        """Whether the imported jobs are all that this attempt will ever have."""
        if self._reread_jobs or not progress(run)[1] or progress(imported) != progress(run):
            return False
        jobs = _latest_jobs(imported)
        explained = run.conclusion in _HARMLESS or any(j.conclusion not in _HARMLESS for j in jobs)
        return bool(jobs) and explained and not _jobs_are_behind(imported)

    def _may_have_jobs(self, run: WorkflowRun, reported: RunProgress | None) -> bool:
        if run.is_finished:
            return run.conclusion not in _WITHOUT_JOBS or run.attempt > 1
        just_queued = run.status != "in_progress" and self._now - run.started_at < JUST_STARTED
        return not just_queued or (reported is not None and reported.job_failed)

    def _expect_failure(self, run: WorkflowRun, reported: RunProgress | None) -> WorkflowRun:
        if (
            reported
            and reported.job_failed
            and reported.attempt == run.attempt
            and not run.is_finished
            and all(job.conclusion in (None, *_HARMLESS) for job in _latest_jobs(run))
        ):
            self.api_lags = True
        return run


def _running(run: WorkflowRun, attempt: int) -> WorkflowRun:
    state = {"attempt": attempt, "status": "in_progress", "conclusion": None, "deleted": False}
    return run.model_copy(update=state)


def _latest_jobs(run: WorkflowRun) -> list[JobReceipt]:
    return [job for job in run.jobs if job.attempt == run.attempt]


def _jobs_are_behind(run: WorkflowRun) -> bool:
    if not progress(run)[1]:
        return False
    jobs = _latest_jobs(run)
    return any(job.status != "completed" for job in jobs) or (
        run.conclusion == "success" and not jobs
    )


def _joined(imported: Iterable[JobReceipt], listed: Iterable[JobReceipt]) -> tuple[JobReceipt, ...]:
    jobs = {job.id: job for job in imported}
    for job in listed:
        if job.status == "completed" or job.id not in jobs or jobs[job.id].status != "completed":
            jobs[job.id] = job
    return tuple(jobs[job_id] for job_id in sorted(jobs))
