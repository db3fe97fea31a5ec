"""Reads the package scripts, shell scripts and make rules behind a command."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from truegreen_action.counting.command import (
    PACKAGE_MANAGERS,
    simple_commands,
    unconditional_commands,
)

_MAX_FILE = 1 << 20
_MAX_RECIPE = 1 << 16
_MAX_EXPANSIONS = 4
_RULE = re.compile(r"(?m)^([^\s:=#][^:=#\n]*+)::?+(?!=)([^;#\n]*+);?(.*+(?:\n(?:[\t#].*+|$))*+)")
_VARIABLE = re.compile(r"(?m)^(?:export +)?(\w+) *([:?+]*)= *(.*)")
_REFERENCE = re.compile(r"\$[({](\w+)[)}]")
_CONDITIONAL = re.compile(r"(?m)^ *ifn?(?:eq|def)\b")
# With any other flag, a tool may read another folder's scripts, or run none.
_PLAIN_FLAG = re.compile(r"-[sk]|-j\d*|--silent|--no-print-directory")

# Where a script stands, in words, and its text.
_Script = tuple[str, str]


def possible_commands(text: str, directory: Path) -> Iterator[tuple[str, list[str]]]:
    """The commands that `text` may start, at any depth, each with the place where it stands."""
    return _Project(directory, certain=False).walk(text, simple_commands)


def certain_commands(text: str, directory: Path) -> Iterator[list[str]]:
    """The commands that `text` starts, at any depth, whenever all goes well."""
    found = _Project(directory, certain=True).walk(text, unconditional_commands)
    return (words for _, words in found)


def read_text(path: Path) -> str:
    """The start of a file that may not exist."""
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_FILE)
    except OSError:
        return ""


class _Project:
    def __init__(self, directory: Path, *, certain: bool) -> None:
        self._directory, self._certain = directory, certain

    def walk(
        self, text: str, commands: Callable[[str], Iterable[list[str]]]
    ) -> Iterator[tuple[str, list[str]]]:
        pending, seen = [("the command", text)], set[_Script]()
        while pending:
            place, script = pending.pop()
            has_moved = False
            for words in commands(script):
                yield place, words
                has_moved |= words[0] in ("cd", "pushd")
                flags = (word for word in words if word.startswith("-") or "=" in word)
                if self._certain and (has_moved or not all(map(_PLAIN_FLAG.fullmatch, flags))):
                    continue
                found = [each for each in self._scripts(words) if each not in seen]
                seen.update(found)
                pending += found

    def _scripts(self, words: list[str]) -> Iterator[_Script]:
        names = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
        if words[0] in PACKAGE_MANAGERS:
            scripts = self._package_scripts()
            names = [name for name in names if name != "run"]
            for name in names[:1] if self._certain else names:
                if name in scripts:
                    yield f"the script `{name}`", str(scripts[name])
        elif words[0] in ("make", "gmake"):
            yield from self._recipes(names)
        else:
            starts_next = not self._certain or words[0] in ("sh", "bash")
            for word in words[: 1 + starts_next]:
                if word.endswith(".sh"):
                    yield word, read_text(self._directory / word)

    def _package_scripts(self) -> dict[str, object]:
        try:
            return dict(json.loads(read_text(self._directory / "package.json"))["scripts"])
        except (ValueError, KeyError, TypeError, RecursionError):
            return {}

    def _recipes(self, goals: list[str]) -> Iterator[_Script]:
        texts = (read_text(self._directory / n) for n in ("GNUmakefile", "makefile", "Makefile"))
        text = next(filter(None, texts), "").replace("\\\n", " ")
        if self._certain and _CONDITIONAL.search(text):
            return
        variables = {"MAKE": "make"}
        for name, kind, value in _VARIABLE.findall(text):
            variables[name] = f"{variables.get(name, '')} {value}" if kind == "+" else value
        rules: dict[str, list[tuple[str, str]]] = {}
        for targets, needs, recipe in _RULE.findall(text):
            for target in targets.split():
                rules.setdefault(target, []).append((needs, recipe))
        phony = " ".join(needs for needs, _ in rules.get(".PHONY", ())).split()
        pending = goals or [name for name in rules if not name.startswith(".")][:1]
        seen = set(pending)
        while pending:
            target = pending.pop()
            # A target that is a file may have been up to date.
            is_file = os.path.exists(self._directory / target)  # noqa: PTH110 (any name is safe)
            if self._certain and is_file and target not in phony:
                continue
            for needs, recipe in rules.get(target, ()):
                more = set(_expanded(needs, variables).split()) - seen
                pending += sorted(more)
                seen |= more
                lines = re.sub(r"(?m)^[ \t]*[@+-]*", "", _expanded(recipe, variables))
                yield f"the make rule `{target}`", lines


def _expanded(text: str, variables: dict[str, str]) -> str:
    for _ in range(_MAX_EXPANSIONS):
        text = _REFERENCE.sub(lambda found: variables.get(found[1], "$_")[:1_000], text)
        text = text[:_MAX_RECIPE]
    return text
