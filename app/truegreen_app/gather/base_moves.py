"""Whether a push to a base branch can change the verdicts of the pull requests into it."""

from collections.abc import Collection

from truegreen_app.gather.changed_files import changed_from_merge_base
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_core.policy.baseline import ORGANISATION_PATH
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.workflows.paths import WORKFLOW_FOLDER, is_workflow_path
from truegreen_core.workflows.used_files import ACTION_FILES

_ACTIONS_FOLDER = ".github/actions/"
# A folder is listed as a changed file when a link or a submodule takes its place.
_FOLDERS = (".github/", WORKFLOW_FOLDER, _ACTIONS_FOLDER)


def may_be_definition(path: str) -> bool:
    """By its name alone. The files whose content the gate reads, and `.github/actions`."""
    return (
        path in (*POLICY_PATHS, ORGANISATION_PATH)
        or is_workflow_path(path)
        or path.rpartition("/")[2] in ACTION_FILES
        or path.startswith(_ACTIONS_FOLDER)
        or f"{path}/" in _FOLDERS
    )


def is_harmless_move(
    client: RepositoryClient, before: str, after: str, also: Collection[str] = ()
) -> bool:
    """Whether it only adds commits, and those leave every definition and the paths `also` alone."""
    if before == after:
        return True
    try:
        comparison = client.git.compare(before, after)
        if comparison.merge_base_commit.sha != before:
            return False
        changed = changed_from_merge_base(client, comparison, after)
    except (NotFoundError, RejectedError):  # a forced push can take the former tip with it
        return False
    return changed.complete and not any(may_be_definition(p) or p in also for p in changed.paths)
