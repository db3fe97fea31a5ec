"""Finds Mocha's dry run, whose output and report look just like those of a real one."""

import re
from collections.abc import Mapping
from pathlib import Path

from truegreen_action.counting.command import Command, simple_commands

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
    for name in _CONFIGURATIONS:
        if _SETTING.search(_text(directory / name)):
            return name
    section = _MOCHA_SECTION.search(_text(directory / "package.json"))
    return "package.json" if section and _SETTING.search(section[0]) else None


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(_MAX_CONFIGURATION)
    except OSError:
        return ""
