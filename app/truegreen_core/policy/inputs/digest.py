"""The input digest, which the App and the command line must compute alike.

It is the SHA-256 of the id of the git tree that holds just the covered files. So it depends on
nothing but their paths, modes and blobs, and a check that covers every file needs no listing.
"""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence

from truegreen_core.policy.inputs.coverage import Coverage
from truegreen_core.policy.inputs.links import INDIRECT_MODES, ReadLink, linked_paths
from truegreen_core.policy.inputs.listing import Listing, TreeFile
from truegreen_core.policy.inputs.pruned_trees import pruned_tree_ids
from truegreen_core.policy.policy import Policy

_EMPTY_TREE = hashlib.sha1(b"tree 0\0").hexdigest()
_EMPTY_SHA256_TREE = hashlib.sha256(b"tree 0\0").hexdigest()


def whole_tree_digest(tree: str) -> str:
    """The digest of every file in a tree. An ad hoc command's receipt carries this one."""
    # An empty listing does not show which hash its repository uses.
    tree = _EMPTY_TREE if tree == _EMPTY_SHA256_TREE else tree
    return hashlib.sha256(f"truegreen inputs 1 {tree}".encode()).hexdigest()


def _no_reader(link: TreeFile) -> str:
    raise ValueError(f"The tree has the link {link.path}, so its digest needs `read_link`.")


def input_digests(
    policy: Policy,
    files: Listing | Iterable[TreeFile],
    checks: Iterable[str] | None = None,
    read_link: ReadLink = _no_reader,
) -> dict[str, str]:
    """The digest of each named check, or of all. `files` must be the complete tree."""
    names = list(policy.checks if checks is None else checks)
    listing = files if isinstance(files, Listing) else Listing(files)
    coverage = Coverage(policy)
    masks = coverage.masks(names, listing)
    return _digests(coverage, names, listing.files, masks, read_link)


class PreparedDigests:
    """Matches a commit's files against the policy, before the edits on top of it are known."""

    def __init__(self, policy: Policy, files: Iterable[TreeFile]) -> None:
        self._names, self._coverage = list(policy.checks), Coverage(policy)
        self._listing = Listing(files)
        self._masks = self._coverage.masks(self._names, self._listing)

    def after(self, edits: Mapping[str, TreeFile | None], read_link: ReadLink) -> dict[str, str]:
        """Every check's digest once each of these paths holds that file, or none."""
        old = self._listing.files
        edited = Listing(file or TreeFile(path, "", "") for path, file in edits.items())
        files: list[TreeFile] = []
        masks: list[int] = []
        done = 0
        for file, mask in zip(edited.files, self._coverage.masks(self._names, edited), strict=True):
            place = self._listing.starting_with(file.path).start
            files += old[done:place]
            masks += self._masks[done:place]
            if edits[file.path]:
                files.append(file)
                masks.append(mask)
            done = place + (place < len(old) and old[place].path == file.path)
        files, masks = files + old[done:], masks + self._masks[done:]
        return _digests(self._coverage, self._names, files, masks, read_link)


def input_digests_of_tree(
    policy: Policy,
    tree: str,
    list_files: Callable[[], tuple[Listing, ReadLink]],
    checks: Iterable[str],
) -> dict[str, str]:
    """The same digests, listing the tree only if some check covers less than all of it."""
    names, coverage = list(checks), Coverage(policy)
    if all(map(coverage.covers_everything, names)):
        return dict.fromkeys(names, whole_tree_digest(tree))
    listing, read_link = list_files()
    return input_digests(policy, listing, names, read_link)


def _digests(
    coverage: Coverage,
    names: Sequence[str],
    files: Sequence[TreeFile],
    masks: list[int],
    read_link: ReadLink,
) -> dict[str, str]:
    if any(file.mode in INDIRECT_MODES for file in files):
        listing = Listing(files)
        listing.spread(linked_paths(coverage, names, listing, read_link), masks)
    trees = pruned_tree_ids(files, masks)
    return {
        name: whole_tree_digest(next((trees[g] for g in trees if g >> place & 1), _EMPTY_TREE))
        for place, name in enumerate(names)
    }
