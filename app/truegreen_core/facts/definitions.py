"""The files that define verification, at the commits that matter to a change."""

from pydantic import Field

from truegreen_core.model import Frozen, GitId
from truegreen_core.policy.baseline import Baseline


class Definitions(Frozen):
    """The definition files of one commit.

    `files` holds the policy, the workflows, and every file of the local actions that a workflow at
    any of the change's commits uses. `remote` holds what those files name in other repositories:
    called workflows by their `parse_call` key, and an inherited policy by its `extends` text.
    A remote file that cannot be read is absent. Both map to blob ids. A file of a local action
    that a symbolic link leads to stands under the path by which the action reaches it.
    """

    commit: GitId
    files: dict[str, GitId] = {}
    remote: dict[str, GitId] = {}
    # An `extends` that may be private, and was not read because the base branch does not name it.
    withheld_parent: str | None = None
    # The same at every commit: what the owner's `truegreen-org.yml` says now.
    organisation: Baseline | None = Field(None, exclude_if=lambda baseline: baseline is None)
    # That file or the parent policy, if it is broken and its last good version stands in.
    outdated: tuple[str, ...] = Field((), exclude_if=lambda sources: not sources)


class ChangedFiles(Frozen):
    """The paths that differ between two commits. A rename gives both of its names."""

    paths: tuple[str, ...] = ()
    complete: bool = True
    renamed_from: tuple[str, ...] = ()  # those of `paths` that are only the old name of a file


class Change(Frozen):
    """What a pull request or merge group does, measured from its merge base to its head."""

    merge_base: Definitions
    base_tip: Definitions
    head: Definitions
    files: ChangedFiles
