"""Finds the job that sent a submission, in GitHub's own record of the run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from truegreen_app.evidence import refusals
from truegreen_app.evidence.oidc import VerifiedClaims
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_core.exchange.submission import JobClaim
from truegreen_core.facts.evidence import Producer
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.stages.attempts import EVENTS_ON_THE_COMMIT

# The others, such as `pull_request_target`, `workflow_run` and `issue_comment`, belong to the
# default branch's commit while they commonly run another's code.
EVENTS_THAT_TEST_THEIR_COMMIT = EVENTS_ON_THE_COMMIT | {"pull_request"}
_CLOCK_SKEW = timedelta(minutes=1)
_BYTES_PER_JOB = 2000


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
    _require_same("repository", claim.repository_id, repository_id)
    _require_same("run", claim.run_id, run.id)
    job = _find_job(run.jobs, claim, uploaded_at)
    if job is None or (job.started_at and uploaded_at < job.started_at - _CLOCK_SKEW):
        raise refusals.job_unknown(claim.run_attempt)
    return Sender(run, job)


def sender_of_token(
    client: RepositoryClient, token: VerifiedClaims, claim: JobClaim, now: datetime
) -> Sender:
    _require_same("repository", claim.repository_id, token.repository_id)
    _require_same("run", claim.run_id, token.run_id)
    _require_same("attempt", claim.run_attempt, token.run_attempt)
    if token.check_run_id and claim.check_run_id:
        _require_same("job", claim.check_run_id, token.check_run_id)
    run = run_of_token(client, token)
    if token.check_run_id:
        named = _job_of_check_run(client, run.id, token.run_attempt, token.check_run_id)
        return Sender(run, named, token.environment or None)
    if job := _find_job(jobs_of(client, run.id), claim, now):
        return Sender(run, job, token.environment or None)
    raise refusals.job_unknown(claim.run_attempt)


def run_of_token(client: RepositoryClient, token: VerifiedClaims) -> WorkflowRun:
    """The token's run, as first read and without jobs. Only the API knows a pull request's head."""
    require_own_commit(token.event_name)
    # What is read here never changes, except in a transfer, which changes the key.
    key = ("run", client.full_name, token.repository_owner_id, token.run_id, token.run_attempt)
    try:
        reply = client.memo.remember(
            key, lambda: client.actions.run(token.run_id), lambda _: _BYTES_PER_JOB
        )
    except NotFoundError:
        raise refusals.not_shown_yet(f"run {token.run_id}") from None
    if about := _disagreement(client, token, reply):
        raise refusals.token_disagrees(about)
    return reply.as_fact()


def require_own_commit(event: str) -> None:
    if event not in EVENTS_THAT_TEST_THEIR_COMMIT:
        raise refusals.event_refused(event)


def jobs_of(client: RepositoryClient, run_id: int) -> tuple[JobReceipt, ...]:
    return tuple(job.as_fact() for job in client.actions.jobs(run_id))


def _disagreement(client: RepositoryClient, token: VerifiedClaims, reply: Run) -> str | None:
    home, run = reply.repository, reply.as_fact()
    if home and home.id != token.repository_id:
        return "repository"
    if home and home.owner and home.owner.id != token.repository_owner_id:
        return "repository's owner"
    if run.event != token.event_name:
        return "event"
    if f"/{run.path}@" not in token.workflow_ref:
        return "workflow"
    return None if _is_commit_of(client, token.sha, run) else "commit"


def _is_commit_of(client: RepositoryClient, sha: str, run: WorkflowRun) -> bool:
    if sha == run.head_sha or run.event != "pull_request":
        return sha == run.head_sha
    try:
        return [parent.sha for parent in client.git.commit(sha).parents[1:]] == [run.head_sha]
    except NotFoundError:
        raise refusals.not_shown_yet(f"the run's commit {sha[:7]}") from None


def _require_same(what: str, claimed: int, actual: int) -> None:
    if claimed != actual:
        raise refusals.names_another(what, claimed, actual)


def _job_of_check_run(
    client: RepositoryClient, run_id: int, attempt: int, check_run_id: int
) -> JobReceipt:
    """A job's id and name never change, so one listing serves all the jobs that it shows."""

    def read() -> JobReceipt:
        listed = {(job.attempt, job.check_run_id): job for job in jobs_of(client, run_id)}
        for key, job in listed.items():
            client.memo.keep(("job", run_id, *key), job, _BYTES_PER_JOB)
        if (attempt, check_run_id) not in listed:
            raise refusals.not_shown_yet("this job")
        return listed[attempt, check_run_id]

    key = ("job", run_id, attempt, check_run_id)
    return client.memo.remember(key, read, lambda _: _BYTES_PER_JOB)


def _find_job(jobs: Sequence[JobReceipt], claim: JobClaim, at: datetime) -> JobReceipt | None:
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
