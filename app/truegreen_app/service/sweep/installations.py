"""Finds where the App is installed. The API decides; webhooks only say when to look."""

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind, BackgroundRun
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


def list_installations(context: Context, _turn: BackgroundRun) -> None:
    listed = {found.id for found in context.github.installations() if not found.suspended_at}
    with context.queue.work() as work:
        for installation_id in sorted(listed | installations_in_use(work.session)):
            work.enqueue(BackgroundJob(BackgroundKind.LIST_REPOSITORIES, installation_id))


def list_repositories(context: Context, turn: BackgroundRun) -> None:
    """A partial turn reconciles only the repositories that are new, renamed, moved or back."""
    installation = InstallationRow(id=turn.job.owner_id)
    # Read first: a repository that a webhook adds meanwhile is not one that the list has lost.
    with context.database.reading() as session:
        known = {repository.id for repository in active_repositories(session, installation.id)}
    try:
        listed = context.github.repositories(installation.id)
    except InstallationError:
        listed, installation.active = [], False
    with context.queue.work() as work:
        save_installation(work.session, installation)
        lost = known - {reply.id for reply in listed}
        deactivate_repositories(work.session, installation.id, lost)
        for reply in listed:
            is_news = save_repository(work.session, RepositoryRow.of(reply, installation.id))
            if is_news:
                # Its evaluations may have been dropped while the App had no access.
                enqueue_pull_requests(work, reply.id)
                enqueue_merge_groups(work, reply.id)
            if is_news or not turn.partial:
                work.enqueue(BackgroundJob(BackgroundKind.RECONCILE, reply.id))
    if not turn.partial:
        with context.queue.work() as work:
            rotate(work, installation.id)
