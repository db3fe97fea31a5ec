"""Finds the receipts that no evaluation would: on a commit that is no head, or after a pass."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.background.triggers import evaluation, note_run
from truegreen_app.evidence.lookup import StoredEvidence
from truegreen_app.evidence.recording import keep_artifact
from truegreen_app.evidence.scopes import with_scopes
from truegreen_app.gather.receipts.artifacts import (
    LIST_AGAIN_AFTER,
    end_of,
    may_have_unread,
    may_send_receipts,
    next_listing,
    read_artifacts,
)
from truegreen_app.gather.runs import progress
from truegreen_app.gather.stored_state import RunProgress
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.together import read_each
from truegreen_app.store.evidence.evidence import has_evidence
from truegreen_app.store.subjects.run_progress import announcements_on
from truegreen_app.store.subjects.runs import known_runs
from truegreen_app.store.subjects.subjects import is_open_head, open_heads
from truegreen_core.facts.runs import WorkflowRun

RECOVERY_AGE = timedelta(days=7)


def reconcile_receipts(
    context: Context, client: RepositoryClient, runs: Sequence[WorkflowRun]
) -> None:
    """Finds such runs when their webhooks were lost, in a repository that has sent receipts."""
    with context.database.reading() as session:
        if not has_evidence(session, client.id):
            return
    with context.queue.transaction() as transaction:
        judged = open_heads(transaction.session, client.id)
        for run in (each for each in runs if each.is_finished):
            if run.head_sha not in judged and transaction.now - run.started_at < RECOVERY_AGE:
                seen = RunProgress(
                    run_id=run.id, attempt=run.attempt, announced_at=transaction.now, run=run
                )
                note_run(transaction, client.id, run.head_sha, seen)


def import_receipts(context: Context, background_run: BackgroundRun) -> datetime | None:
    client, head_sha = context.client(background_run.job.owner_id), background_run.job.subject
    if client is None:
        return None
    with context.database.reading() as session:
        is_open = is_open_head(session, client.id, head_sha)
        announced = announcements_on(session, client.id, head_sha)
    if is_open:
        return _list_again(context, client, head_sha)
    finished = [
        reported.run for reported in announced if reported.run and progress(reported.run)[1]
    ]
    source, keep = StoredEvidence(context, client), partial(keep_artifact, context, client.id)
    may_have_more = [run for run in finished if read_artifacts(source, run, keep)]
    if not may_have_more or not background_run.partial:
        return None
    # A run that has just ended queues a partial run. One more follows, for a list that lagged.
    return context.clock() + LIST_AGAIN_AFTER[-1]


def _list_again(context: Context, client: RepositoryClient, head_sha: str) -> datetime | None:
    """Only an evaluation imports a head's receipts, under the policy that governs it."""
    source = StoredEvidence(context, client)
    with context.database.reading() as session:
        finished = [run for run in known_runs(session, client.id, head_sha) if run.is_finished]
    runs = with_scopes(
        context,
        client,
        head_sha,
        lambda scopes: [run for run in finished if may_send_receipts(run, scopes)],
    )
    if not runs:
        return None
    last_end = max(map(end_of, runs))
    # The evaluation that followed the last end was late enough for the others.
    lately = [run for run in runs if end_of(run) + LIST_AGAIN_AFTER[-1] > last_end]
    next_time = next_listing([last_end], context.clock())
    if any(read_each(partial(may_have_unread, source), lately)):
        with context.queue.transaction() as transaction:
            transaction.enqueue(evaluation(client.id, head_sha))
    return next_time
