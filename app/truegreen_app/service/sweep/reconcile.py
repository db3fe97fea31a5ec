"""The sweep of one repository: compares GitHub's lists with the store, and queues what differs.

Every read is conditional, so while a token lasts, a list that has not changed costs no rate limit.
"""

from collections.abc import Sequence
from datetime import datetime

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind, BackgroundRun
from truegreen_app.background.triggers import (
    enqueue_later_heads,
    evaluation,
    note_merge_group,
    note_pull_request,
)
from truegreen_app.evidence.late_imports import reconcile_receipts
from truegreen_app.gather.base_moves import is_harmless_move
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.git import QUEUE_ENTRY
from truegreen_app.github.spending import counting_calls
from truegreen_app.service.sweep.history import sweep_history
from truegreen_app.service.sweep.pace import note_swept
from truegreen_app.service.sweep.stages import RECENT_RUNS, reconcile_stages
from truegreen_app.store.subjects.runs import run_progress
from truegreen_app.store.subjects.subjects import (
    MergeGroupRow,
    PullRequestRow,
    PullRequestState,
    open_heads,
    open_merge_groups,
    open_pull_requests,
)
from truegreen_core.facts.runs import WorkflowRun


def reconcile(context: Context, background_run: BackgroundRun) -> None:
    client = context.client(background_run.job.owner_id)
    if client is None:
        return
    with counting_calls() as spending:
        seen = _reconcile(context, client)
    note_swept(context, client.id, seen, spending)


def _reconcile(context: Context, client: RepositoryClient) -> list[datetime]:
    """Returns the times at which the lists show activity."""
    pulls = _reconcile_pull_requests(context, client)
    runs = [reply.as_fact() for reply in client.actions.recent_runs(RECENT_RUNS)]
    reconcile_receipts(context, client, runs)
    reconcile_stages(context, client, runs)
    sweep_history(context, client)
    with context.database.reading() as session:
        has_subjects = bool(open_heads(session, client.id))
    if has_subjects:  # a merge group holds open pull requests
        _reconcile_merge_groups(context, client)
        _reconcile_runs(context, client, runs)
        _reconcile_bases(context, client)
    return [*(run.started_at for run in runs), *(pull.updated_at for pull in pulls)]


def _reconcile_pull_requests(context: Context, client: RepositoryClient) -> list[PullRequestState]:
    with context.database.reading() as session:
        stored = {row.number: row for row in open_pull_requests(session, client.id)}
    listed = [PullRequestState.of(pull) for pull in client.pulls.list_open()]
    with context.queue.transaction() as transaction:
        for seen in listed:
            row = stored.pop(seen.number, None)
            if row is None or row.state != seen:
                note_pull_request(transaction, client.id, seen)
            if row is None or row.comments_read_at != seen.updated_at:
                transaction.enqueue(
                    BackgroundJob(BackgroundKind.READ_COMMENTS, client.id, str(seen.number))
                )
        for unlisted in stored.values():
            # A list can lose an entry between two pages. The evaluation reads it by itself.
            transaction.enqueue(evaluation(client.id, unlisted.head_sha))
    return listed


def _reconcile_merge_groups(context: Context, client: RepositoryClient) -> None:
    with context.database.reading() as session:
        stored = {group.head_sha: group for group in open_merge_groups(session, client.id)}
    try:
        refs = client.git.merge_queue_refs()
    except NotFoundError:  # That closes no group, and must not stop the rest of the sweep.
        return
    with context.queue.transaction() as transaction:
        for ref in refs:
            name = QUEUE_ENTRY.fullmatch(ref.branch)
            if name and not stored.pop(ref.object.sha, None):
                group = MergeGroupRow(
                    repository_id=client.id,
                    head_sha=ref.object.sha,
                    head_ref=ref.branch,
                    base_ref=name["base"],
                    seen_at=transaction.now,
                )
                note_merge_group(transaction, group)
        for gone in stored.values():
            gone.is_open = False
            note_merge_group(transaction, gone)


def _reconcile_runs(
    context: Context, client: RepositoryClient, runs: Sequence[WorkflowRun]
) -> None:
    with context.queue.transaction() as transaction:
        heads = open_heads(transaction.session, client.id)
        imported = run_progress(transaction.session, client.id, [run.id for run in runs])
        for run in runs:
            if imported.get(run.id) == (run.attempt, run.status, run.conclusion):
                continue
            if run.head_sha in heads:
                transaction.enqueue(evaluation(client.id, run.head_sha))
            elif run.id in imported:
                enqueue_later_heads(transaction, client.id, run)


def _reconcile_bases(context: Context, client: RepositoryClient) -> None:
    """A base that has moved matters only if a definition has changed."""
    with context.database.reading() as session:
        pulls = [pull for pull in open_pull_requests(session, client.id) if pull.judged_base_tip]
    tips = {ref: client.git.tip_if_any(ref) for ref in {pull.base_ref for pull in pulls}}
    moves = {(pull.judged_base_tip, tips[pull.base_ref]) for pull in pulls}
    harmless = {(a, b) for a, b in moves if a and b and is_harmless_move(client, a, b)}
    with context.queue.transaction() as transaction:
        for pull in pulls:
            tip = tips[pull.base_ref]
            if (pull.judged_base_tip, tip) not in harmless:
                transaction.enqueue(evaluation(client.id, pull.head_sha))
            elif pull.judged_base_tip != tip:
                row = transaction.session.get_one(PullRequestRow, (client.id, pull.number))
                row.judged_base_tip = tip
