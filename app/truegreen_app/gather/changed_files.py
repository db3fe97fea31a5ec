"""Which paths differ between two commits, beyond the 300 that compare lists."""

from truegreen_app.gather.trees import Entries, ListingCutError, children
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.git import Comparison, Git, TreeEntry
from truegreen_core.facts.definitions import ChangedFiles

# Past either limit the list is marked incomplete, and then proves no filter unmatched.
MAX_TREE_READS = 200
MAX_PATHS = 20_000


def changed_from_merge_base(
    client: RepositoryClient, comparison: Comparison, head_sha: str
) -> ChangedFiles:
    files = comparison.files or ()
    paths = {file.filename for file in files}
    old_names = {
        file.previous_filename
        for file in files
        if file.previous_filename and file.status == "renamed"
    } - paths
    complete = True
    if comparison.may_be_cut:
        walked = changed_between(client, comparison.merge_base_commit.sha, head_sha)
        paths.update(walked.paths)
        complete = walked.complete
    return ChangedFiles(
        paths=tuple(sorted(paths | old_names)),
        complete=complete,
        renamed_from=tuple(sorted(old_names)),
    )


def changed_between(client: RepositoryClient, old_sha: str, new_sha: str) -> ChangedFiles:
    """Compares the two commits' trees, whatever their history."""
    old, new = (client.git.commit(sha).tree.sha for sha in (old_sha, new_sha))
    return client.memo.remember(
        ("changed", old, new),
        lambda: _TreeDiff(client.git).of(old, new),
        lambda changed: sum(len(path) + 60 for path in changed.paths),
    )


class _TreeDiff:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._paths: set[str] = set()
        self._reads = 0

    def of(self, old: str, new: str) -> ChangedFiles:
        try:
            self._walk(old, new, "")
            complete = len(self._paths) <= MAX_PATHS
        except ListingCutError:
            complete = False
        return ChangedFiles(paths=tuple(sorted(self._paths)[:MAX_PATHS]), complete=complete)

    def _walk(self, old_sha: str | None, new_sha: str | None, prefix: str) -> None:
        """Compares one level, and goes into the folders that differ."""
        old, new = self._level(old_sha), self._level(new_sha)
        self._note_files(old, new, prefix)
        for name in sorted(old.keys() | new.keys()):
            before, after = _folder(old.get(name)), _folder(new.get(name))
            if before != after:
                self._descend(before, after, f"{prefix}{name}/")

    def _descend(self, old_sha: str | None, new_sha: str | None, prefix: str) -> None:
        old = self._whole(old_sha)
        new = None if old is None else self._whole(new_sha)
        if old is None or new is None:
            self._walk(old_sha, new_sha, prefix)
        else:
            self._note_files(old, new, prefix)

    def _note_files(self, old: Entries, new: Entries, prefix: str) -> None:
        self._paths.update(
            prefix + path
            for path in old.keys() | new.keys()
            if _file(old.get(path)) != _file(new.get(path))
        )

    def _level(self, tree_sha: str | None) -> Entries:
        return children(self._git, self._spend(tree_sha)) if tree_sha else {}

    def _whole(self, tree_sha: str | None) -> Entries | None:
        """Everything under a folder, or None if GitHub cuts that listing short."""
        if tree_sha is None:
            return {}
        listing = self._git.tree(self._spend(tree_sha), recursive=True)
        return None if listing.truncated else {entry.path: entry for entry in listing.tree}

    def _spend(self, tree_sha: str) -> str:
        self._reads += 1
        if self._reads > MAX_TREE_READS or len(self._paths) > MAX_PATHS:
            raise ListingCutError("The change is too large to list.")
        return tree_sha


def _folder(entry: TreeEntry | None) -> str | None:
    return entry.sha if entry and entry.type == "tree" else None


def _file(entry: TreeEntry | None) -> tuple[str, str] | None:
    return (entry.mode, entry.sha) if entry and entry.type != "tree" else None
