"""A gate's verdict on a commit, for a job that waits for it or for a signed-in user."""

from http import HTTPStatus

from sqlmodel import Session

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, Transaction
from truegreen_app.background.stage_triggers import ask, stage_evaluation
from truegreen_app.background.triggers import evaluation
from truegreen_app.evidence.lookup import StoredEvidence
from truegreen_app.evidence.oidc import VerifiedClaims
from truegreen_app.evidence.token_senders import run_of_token
from truegreen_app.gather.receipts import refusals
from truegreen_app.gather.receipts.deployments import deployment_of
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.refusals import RefusedError
from truegreen_app.store.background.jobs import JobRow
from truegreen_app.store.evidence.tokens import spend_token
from truegreen_app.store.gates.stage_gates import Target
from truegreen_app.store.gates.stage_verdicts import latest_stage_verdict
from truegreen_app.store.gates.verdicts import StoredVerdict, latest_verdict
from truegreen_app.store.subjects.subjects import is_open_head
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import query_of
from truegreen_app.web.api.users import member_of
from truegreen_core.exchange.gates import GateVerdict, VerdictQuery
from truegreen_core.facts.stages import LateGate, deployment_name
from truegreen_core.verdict.verdict import State, Verdict

_BEING_JUDGED = Verdict(state=State.WAITING, title="Waiting: Truegreen is judging this commit")
_NO_SUBJECT = "No open pull request or merge group has this commit"


def tell_job(call: Call) -> GateVerdict:
    """A gate's verdict for a job, by its OIDC token. The gate no longer waits for that job."""
    context, claims = call.context, call.verify_job()
    query, client = query_of(call, VerdictQuery, "query-invalid"), call.client(claims.repository_id)
    is_test_merge = claims.event_name == "pull_request" and query.commit is None
    commit = run_of_token(client, claims).head_sha if is_test_merge else query.commit or claims.sha
    _require_commit(client, commit)
    deployment = None
    if query.gate == LateGate.POST_DEPLOY.value:
        deployment = _deployment_of_job(context, client, claims, commit, query)
    with context.queue.transaction() as transaction:
        if not spend_token(transaction.session, claims.iss, claims.jti, claims.exp):
            raise refusals.token_replayed()
        if query.gate == "merge":
            # Such a run can be quicker than the webhook that tells of its subject.
            is_expected = claims.event_name.startswith(("pull_request", "merge_group"))
            verdict = _of_merge(transaction, client.id, commit, is_expected=is_expected)
        else:
            target = Target(LateGate(query.gate), commit, deployment)
            ask(transaction, client.id, target, claims.check_run_id)
            verdict = _of_stage(transaction, client.id, target)
    return _shown(query, commit, deployment, verdict)


def tell_user(call: Call) -> GateVerdict:
    """A gate's verdict on a commit. With write access, asking starts a first evaluation."""
    context, member, query = (
        call.context,
        member_of(call),
        query_of(call, VerdictQuery, "query-invalid"),
    )
    client, commit = call.client(member.repository.id), query.commit
    if commit is None:
        raise RefusedError("commit-missing", "The query names no commit.", "Add `commit=SHA`.")
    _require_commit(client, commit)
    is_after = query.gate == LateGate.POST_DEPLOY.value
    deployment = _named_deployment(client, commit, query) if is_after else None
    with context.queue.transaction() as transaction:
        if query.gate == "merge":
            return _shown(query, commit, None, _of_merge(transaction, client.id, commit))
        target = Target(LateGate(query.gate), commit, deployment)
        if latest_stage_verdict(transaction.session, client.id, target) is None:
            member.require_write()  # it can put a check on the commit
            ask(transaction, client.id, target)
        return _shown(query, commit, deployment, _of_stage(transaction, client.id, target))


def _of_stage(transaction: Transaction, repository_id: int, target: Target) -> Verdict:
    row = latest_stage_verdict(transaction.session, repository_id, target)
    return _current(transaction, stage_evaluation(repository_id, target.key), row)


def _of_merge(
    transaction: Transaction, repository_id: int, commit: str, *, is_expected: bool = False
) -> Verdict:
    row = latest_verdict(transaction.session, repository_id, commit)
    if is_open_head(transaction.session, repository_id, commit):
        return _current(transaction, evaluation(repository_id, commit), row)
    if row and row.state != State.WAITING:
        return row.verdict
    if is_expected:
        return Verdict(state=State.WAITING, title=_NO_SUBJECT)
    remedy = "Ask about a pull request's head, or ask the `release` or `deployment` gate."
    raise RefusedError("commit-not-a-head", f"{_NO_SUBJECT}.", remedy, HTTPStatus.NOT_FOUND)


def _current(transaction: Transaction, job: BackgroundJob, row: StoredVerdict | None) -> Verdict:
    """The asker acts on a pass or a block at once, so neither is told while it may be outdated."""
    stored, is_pending = row.verdict if row else None, _is_pending(transaction.session, job)
    if stored is None or (stored.recheck_at and stored.recheck_at <= transaction.now):
        if not is_pending:
            transaction.enqueue(job)
        is_pending = True
    if stored and (stored.state is State.WAITING or not is_pending):
        return stored
    return _BEING_JUDGED


def _is_pending(session: Session, job: BackgroundJob) -> bool:
    row = session.get(JobRow, (job.kind.value, job.owner_id, job.subject))
    return row is not None and (row.queued or row.running or row.failures > 0)


def _deployment_of_job(
    context: Context,
    client: RepositoryClient,
    claims: VerifiedClaims,
    commit: str,
    query: VerdictQuery,
) -> str:
    if query.deployment:
        return _named_deployment(client, commit, query)
    run, environment = run_of_token(client, claims), query.environment or claims.environment
    found = deployment_of(
        StoredEvidence(context, client), run, environment or None, context.clock()
    )
    if found is None or run.head_sha != commit:
        raise _no_deployment(
            "This run has made no deployment of that commit, or has several environments.",
            "Wait after the job that deploys, and set `TRUEGREEN_ENVIRONMENT` in the step's `env`.",
        )
    return found


def _named_deployment(client: RepositoryClient, commit: str, query: VerdictQuery) -> str:
    wanted = (query.environment or "").casefold()
    for each in reversed(client.releases.deployments_of(commit)):
        if query.deployment == each.id or (
            query.deployment is None and each.environment.casefold() == wanted
        ):
            return deployment_name(each.environment, each.id)
    raise _no_deployment(
        "GitHub has no such deployment of this commit.",
        "Name its `environment`, or give its id as `deployment`.",
    )


def _no_deployment(cause: str, remedy: str) -> RefusedError:
    return RefusedError("deployment-unknown", cause, remedy, HTTPStatus.NOT_FOUND)


def _require_commit(client: RepositoryClient, commit: str) -> None:
    try:
        client.git.commit(commit)
    except (NotFoundError, RejectedError):
        cause, remedy = "The repository has no such commit.", "Give the id of a pushed commit."
        raise RefusedError("commit-unknown", cause, remedy, HTTPStatus.NOT_FOUND) from None


def _shown(
    query: VerdictQuery, commit: str, deployment: str | None, verdict: Verdict
) -> GateVerdict:
    about = {"gate": query.gate, "commit": commit, "deployment": deployment}
    return GateVerdict.model_validate(about | verdict.model_dump(mode="json"))
