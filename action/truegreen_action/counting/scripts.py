"""Reads the package scripts, shell scripts and make rules behind a command."""

import json
import os
import re
from collections.abc import Collection, Iterator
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
_INCLUDE = re.compile(r"(?m)^[-s]?include +(\S+) *$")
_MAX_INCLUDES = 20
_CONDITIONAL = re.compile(r"(?m)^ *ifn?(?:eq|def)\b")
# With any other flag, a tool may read another folder's scripts, or run none.
_PLAIN_FLAG = re.compile(r"-[sk]|-j\d*|--silent|--no-print-directory")
_LOOP = re.compile(
    r"\bfor (\w+) in ([\w./ -]{1,999}+)[;\n]\s*do\s"
    r"((?:(?!\b(?:for|while|until|break|continue)\b).){1,2000}?)[;\n]\s*done\b",
    re.DOTALL,
)

# Where a script stands, in words, its text, and the folder in which it starts.
_Script = tuple[str, str, Path]


def possible_commands(
    text: str, directory: Path, given: Collection[str] = ()
) -> Iterator[tuple[str, list[str]]]:
    """The commands that `text` may start, at any depth, each with the place where it stands.

    `given` names the variables of the environment, which beat a Makefile's defaults.
    """
    return _walk(text, directory, given, certain=False)


def certain_commands(text: str, directory: Path) -> Iterator[list[str]]:
    """The commands that `text` starts, at any depth, whenever all goes well."""
    return (words for _, words in _walk(text, directory, (), certain=True))


def read_text(path: Path) -> str:
    """The start of a file that may not exist."""
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_FILE)
    except OSError:
        return ""


def _walk(
    text: str, directory: Path, given: Collection[str], *, certain: bool
) -> Iterator[tuple[str, list[str]]]:
    commands = unconditional_commands if certain else simple_commands
    pending, seen = [("the command", text, directory)], set[_Script]()
    while pending:
        place, script, start = pending.pop()
        here: Path | None = start
        entered = start
        for words in commands(_LOOP.sub(_unrolled, script)):
            yield place, words
            if words[0] in ("cd", "pushd"):
                # The `cd` before it may have ended with a subshell or a line of a make rule.
                here = _only_folder(start / words[-1], entered / words[-1])
                entered = here or entered
                continue
            folder, call = here or (None if certain else start), words
            if folder and words[0] in ("make", "gmake") and "-C" in words[:-1]:
                at = words.index("-C")
                folder, call = _only_folder(folder / words[at + 1]), words[:at] + words[at + 2 :]
            flags = (word for word in call if word.startswith("-") or "=" in word)
            if folder and (not certain or all(map(_PLAIN_FLAG.fullmatch, flags))):
                scripts = _Project(folder, given, certain=certain).scripts(call)
                found = [each for each in scripts if each not in seen]
                seen.update(found)
                pending += found
            here = here if here == start else None  # for the same reason


def _unrolled(loop: re.Match[str]) -> str:
    """A loop over plain words runs its body once for each."""
    name = re.compile(rf"\$(?:{loop[1]}\b|\{{{loop[1]}\}})")
    return "; ".join(name.sub(word, loop[3]) for word in loop[2].split())


def _only_folder(*paths: Path) -> Path | None:
    found = {each.resolve() for each in paths if os.path.isdir(each)}  # noqa: PTH112 (any name is safe)
    return found.pop() if len(found) == 1 else None


class _Project:
    def __init__(self, directory: Path, given: Collection[str], *, certain: bool) -> None:
        self._directory, self._given, self._certain = directory, given, certain

    def scripts(self, words: list[str]) -> Iterator[_Script]:
        names = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
        if words[0] in PACKAGE_MANAGERS:
            scripts = self._package_scripts()
            names = [name for name in names if name != "run"]
            for name in names[:1] if self._certain else names:
                if name in scripts:
                    yield f"the script `{name}`", str(scripts[name]), self._directory
        elif words[0] in ("make", "gmake"):
            yield from self._recipes(names)
        else:
            starts_next = not self._certain or words[0] in ("sh", "bash")
            for word in words[: 1 + starts_next]:
                if word.endswith(".sh"):
                    yield word, read_text(self._directory / word), self._directory

    def _package_scripts(self) -> dict[str, object]:
        try:
            return dict(json.loads((self._directory / "package.json").read_bytes())["scripts"])
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return {}

    def _recipes(self, goals: list[str]) -> Iterator[_Script]:
        texts = (read_text(self._directory / n) for n in ("GNUmakefile", "makefile", "Makefile"))
        text = next(filter(None, texts), "")
        text = _INCLUDE.sub(lambda name: read_text(self._directory / name[1]), text, _MAX_INCLUDES)
        text = text.replace("\\\n", " ")
        if self._certain and _CONDITIONAL.search(text):
            return
        variables = {"MAKE": "make"}
        for name, kind, value in _VARIABLE.findall(text):
            if kind != "?" or name not in self._given:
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
                # To a shell, `$<` would be a redirection that takes the next word.
                lines = re.sub(r"(?<!\$)\$<", "_", lines)
                yield f"the make rule `{target}`", lines.replace("$$", "$"), self._directory


def _expanded(text: str, variables: dict[str, str]) -> str:
    for _ in range(_MAX_EXPANSIONS):
        text = _REFERENCE.sub(lambda name: variables.get(name[1], f"${{{name[1]}}}")[:1_000], text)
        text = text[:_MAX_RECIPE]
    return text
