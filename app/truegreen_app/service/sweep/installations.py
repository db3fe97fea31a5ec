"""Finds where the App is installed. The API decides; webhooks only trigger the read."""

from collections.abc import Sequence

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind, BackgroundRun, Transaction
from truegreen_app.background.shared_policies import note_push, policy_reading
from truegreen_app.background.triggers import enqueue_merge_groups, enqueue_pull_requests
from truegreen_app.github.errors import InstallationError
from truegreen_app.github.spending import counting_calls
from truegreen_app.service.sweep import pace
from truegreen_app.store.background.sweeps import forget_sweeps
from truegreen_app.store.subjects.repositories import (
    InstallationRow,
    RepositoryRow,
    deactivate_repositories,
    installations_in_use,
    repositories_of,
    save_installation,
    save_repository,
)

SAVED_AT_ONCE = 100


def list_installations(context: Context, _background_run: BackgroundRun) -> None:
    listed = {found.id for found in context.github.installations() if not found.suspended_at}
    with context.queue.transaction() as transaction:
        pace.note_activity(transaction, context.settings.sweep_seconds)
        listed |= installations_in_use(transaction.session)
    for installation_id in sorted(listed):
        with context.queue.transaction() as transaction:
            if pace.is_listing_due(transaction, installation_id):
                transaction.enqueue(
                    BackgroundJob(BackgroundKind.LIST_REPOSITORIES, installation_id)
                )
            else:
                _sweep(context, transaction, installation_id)


def list_repositories(context: Context, background_run: BackgroundRun) -> None:
    """A partial run reconciles only the repositories that are new, renamed, moved or back."""
    installation = InstallationRow(id=background_run.job.owner_id)
    # Read first: a repository that a webhook adds meanwhile is not one that the list has lost.
    with context.database.reading() as session:
        stored = repositories_of(session, installation.id)
    with counting_calls() as spending:
        try:
            listed = context.github.repositories(installation.id)
        except InstallationError:
            listed, installation.active = [], False
    rows = (RepositoryRow.of(reply, installation.id) for reply in listed)
    differing = [
        row for row in rows if stored.get(row.id) != (row.full_name, row.default_branch, row.active)
    ]
    with context.queue.transaction() as transaction:
        save_installation(transaction.session, installation)
        active = {key for key, (_, _, is_active) in stored.items() if is_active}
        lost = active - {reply.id for reply in listed}
        deactivate_repositories(transaction.session, installation.id, lost)
        seconds = context.settings.sweep_seconds
        pace.note_listing(transaction, installation.id, len(listed), seconds, spending)
    # On SQLite, webhooks would wait for one transaction over thousands of repositories.
    for start in range(0, len(differing), SAVED_AT_ONCE):
        with context.queue.transaction() as transaction:
            changed = _save(transaction, differing[start : start + SAVED_AT_ONCE])
            if background_run.partial and len(differing) <= pace.MOST_REPOSITORIES:
                pace.start_sweeps(transaction, changed)
            else:
                forget_sweeps(transaction.session, changed)
    if not background_run.partial:
        with context.queue.transaction() as transaction:
            _sweep(context, transaction, installation.id)


def _save(transaction: Transaction, listed: Sequence[RepositoryRow]) -> list[int]:
    changed = [row.id for row in listed if save_repository(transaction.session, row)]
    for repository_id in changed:
        # Its evaluations may have been dropped while the App had no access.
        enqueue_pull_requests(transaction, repository_id)
        enqueue_merge_groups(transaction, repository_id)
        note_push(transaction, repository_id, lambda _path: True)
    return changed


def _sweep(context: Context, transaction: Transaction, installation_id: int) -> None:
    pace.sweep_due_repositories(transaction, installation_id, context.settings.sweep_seconds)
    transaction.enqueue(policy_reading(installation_id))
