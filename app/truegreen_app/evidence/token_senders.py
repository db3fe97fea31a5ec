"""Finds the run and the job that an OIDC token names."""

from datetime import datetime

from truegreen_app.evidence.oidc import VerifiedClaims
from truegreen_app.gather.receipts import refusals
from truegreen_app.gather.receipts.senders import (
    Sender,
    find_job,
    jobs_of,
    require_own_commit,
    require_same,
)
from truegreen_app.github.actions import Run
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_core.exchange.submission import JobClaim
from truegreen_core.facts.runs import JobReceipt, WorkflowRun

_BYTES_PER_JOB = 2000


def sender_of_token(
    client: RepositoryClient, token: VerifiedClaims, claim: JobClaim, now: datetime
) -> Sender:
    require_same("repository", claim.repository_id, token.repository_id)
    require_same("run", claim.run_id, token.run_id)
    require_same("attempt", claim.run_attempt, token.run_attempt)
    if token.check_run_id and claim.check_run_id:
        require_same("job", claim.check_run_id, token.check_run_id)
    run = run_of_token(client, token)
    if token.check_run_id:
        named = _job_of_check_run(client, run.id, token.run_attempt, token.check_run_id)
        return Sender(run, named, token.environment or None)
    if job := find_job(jobs_of(client, run.id), claim, now):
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
