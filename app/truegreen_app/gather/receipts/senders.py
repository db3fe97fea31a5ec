"""Finds the job that sent a submission, in GitHub's own record of the run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from truegreen_app.gather.receipts import refusals
from truegreen_app.github.client import RepositoryClient
from truegreen_core.exchange.submission import JobClaim
from truegreen_core.facts.evidence import Producer
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.stages.attempts import EVENTS_ON_THE_COMMIT

# The others, such as `pull_request_target`, `workflow_run` and `issue_comment`, belong to the
# default branch's commit while they commonly run another's code.
EVENTS_THAT_TEST_THEIR_COMMIT = EVENTS_ON_THE_COMMIT | {"pull_request"}
_CLOCK_SKEW = timedelta(minutes=1)


@dataclass(frozen=True)
class Sender:
    run: WorkflowRun
    job: JobReceipt
    environment: str | None = None  # as its OIDC token gives it

    @property
    def producer(self) -> Producer:
        return Producer(
            workflow=self.run.path,
            event=self.run.event,
            run_id=self.run.id,
            attempt=self.job.attempt,
            job_id=self.job.id,
            job_name=self.job.name,
        )


def sender_of_artifact(
    repository_id: int, run: WorkflowRun, claim: JobClaim, uploaded_at: datetime
) -> Sender:
    """Any job of the run could have uploaded it, so this is only as true as the run is honest."""
    require_same("repository", claim.repository_id, repository_id)
    require_same("run", claim.run_id, run.id)
    job = find_job(run.jobs, claim, uploaded_at)
    if job is None or (job.started_at and uploaded_at < job.started_at - _CLOCK_SKEW):
        raise refusals.job_unknown(claim.run_attempt)
    return Sender(run, job)


def require_own_commit(event: str) -> None:
    if event not in EVENTS_THAT_TEST_THEIR_COMMIT:
        raise refusals.event_refused(event)


def jobs_of(client: RepositoryClient, run_id: int) -> tuple[JobReceipt, ...]:
    return tuple(job.as_fact() for job in client.actions.jobs(run_id))


def require_same(what: str, claimed: int, actual: int) -> None:
    if claimed != actual:
        raise refusals.names_another(what, claimed, actual)


def find_job(jobs: Sequence[JobReceipt], claim: JobClaim, at: datetime) -> JobReceipt | None:
    jobs = [job for job in jobs if job.attempt == claim.run_attempt]
    if claim.check_run_id:
        return next((job for job in jobs if job.check_run_id == claim.check_run_id), None)
    # A runner takes one job at a time. Times are in whole seconds, so two can still tie.
    at = at.replace(microsecond=0)
    jobs = [
        job
        for job in jobs
        if job.runner == claim.runner_name
        and job.started_at
        and job.started_at <= at <= (job.completed_at or at)
    ]
    if len(jobs) > 1:
        jobs = [job for job in jobs if job.name.partition(" (")[0] == claim.key]
    return jobs[0] if len(jobs) == 1 else None
