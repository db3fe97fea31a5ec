"""The input digest, which the App and the command line must compute alike.

It is the SHA-256 of the id of the git tree that holds just the covered files. So it depends on
nothing but their paths, modes and blobs, and a check that covers every file needs no listing.
"""

import hashlib
from collections.abc import Callable, Iterable

from truegreen_core.inputs.coverage import Coverage
from truegreen_core.inputs.listing import Listing, TreeFile
from truegreen_core.inputs.pruned_trees import pruned_tree_ids
from truegreen_core.policy.policy import Policy

_EMPTY_TREE = hashlib.sha1(b"tree 0\0").hexdigest()
_EMPTY_SHA256_TREE = hashlib.sha256(b"tree 0\0").hexdigest()


def whole_tree_digest(tree: str) -> str:
    """The digest of every file in a tree. An ad hoc command's receipt carries this one."""
    # An empty listing does not show which hash its repository uses.
    tree = _EMPTY_TREE if tree == _EMPTY_SHA256_TREE else tree
    return hashlib.sha256(f"truegreen inputs 1 {tree}".encode()).hexdigest()


def input_digests(
    policy: Policy, files: Listing | Iterable[TreeFile], checks: Iterable[str] | None = None
) -> dict[str, str]:
    """The digest of each named check, or of all. `files` must be the complete tree."""
    names = list(policy.checks if checks is None else checks)
    listing = files if isinstance(files, Listing) else Listing(files)
    trees = pruned_tree_ids(listing.files, Coverage(policy).masks(names, listing))
    return {
        name: whole_tree_digest(next((trees[g] for g in trees if g >> place & 1), _EMPTY_TREE))
        for place, name in enumerate(names)
    }


def input_digests_of_tree(
    policy: Policy, tree: str, list_files: Callable[[], Listing], checks: Iterable[str]
) -> dict[str, str]:
    """The same digests, listing the tree only if some check covers less than all of it."""
    names, coverage = list(checks), Coverage(policy)
    if all(map(coverage.covers_everything, names)):
        return dict.fromkeys(names, whole_tree_digest(tree))
    return input_digests(policy, list_files(), names)
