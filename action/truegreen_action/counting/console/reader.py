"""Reads a command's output as it streams by."""

import re
from collections.abc import Iterable

from truegreen_action.counting.colour import without_colour
from truegreen_action.counting.console.caches import TaskCaches
from truegreen_action.counting.console.ctest import CTest
from truegreen_action.counting.console.dialect import Dialect
from truegreen_action.counting.console.go import GoTest
from truegreen_action.counting.console.javascript import Jest, Mocha, PackageScripts, Vitest
from truegreen_action.counting.console.node import Node
from truegreen_action.counting.console.python import Pytest, Unittest
from truegreen_action.counting.console.rust import Cargo, Nextest
from truegreen_action.counting.console.summary import ConsoleLog

_DIALECTS = (
    Pytest, Unittest, GoTest, Cargo, Nextest, Jest, Vitest, Mocha, Node, CTest,
    TaskCaches, PackageScripts,
)  # fmt: skip

# No runner writes a longer line about its results. Only the start of one is kept.
_MAX_LINE = 8_192
# Go prints these straight after output that does not end its line.
_GLUED_GO_LINE = re.compile(r'--- (?<=[^\s"]....)(?=PASS: |FAIL: |SKIP: )|=== RUN (?<=[^\s"].{8})')


def _first_characters(starts: Iterable[str]) -> str:
    """A character class of all that these patterns can begin with."""
    firsts = dict.fromkeys(re.findall(r"^(?:\[(.+?)\]|(\\?.))", start)[0] for start in starts)
    members = (group or single.replace("-", r"\-") for group, single in firsts)
    return f"[{''.join(members)}]"


def _prefilter() -> re.Pattern[str]:
    """One pattern for the start of every line that any dialect wants."""
    starts = dict.fromkeys(start for dialect in _DIALECTS for start in dialect.STARTS)
    # Testing the first character apart dismisses most lines before any alternative is tried.
    return re.compile(rf"\n[ \t]*+(?={_first_characters(starts)})(?:{'|'.join(starts)})")


class ConsoleReader:
    """Collects what test runners say in a command's output, in bounded memory."""

    def __init__(self) -> None:
        self._log = ConsoleLog()
        self._streams: dict[int, _Stream] = {}

    def feed(self, chunk: bytes, stream: int) -> None:
        """Take the next bytes of standard output (1) or standard error (2)."""
        if stream not in self._streams:
            self._streams[stream] = _Stream(self._log, stream)
        self._streams[stream].feed(chunk)

    def finish(self) -> ConsoleLog:
        """What was said, once the output has ended."""
        while self._streams:
            self._streams.popitem()[1].finish()
        return self._log


class _Stream:
    def __init__(self, log: ConsoleLog, number: int) -> None:
        self._prefilter = _prefilter()
        self._dialects = [dialect(log, number) for dialect in _DIALECTS]
        self._by_first_character: dict[str, list[Dialect]] = {}
        self._partial_line = b""
        self._position = 0

    def feed(self, chunk: bytes) -> None:
        lines, newline, rest = chunk.replace(b"\r", b"\n").rpartition(b"\n")
        if newline:
            self._scan(b"\n" + self._partial_line + lines + newline)
            self._partial_line = b""
        self._partial_line += rest[: _MAX_LINE + 1 - len(self._partial_line)]

    def finish(self) -> None:
        self.feed(b"\n")
        for dialect in self._dialects:
            dialect.finish()

    def _scan(self, lines: bytes) -> None:
        text = without_colour(lines.decode(errors="replace"))
        if "--- " in text or "=== RUN" in text:
            text = _GLUED_GO_LINE.sub(r"\n\g<0>", text)
        for found in self._prefilter.finditer(text):
            start = found.start() + 1
            end = text.index("\n", start)
            if end - start < _MAX_LINE:
                self._position += 1
                line = text[start:end].rstrip()
                for dialect in self._interested(line.lstrip(" \t")[:1]):
                    dialect.take(line, self._position)

    def _interested(self, first: str) -> list[Dialect]:
        if first not in self._by_first_character:
            self._by_first_character[first] = [
                each for each in self._dialects if re.match(_first_characters(each.STARTS), first)
            ]
        return self._by_first_character[first]
