"""A tree as a flat list of files, whether git or GitHub listed it."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple


class TreeFile(NamedTuple):
    """A file, link or submodule; never a folder. Bytes that are not UTF-8 are surrogate escapes."""

    path: str
    mode: str
    blob: str


def path_bytes(path: str) -> bytes:
    return path.encode("utf-8", "surrogateescape")


def path_text(path: bytes) -> str:
    return path.decode("utf-8", "surrogateescape")


class Listing:
    """The files of a tree in git's order, which keeps each folder's files together."""

    def __init__(self, files: Iterable[TreeFile]) -> None:
        self.files = sorted(files, key=_order)

    def starting_with(self, prefix: str) -> range:
        """The positions of the files whose path starts with `prefix`."""
        wanted = path_bytes(prefix)

        def start(file: TreeFile) -> bytes:
            return _order(file)[: len(wanted)]

        first = bisect_left(self.files, wanted, key=start)
        return range(first, bisect_left(self.files, wanted + b"\0", first, key=start))


def _order(file: TreeFile) -> bytes:
    return path_bytes(file.path)
