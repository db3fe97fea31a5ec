"""Finds Mocha's dry run, whose output and report look just like those of a real one."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from truegreen_action.counting.command import (
    PACKAGE_MANAGERS,
    Command,
    find_invocation,
    simple_commands,
)

_SETTING = re.compile(r"""(?m)^(?![ \t]*(?:#|//)).*\bdry(?:-r|R)un["']?\s*:\s*true""")
_MOCHA_SECTION = re.compile(r'"mocha"\s*:\s*\{[^}]*')
_CONFIGURATIONS = [
    f".mocharc.{end}" for end in ("js", "cjs", "mjs", "json", "jsonc", "yml", "yaml")
]
_MAX_CONFIGURATION = 1 << 20


def mocha_dry_run(
    text: str, command: Command, environment: Mapping[str, str], directory: Path | None
) -> str | None:
    """Where a dry run was asked for, given that Mocha ran."""
    if any(each.runner.name == "mocha" and each.idle_flag for each in command.invocations):
        return "the command"
    for words in simple_commands(text):
        # Other tools have the same flag, as in `npm publish --dry-run`.
        if "--dry-run" in words and any("test" in word or "mocha" in word for word in words):
            return "the command"
    if "--dry-run" in environment.get("MOCHA_OPTIONS", "").split():
        return "MOCHA_OPTIONS"
    if directory is None:
        return None
    named = [
        value
        for each in command.invocations
        for flag, value in pairwise(part for word in each.arguments for part in word.split("=", 1))
        if flag == "--config" and each.runner.name == "mocha"
    ]
    for place, words in _hidden_commands(text, directory):
        run = find_invocation(words, {})
        if run and run.runner.name == "mocha" and run.idle_flag:
            return place
    for name in named or _CONFIGURATIONS:
        if _SETTING.search(_text(directory / name)):
            return name
    section = _MOCHA_SECTION.search(_text(directory / "package.json"))
    return "package.json" if section and _SETTING.search(section[0]) else None


def _hidden_commands(text: str, directory: Path) -> Iterator[tuple[str, list[str]]]:
    """The commands of the package scripts and shell scripts that `text` starts, at any depth."""
    scripts, pending, seen = _package_scripts(directory), [text], set[str]()
    while pending:
        for words in simple_commands(pending.pop()):
            for word in sorted(set(words) - seen):
                if words[0] in PACKAGE_MANAGERS and word in scripts:
                    place, script = f"the script `{word}`", str(scripts[word])
                elif word.endswith(".sh") and word in words[:2]:
                    place, script = word, _text(directory / word)
                else:
                    continue
                seen.add(word)
                pending.append(script)
                yield from ((place, each) for each in simple_commands(script))


def _package_scripts(directory: Path) -> dict[str, object]:
    try:
        return dict(json.loads(_text(directory / "package.json"))["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_CONFIGURATION)
    except OSError:
        return ""
