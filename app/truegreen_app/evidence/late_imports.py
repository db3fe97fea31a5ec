"""Imports the receipts of runs whose commit no open pull request or merge group has."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.background.triggers import note_run
from truegreen_app.evidence.lookup import StoredEvidence
from truegreen_app.evidence.recording import keep_artifact
from truegreen_app.gather.receipts.artifacts import LIST_AGAIN_AFTER, read_artifacts
from truegreen_app.gather.runs import progress
from truegreen_app.gather.stored_state import RunProgress
from truegreen_app.github.client import RepositoryClient
from truegreen_app.store.evidence.evidence import has_evidence
from truegreen_app.store.subjects.run_progress import announcements_on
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
    with context.queue.work() as transaction:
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
        if is_open_head(session, client.id, head_sha):
            return None  # its evaluation imports them, under the policy that governs it
        announced = announcements_on(session, client.id, head_sha)
    finished = [
        reported.run for reported in announced if reported.run and progress(reported.run)[1]
    ]
    source, keep = StoredEvidence(context, client), partial(keep_artifact, context, client.id)
    may_have_more = [run for run in finished if read_artifacts(source, run, keep)]
    if not may_have_more or not background_run.partial:
        return None
    # A run that has just ended queues a partial run. One more follows, for a list that lagged.
    return context.clock() + LIST_AGAIN_AFTER[-1]
