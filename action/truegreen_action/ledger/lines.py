"""Reads the whole lines of a file from either end, in bounded memory."""

import os
from collections.abc import Iterator
from typing import BinaryIO

_BLOCK_BYTES = 64 * 1024


def unended_line(file: BinaryIO) -> bytes:
    """Whatever follows the file's last line break."""
    return next(_pieces_backwards(file, file.seek(0, os.SEEK_END)))


def lines_forwards(file: BinaryIO, size: int) -> Iterator[bytes]:
    file.seek(0)
    while file.tell() < size and (line := file.readline()):
        yield line


def lines_backwards(file: BinaryIO, size: int) -> Iterator[bytes]:
    if size:
        yield from _pieces_backwards(file, size - 1)


def _pieces_backwards(file: BinaryIO, end: int) -> Iterator[bytes]:
    unfinished = b""
    while end > 0:
        start = file.seek(max(0, end - _BLOCK_BYTES))
        unfinished, *pieces = (file.read(end - start) + unfinished).split(b"\n")
        yield from reversed(pieces)
        end = start
    yield unfinished
