"""A check's command together with the scripts and make rules behind it."""

from collections.abc import Mapping
from pathlib import Path

from truegreen_action.counting.scripts import possible_commands
from truegreen_action.installed.command import Command
from truegreen_core.policy.policy import Check


def whole_command(check: Check, root: Path, variables: Mapping[str, str]) -> Command:
    folder = root / check.working_directory
    behind = (" ".join(words) for _, words in possible_commands(check.run, folder, variables))
    return Command("\n".join((check.run, *behind)), root, folder, variables)
