"""Fills the cache of git objects level by level, so that a walk through it waits for nothing."""

from collections.abc import Iterable, Sequence

from truegreen_app.gather.trees import children, lookup, resolve
from truegreen_app.github.git import Git, TreeEntry
from truegreen_app.github.together import read_each
from truegreen_core.documents.yaml import MAX_BYTES
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.workflows.paths import WORKFLOW_FOLDER, is_workflow_path
from truegreen_core.workflows.used_files import ACTION_FILES


def prefetch_definitions(git: Git, commits: Sequence[str]) -> None:
    """The policy and the workflows."""
    listed = read_each(lambda commit: _definitions(git, git.commit(commit).tree.sha), commits)
    _prefetch_contents(git, (entry for entries in listed for entry in entries))


def prefetch_actions(git: Git, roots: Sequence[str], folders: Iterable[str]) -> None:
    def files(place: tuple[str, str]) -> list[TreeEntry | None]:
        root, folder = place
        return [resolve(git, root, f"{folder}/{name}".lstrip("/")) for name in ACTION_FILES]

    def listing(place: tuple[str, str]) -> None:
        if place[1] and (entry := resolve(git, *place)) and entry.type == "tree":
            git.tree(entry.sha, recursive=True)

    places = [(root, folder) for folder in sorted(folders) for root in roots]
    _prefetch_contents(git, (entry for entries in read_each(files, places) for entry in entries))
    read_each(listing, places)


def _definitions(git: Git, root: str) -> list[TreeEntry | None]:
    entries = [_at(git, root, path) for path in POLICY_PATHS]
    folder = _at(git, root, WORKFLOW_FOLDER.rstrip("/"))
    names = children(git, folder.sha) if folder and folder.type == "tree" else {}
    return entries + [names[name] for name in names if is_workflow_path(WORKFLOW_FOLDER + name)]


def _at(git: Git, root: str, path: str) -> TreeEntry | None:
    found = lookup(git, root, path)
    return found[1] if found and found[0] == path else None


def _prefetch_contents(git: Git, entries: Iterable[TreeEntry | None]) -> None:
    blobs = {e.sha for e in entries if e and e.type == "blob" and (e.size or 0) <= MAX_BYTES}
    read_each(git.blob, sorted(blobs))
