"""Finds Mocha's dry run, whose output and report look just like those of a real one."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from truegreen_action.counting.command import Command, find_invocation, simple_commands
from truegreen_action.counting.scripts import possible_commands, read_text

_SETTING = re.compile(r"""(?m)^(?![ \t]*(?:#|//)).*\bdry(?:-r|R)un["']?\s*:\s*true""")
_MOCHA_SECTION = re.compile(r'"mocha"\s*:\s*\{[^}]*')
_CONFIGURATIONS = [
    f".mocharc.{end}" for end in ("js", "cjs", "mjs", "json", "jsonc", "yml", "yaml")
]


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
    for place, words in possible_commands(text, directory):
        run = find_invocation(words, {})
        if run and run.runner.name == "mocha" and run.idle_flag:
            return place
    for name in named or _CONFIGURATIONS:
        if _SETTING.search(read_text(directory / name)):
            return name
    section = _MOCHA_SECTION.search(read_text(directory / "package.json"))
    return "package.json" if section and _SETTING.search(section[0]) else None
