"""The change that is being planned for: where it starts, and which files it touches."""

from dataclasses import dataclass

from truegreen_action.git.base import current_branch, is_on_trunk
from truegreen_action.git.repository import Repository
from truegreen_action.git.snapshot import Snapshot
from truegreen_action.runner.workspace import Workspace


@dataclass(frozen=True)
class Change:
    branch: str | None
    base: str | None  # None if the change is unknown, and then every check counts as affected
    why_unknown: str = ""


def find_change(workspace: Workspace, repository: Repository) -> Change:
    branch, trunk = current_branch(repository), workspace.trunk
    if trunk is None or workspace.base is None:
        shallow = " in this shallow clone, which `git fetch --unshallow` deepens"
        return Change(
            branch, None, f"No base was found{shallow if repository.is_shallow() else ''}"
        )
    if is_on_trunk(repository, branch, trunk, workspace.base):
        return Change(branch, None, "This is the trunk itself")
    return Change(branch, workspace.base)


def paths_since(repository: Repository, old: str, now: Snapshot) -> set[str]:
    """The files that differ between a commit or tree and the working tree."""
    then = repository.changes(now.commit or repository.tree_of(None), old)
    return {path for path, _ in then.items() ^ now.changes.items()}
