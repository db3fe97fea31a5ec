"""Reads which files a formatter complains about, and scores only those that a change touched."""

import os
import re
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path, PurePath

from truegreen_action.runner.process import STDOUT
from truegreen_action.runner.tail import plain_text
from truegreen_core.policy.inputs.listing import path_text

_LONGEST_LINE = 8_192
_MOST_UNKNOWN_FILES = 10_000

_COMPLAINTS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(<standard input>)",  # gofmt -l
        r"[Ww]ould reformat:? (.+)",  # ruff, black
        r"Diff in (.+?)(?: at line |:)\d+:",  # rustfmt
        r"ERROR: (.+) Imports are incorrectly sorted.*",  # isort
        r"(.+?):\d+:\d+: \w+: code should be clang-formatted.*",
    )
)
# These forms also occur in other messages, so they count only when they name a file.
_POSSIBLE_COMPLAINTS = tuple(
    re.compile(pattern)
    for pattern in (
        r"\[warn\] (.+)",  # prettier
        r"\+\+\+ (?:b/)?([^\t]+?)(?::after)?(?:\t.*)?",  # any unified diff
        r"--> (.+?):\d+:\d+",  # ruff's full output
    )
)
_ERROR = re.compile(r"\[error\]|error[:\[]|invalid-syntax|fatal:|panic:|Traceback ", re.IGNORECASE)
# After its first failure the shell runs no further command, so the rest was never checked.
_SEVERAL_COMMANDS = re.compile(r"&&|;|\n")


@dataclass(frozen=True)
class Findings:
    scored: Set[str] = frozenset()
    inherited: Set[str] = frozenset()
    explain_exit_code: bool = False  # nothing is wrong but inherited findings


class FormatReader:
    """`changed` holds the files changed since the base. With no base it is None: all are scored."""

    def __init__(self, command: str, root: Path, folder: Path, changed: Set[str] | None) -> None:
        self._is_one_command = not _SEVERAL_COMMANDS.search(command.strip())
        self._root = root
        self._folder = folder
        self._changed = changed
        self._endings = {ending: path for path in changed or () for ending in _endings_of(path)}
        self._unended: dict[int, bytes] = {}
        self._named: set[str] = set()
        self._unknown: set[str] = set()
        self._saw_error = False

    def feed(self, chunk: bytes, stream: int) -> None:
        *lines, rest = (self._unended.get(stream, b"") + chunk).split(b"\n")
        self._unended[stream] = rest[:_LONGEST_LINE]
        for line in lines:
            self._read(line[:_LONGEST_LINE], stream)

    def findings(self) -> Findings:
        for stream, line in self._unended.items():
            self._read(line, stream)
        inherited = set() if self._changed is None else self._named - self._changed
        scored = (self._named - inherited) | self._unknown
        is_whole_story = self._is_one_command and not self._saw_error
        return Findings(scored, inherited, bool(inherited) and not scored and is_whole_story)

    def _read(self, raw: bytes, stream: int) -> None:
        line = plain_text(path_text(raw)).strip()
        if name := _first_match(_COMPLAINTS, line):
            if not self._note(name) and len(self._unknown) < _MOST_UNKNOWN_FILES:
                self._unknown.add(name)
        elif name := _first_match(_POSSIBLE_COMPLAINTS, line):
            self._note(name)
        elif _ERROR.match(line):
            self._saw_error = True
        elif line and stream == STDOUT:
            # gofmt, prettier and terraform list bare names.
            self._note(line)

    def _note(self, name: str) -> bool:
        """Record a finding, and say whether the name is that of a file."""
        path = Path(os.path.normpath(self._folder / name))
        exists = path.is_relative_to(self._root) and os.path.isfile(path)  # noqa: PTH113
        if exists:
            self._named.add(path.relative_to(self._root).as_posix())
        if exists and self._is_one_command:
            return True
        # The command may have changed its folder, so a changed file with that ending is meant.
        if changed := self._endings.get(PurePath(name).as_posix()):
            self._named.add(changed)
        return exists or changed is not None


def _first_match(patterns: tuple[re.Pattern[str], ...], line: str) -> str | None:
    return next((found[1] for each in patterns if (found := each.fullmatch(line))), None)


def _endings_of(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
