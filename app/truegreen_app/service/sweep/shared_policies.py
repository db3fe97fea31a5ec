"""Reads an installation's shared policies again. A file that has not changed costs nothing."""

from datetime import datetime, timedelta

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.background.shared_policies import ORGANISATION, StoredPolicies, judge_again
from truegreen_app.gather.remote import blob_of
from truegreen_app.github.client import RepositoryClient
from truegreen_app.store.subjects.repositories import active_repositories
from truegreen_app.store.subjects.shared_policies import SharedPolicyRow, shared_policies_of
from truegreen_core.policy.policy import EXTENDS

# A 404 is never free.
MISSING_FILE_PAUSE = timedelta(minutes=15)
API_LAG = timedelta(minutes=2)


def read_shared_policies(context: Context, background_run: BackgroundRun) -> None:
    installation_id = background_run.job.owner_id
    with context.database.reading() as session:
        rows = shared_policies_of(session, installation_id)
        due = [row for row in rows if _is_due(row, context.clock())]
        active = active_repositories(session, installation_id, limit=1) if due else []
    client = context.client(active[0].id) if active else None
    if client is None:
        return
    sources = {row.source for row in due}
    if ORGANISATION in sources:
        stored = StoredPolicies(context.database, context.queue, client, installation_id)
        stored.read_organisation_again()
    for source in sorted(sources - {ORGANISATION}):
        _read_parent(context, client, installation_id, source)


def _is_due(row: SharedPolicyRow, now: datetime) -> bool:
    if row.blob is not None or row.read_at is None or now - row.read_at >= MISSING_FILE_PAUSE:
        return True
    return row.pushed_at is not None and row.read_at - row.pushed_at < API_LAG


def _read_parent(
    context: Context, client: RepositoryClient, installation_id: int, source: str
) -> None:
    """Each evaluation reads the file for itself, and decides whether its repository may use it."""
    blob = blob_of(client, EXTENDS.parse(source))
    with context.queue.transaction() as transaction:
        rows = shared_policies_of(transaction.session, installation_id)
        users = [row for row in rows if row.source == source]
        if behind := {row.repository_id for row in users if row.blob != blob}:
            judge_again(transaction, installation_id, behind)
        for row in users:
            if row.blob != blob or blob is None or row.read_at is None:
                row.blob, row.read_at = blob, transaction.now
