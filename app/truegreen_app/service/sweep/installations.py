"""Finds where the App is installed. The API decides; webhooks only trigger the read."""

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind, BackgroundRun
from truegreen_app.background.shared_policies import note_push, policy_reading
from truegreen_app.background.triggers import enqueue_merge_groups, enqueue_pull_requests
from truegreen_app.github.errors import InstallationError
from truegreen_app.service.sweep.stalest import rotate
from truegreen_app.store.subjects.repositories import (
    InstallationRow,
    RepositoryRow,
    active_repositories,
    deactivate_repositories,
    installations_in_use,
    save_installation,
    save_repository,
)


def list_installations(context: Context, _background_run: BackgroundRun) -> None:
    listed = {found.id for found in context.github.installations() if not found.suspended_at}
    with context.queue.work() as transaction:
        for installation_id in sorted(listed | installations_in_use(transaction.session)):
            transaction.enqueue(BackgroundJob(BackgroundKind.LIST_REPOSITORIES, installation_id))


def list_repositories(context: Context, background_run: BackgroundRun) -> None:
    """A partial run reconciles only the repositories that are new, renamed, moved or back."""
    installation = InstallationRow(id=background_run.job.owner_id)
    # Read first: a repository that a webhook adds meanwhile is not one that the list has lost.
    with context.database.reading() as session:
        stored = {repository.id for repository in active_repositories(session, installation.id)}
    try:
        listed = context.github.repositories(installation.id)
    except InstallationError:
        listed, installation.active = [], False
    with context.queue.work() as transaction:
        save_installation(transaction.session, installation)
        lost = stored - {reply.id for reply in listed}
        deactivate_repositories(transaction.session, installation.id, lost)
        for reply in listed:
            has_changed = save_repository(
                transaction.session, RepositoryRow.of(reply, installation.id)
            )
            if has_changed:
                # Its evaluations may have been dropped while the App had no access.
                enqueue_pull_requests(transaction, reply.id)
                enqueue_merge_groups(transaction, reply.id)
                note_push(transaction, reply.id, lambda _path: True)
            if has_changed or not background_run.partial:
                transaction.enqueue(BackgroundJob(BackgroundKind.RECONCILE, reply.id))
    if not background_run.partial:
        with context.queue.work() as transaction:
            rotate(transaction, installation.id)
            transaction.enqueue(policy_reading(installation.id))
