"""Hashes many subsets of one tree in a single pass, each as git would hash it alone.

A set of subsets is a bit mask. A folder is hashed once for each group of subsets that hold the
same part of it, which is mostly one group, however many subsets there are.
"""

import hashlib
from collections.abc import Iterable, Sequence

from truegreen_core.policy.inputs.listing import TreeFile, path_bytes

_FOLDER_MODE = "40000"
_SHA1_LENGTH = 40

# The subsets that hold an entry, and the entry as git writes it in a tree object.
_Entry = tuple[int, bytes]


def pruned_tree_ids(files: Sequence[TreeFile], masks: Sequence[int]) -> dict[int, str]:
    """The git tree id for each group of subsets. An empty subset is in no group.

    `files` are in git's order, and `masks` gives the subsets that hold each of them.
    """
    is_sha1 = not files or len(files[0].blob) == _SHA1_LENGTH
    folders = _OpenFolders("sha1" if is_sha1 else "sha256")
    current, entries = "", folders.enter("")
    for (path, mode, blob), mask in zip(files, masks, strict=True):
        if not mask:
            continue
        folder, _, name = path.rpartition("/")
        if folder != current:
            current, entries = folder, folders.enter(folder)
        entries.append((mask, path_bytes(f"{mode} {name}\0") + bytes.fromhex(blob)))
    return {group: tree.hex() for group, tree in folders.hash(folders.enter("")).items()}


class _OpenFolders:
    """The folders from the root down to the current one, with the entries seen so far."""

    def __init__(self, algorithm: str) -> None:
        self._algorithm = algorithm
        self._names: list[str] = []
        self._entries: list[list[_Entry]] = [[]]

    def enter(self, folder: str) -> list[_Entry]:
        names = folder.split("/") if folder else []
        while self._names != names[: len(self._names)]:
            self._leave()
        for name in names[len(self._names) :]:
            self._names.append(name)
            self._entries.append([])
        return self._entries[-1]

    def _leave(self) -> None:
        start = path_bytes(f"{_FOLDER_MODE} {self._names.pop()}\0")
        trees = self.hash(self._entries.pop())
        self._entries[-1].extend((group, start + tree) for group, tree in trees.items())

    def hash(self, entries: list[_Entry]) -> dict[int, bytes]:
        trees = {}
        for group in _disjoint_groups({mask for mask, _ in entries}):
            body = b"".join([entry for mask, entry in entries if mask & group])
            trees[group] = hashlib.new(self._algorithm, b"tree %d\0%b" % (len(body), body)).digest()
        return trees


def _disjoint_groups(masks: Iterable[int]) -> list[int]:
    """Split the subsets into groups that each mask holds either wholly or not at all."""
    groups: list[int] = []
    grouped = 0
    for mask in masks:
        parts = [part for group in groups for part in (group & mask, group & ~mask)]
        groups = [part for part in (*parts, mask & ~grouped) if part]
        grouped |= mask
    return groups
