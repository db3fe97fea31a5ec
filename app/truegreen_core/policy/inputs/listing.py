"""A tree as a flat list of files, whether git or GitHub listed it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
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

    def at_or_under(self, path: str) -> Iterator[int]:
        """The positions of the file with this path, or of those in this folder."""
        yield from (each for each in self.starting_with(path)[:1] if self.files[each].path == path)
        yield from self.starting_with(f"{path}/" if path else "")

    def spread(self, by_path: Mapping[str, int], masks: list[int]) -> list[int]:
        """Adds to each file's mask those of the paths that name it or a folder above it."""
        for path, mask in by_path.items():
            for position in self.at_or_under(path):
                masks[position] |= mask
        return masks


def _order(file: TreeFile) -> bytes:
    return path_bytes(file.path)
