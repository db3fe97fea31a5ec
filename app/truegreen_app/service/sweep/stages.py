"""Finds the tags, runs and deployments whose webhooks were lost. Every read is conditional."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from truegreen_app.background.context import Context
from truegreen_app.background.job import Transaction
from truegreen_app.background.stage_triggers import (
    WATCHED_FOR,
    note_deployment,
    note_tag,
    stage_evaluation,
)
from truegreen_app.gates.stages.gather import is_on_the_commit, run_mark
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import ForbiddenError, NotFoundError, RejectedError
from truegreen_app.store.database import add_if_absent, lock_or_add
from truegreen_app.store.gates.deployments import DeploymentRow, deployments_on
from truegreen_app.store.gates.stage_gates import TagListRow, stage_gates_on
from truegreen_core.facts.runs import WorkflowRun

OLD_TAGS_IN_A_FIRST_LISTING = 3
MAX_NEW_TAGS = 20  # for one sweep
RECENT_RUNS = 100
_FIRST_NOTE = "Truegreen is looking at this commit's evidence."


def reconcile_stages(
    context: Context, client: RepositoryClient, runs: Sequence[WorkflowRun]
) -> None:
    _reconcile_tags(context, client)
    # A re-run does not move up `runs`, and a deployment can be asked for weeks after the push.
    is_cut = len(runs) == RECENT_RUNS
    for run in (reply.as_fact() for reply in client.actions.waiting_runs()) if is_cut else runs:
        if run.status == "waiting":
            with suppress(ForbiddenError):  # the installation may not read deployments
                _find_requests(context, client, run)
    with context.queue.transaction() as transaction:
        _enqueue_for_runs(transaction, client.id, runs)


def _reconcile_tags(context: Context, client: RepositoryClient) -> None:
    listed = client.releases.tags()
    with context.database.reading() as session:
        before = session.get(TagListRow, client.id)
    if before and before.commits == listed:
        return
    if before:
        new = [tag for tag, commit in listed.items() if before.commits.get(tag) != commit]
    else:
        new = list(_recent_tags(context, client, listed))
    left = set(new[MAX_NEW_TAGS:])
    seen = {tag: commit for tag, commit in listed.items() if tag not in left}
    with context.queue.transaction() as transaction:
        lock_or_add(
            transaction.session, TagListRow(repository_id=client.id, commits={})
        ).commits = seen
        for tag in reversed(new[:MAX_NEW_TAGS]):
            note_tag(transaction, client.id, tag, listed[tag])


def _recent_tags(
    context: Context, client: RepositoryClient, listed: Mapping[str, str]
) -> Iterator[str]:
    """In a first listing, only its commit's age tells a missed tag from an old one."""
    old = 0
    for tag, commit in islice(listed.items(), MAX_NEW_TAGS):
        if _is_recent(context, client, commit):
            yield tag
        elif (old := old + 1) == OLD_TAGS_IN_A_FIRST_LISTING:
            return


def _is_recent(context: Context, client: RepositoryClient, commit: str) -> bool:
    try:
        signed = client.git.commit(commit).committer
    except (NotFoundError, RejectedError):
        return False
    return bool(signed and signed.date and context.clock() - signed.date < WATCHED_FOR)


def _find_requests(context: Context, client: RepositoryClient, run: WorkflowRun) -> None:
    """No list says whose rule a run waits on. GitHub takes a note only if it is this App's."""
    with context.database.reading() as session:
        rows = deployments_on(session, client.id, run.head_sha)
    stored = {row.id for row in rows if row.run_id == run.id or row.is_open or row.decision}
    taken = {row.environment for row in rows if row.run_id == run.id and row.is_open}
    for deployment in reversed(client.releases.deployments_of(run.head_sha)):
        is_earlier = deployment.created_at < run.started_at
        if is_earlier or deployment.id in stored or deployment.environment in taken:
            continue
        taken.add(deployment.environment)
        request = DeploymentRow(
            repository_id=client.id,
            run_id=run.id,
            environment=deployment.environment,
            id=deployment.id,
            head_sha=run.head_sha,
            notes=1,
        )
        try:
            client.releases.answer(run.id, deployment.environment, _FIRST_NOTE)
        except (ForbiddenError, NotFoundError, RejectedError):
            request.is_open = False
        with context.queue.transaction() as transaction:
            if request.is_open:
                note_deployment(transaction, request)
            else:
                add_if_absent(transaction.session, request)


def _enqueue_for_runs(
    transaction: Transaction, repository_id: int, runs: Sequence[WorkflowRun]
) -> None:
    runs = [run for run in runs if is_on_the_commit(run, repository_id)]
    for gate in stage_gates_on(transaction.session, repository_id, {run.head_sha for run in runs}):
        marks = {run_mark(run) for run in runs if run.head_sha == gate.head_sha}
        if gate.state and not marks <= set(gate.seen_runs):
            transaction.enqueue(stage_evaluation(repository_id, gate.target))
