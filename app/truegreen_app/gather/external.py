"""Reads other providers' check runs and commit statuses."""

from collections.abc import Collection

from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import ForbiddenError, InstallationError
from truegreen_core.facts.runs import ExternalCheck
from truegreen_core.model import COMMIT_STATUSES
from truegreen_core.policy.external import External


def check_runs(client: RepositoryClient, head_sha: str) -> tuple[ExternalCheck, ...]:
    return tuple(
        ExternalCheck(
            id=check.id,
            name=check.name,
            app_id=check.app.id,
            status=check.status,
            conclusion=check.conclusion,
            url=check.html_url or "",
        )
        for check in client.checks.list_on(head_sha)
        if check.app
    )


def commit_statuses(
    client: RepositoryClient, head_sha: str, wanted: Collection[External]
) -> tuple[ExternalCheck, ...] | None:
    """None if the installation may not read them. They cost a call, so only if one is wanted."""
    if not any(each.status for each in wanted):
        return ()
    try:
        listed = client.checks.statuses_on(head_sha)
    except InstallationError:
        raise
    except ForbiddenError:
        return None
    return tuple(
        ExternalCheck(
            id=status.id,
            name=status.context,
            app_id=COMMIT_STATUSES,
            creator=status.creator.login if status.creator else "",
            status="pending" if status.state == "pending" else "completed",
            conclusion=status.state,
            url=status.target_url or "",
        )
        for status in listed
    )
