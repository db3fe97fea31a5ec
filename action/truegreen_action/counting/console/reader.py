"""Reads a command's output as it streams by."""

import re
from collections.abc import Iterable
from functools import cache

from truegreen_action.counting.colour import without_colour
from truegreen_action.counting.console.caches import TaskCaches
from truegreen_action.counting.console.ctest import CTest
from truegreen_action.counting.console.dialect import Dialect
from truegreen_action.counting.console.go import GoTest
from truegreen_action.counting.console.javascript import Ava, Jest, Mocha, PackageScripts, Vitest
from truegreen_action.counting.console.node import Node
from truegreen_action.counting.console.pattern import NO_MATCH, PatternCounter
from truegreen_action.counting.console.python import Pytest, Unittest
from truegreen_action.counting.console.rust import Cargo, Nextest
from truegreen_action.counting.console.summary import ConsoleLog
from truegreen_action.counting.console.tap import Tap
from truegreen_action.counting.signs import warnings_in
from truegreen_action.counting.tally import Tally

_DIALECTS = (
    Pytest, Unittest, GoTest, Cargo, Nextest, Jest, Vitest, Mocha, Ava, Node, Tap, CTest,
    TaskCaches, PackageScripts,
)  # fmt: skip

# No runner writes a longer line about its results. Only the start of one is kept.
_MAX_LINE = 8_192
# Go prints these straight after output that does not end its line.
_GLUED_GO_LINE = re.compile(r'--- (?<=[^\s"]....)(?=PASS: |FAIL: |SKIP: )|=== RUN (?<=[^\s"].{8})')
# What tools that run several tasks put before each line.
_PREFIX = (
    r"\[[^]\n]{1,99}+\]:? "  # `[api] ` from concurrently, `[api]: ` from Yarn
    r"|[^ \n$]{1,200}+(?:"
    r"(?<=:) "  # `api:test: ` from Turborepo, `api: ` from Nx and Lerna
    r"| ++\| "  # `api-1  | ` from Compose
    r"| [^ \n$]{1,99}+(?:(?<=:) | ?(?=\$ )))"  # `libs/api test: ` from pnpm, after `libs/api test$`
)
# Any log line may start with a word and a colon. That is a prefix once it has begun a task.
_FIRST_LINE_OF_TASK = re.compile(r"cache (?:hit|miss|bypass)|\$ |> \S+@|> nx run ")
# A line that begins a task, or has a prefix that is certain, holds one of these.
_SIGN_OF_TASKS = ("\n[", "| ", "cache ", "$ ", "> ")
_TIME = re.compile(r"\d\d:\d\d:[\d.]+")
_MAX_PREFIXES = 2_000


def _first_characters(starts: Iterable[str]) -> str:
    """A character class of all that these patterns can begin with."""
    firsts = dict.fromkeys(re.findall(r"^(?:\[(.+?)\]|(\\?.))", start)[0] for start in starts)
    members = (group or single.replace("-", r"\-") for group, single in firsts)
    return f"[{''.join(members)}]"


def _holds(text: str, *signs: str) -> bool:
    # One character is found a hundred times faster than two.
    return any(sign.lstrip()[0] in text and sign in text for sign in signs)


@cache
def _prefilter(prefix: str | None) -> re.Pattern[str]:
    """One pattern for the start of every line that any dialect wants."""
    starts = dict.fromkeys(start for dialect in _DIALECTS for start in dialect.STARTS)
    # Testing the first character apart dismisses most lines before any alternative is tried.
    first, start = rf"[ \t]*+(?={_first_characters(starts)})", "|".join(starts)
    if prefix is None:
        # The dialects' patterns name the group, so it is there but never matches.
        return re.compile(rf"\n{first}(?P<prefix>x){{0}}(?={start})")
    return re.compile(rf"\n(?:|(?P<prefix>{prefix}))(?={first}(?:{start}))")


class ConsoleReader:
    """Collects what test runners say in a command's output, in bounded memory."""

    def __init__(self, count: re.Pattern[str] | None = None) -> None:
        """`count` is the check's own pattern, if it has one."""
        self._count = count
        self._log = ConsoleLog(by_pattern=Tally(why_uncounted=NO_MATCH) if count else None)
        self._streams: dict[int, _Stream] = {}

    def feed(self, chunk: bytes, stream: int) -> None:
        """Take the next bytes of standard output (1) or standard error (2)."""
        if stream not in self._streams:
            self._streams[stream] = _Stream(self._log, stream, self._count)
        self._streams[stream].feed(chunk)

    def finish(self) -> ConsoleLog:
        """What was said, once the output has ended."""
        while self._streams:
            self._streams.popitem()[1].finish()
        return self._log


class _Stream:
    def __init__(self, log: ConsoleLog, number: int, count: re.Pattern[str] | None) -> None:
        self._log, self._number = log, number
        self._tasks = {"": _Task(log, number, "")}
        self._counter = count and log.by_pattern and PatternCounter(count, log.by_pattern)
        self._partial_line = b""
        self._after_return = False

    def feed(self, chunk: bytes) -> None:
        # A chunk may end between the two bytes of a Windows line end.
        text = chunk.removeprefix(b"\n") if self._after_return else chunk
        self._after_return = chunk.endswith(b"\r")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines, newline, rest = text.rpartition(b"\n")
        if newline:
            self._scan(b"\n" + self._partial_line + lines + newline)
            self._partial_line = b""
        self._partial_line += rest[: _MAX_LINE + 1 - len(self._partial_line)]

    def finish(self) -> None:
        last_line = without_colour(self._partial_line.decode(errors="replace"))
        self.feed(b"\n")
        for dialect in self._tasks[""].dialects:
            dialect.ends_in(last_line)
        for task in self._tasks.values():
            for dialect in task.dialects:
                dialect.finish()
        if self._counter:
            self._counter.finish()

    def _scan(self, lines: bytes) -> None:
        text = without_colour(lines.decode(errors="replace"))
        self._log.never_ran.update(warnings_in(text))
        if self._counter:
            self._counter.feed(text[1:])
        if _holds(text, "--- ", "=== RUN"):
            text = _GLUED_GO_LINE.sub(r"\n\g<0>", text)
        # Trying every line for a prefix takes most of the time, and most output has no tasks.
        has_tasks = len(self._tasks) > 1 or _holds(text, *_SIGN_OF_TASKS)
        for found in _prefilter(_PREFIX if has_tasks else None).finditer(text):
            start = found.end("prefix") if found["prefix"] else found.start() + 1
            end = text.index("\n", start)
            if end - start < _MAX_LINE:
                line = text[start:end].rstrip()
                if task := self._task_of(found["prefix"], line):
                    task.take(line)

    def _task_of(self, prefix: str | None, line: str) -> "_Task | None":
        if not prefix:
            return self._tasks[""]
        if self._tasks[""].is_running:
            return None  # a test printed the line
        name = _TIME.sub("", prefix).rstrip(" :|")
        if name not in self._tasks:
            is_certain = prefix.startswith("[") or prefix.endswith("| ")
            if not (is_certain or _FIRST_LINE_OF_TASK.match(line)):
                return None
            if len(self._tasks) >= _MAX_PREFIXES:
                name = "(others)"
            if name not in self._tasks:
                self._tasks[name] = _Task(self._log, self._number, name)
        return self._tasks[name]


class _Task:
    """The lines of one stream that have one prefix, or none."""

    def __init__(self, log: ConsoleLog, stream: int, prefix: str) -> None:
        self.dialects = [dialect(log, stream, prefix) for dialect in _DIALECTS]
        self._by_first_character: dict[str, list[Dialect]] = {}
        self._position = 0

    @property
    def is_running(self) -> bool:
        return any(each.is_running for each in self.dialects)

    def take(self, line: str) -> None:
        self._position += 1
        for dialect in self._interested(line.lstrip(" \t")[:1]):
            if not (dialect.ONLY_BETWEEN_RUNS and self.is_running):
                dialect.take(line, self._position)

    def _interested(self, first: str) -> list[Dialect]:
        if first not in self._by_first_character:
            self._by_first_character[first] = [
                each for each in self.dialects if re.match(_first_characters(each.STARTS), first)
            ]
        return self._by_first_character[first]
