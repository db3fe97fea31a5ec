"""Each runner that a command starts must leave a summary or a report."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from truegreen_action.counting.command import (
    PACKAGE_MANAGERS,
    Command,
    Invocation,
    find_invocation,
    simple_commands,
    unconditional_commands,
)
from truegreen_action.counting.console.summary import ConsoleLog
from truegreen_action.counting.runners import WRITE_TAP
from truegreen_action.counting.scripts import certain_commands

# With one of these, a runner does something else than run tests.
_OTHER_JOBS = frozenset(
    ("--version", "-V", "--help", "-h", "--clearCache", "--init", "list", "archive", "bench", "-T")
)
_WRITES_REPORT = re.compile(r"junit|ctrf|tap")


def missing_summary(
    text: str,
    command: Command,
    log: ConsoleLog,
    reports: int,
    environment: Mapping[str, str],
    directory: Path | None,
) -> str:
    """That a runner started and left no result, as a sentence; empty if each left one."""
    written = certain_commands(text, directory) if directory else unconditional_commands(text)
    readings = [_runs(written, environment)]
    # Tests may print what looks like a script, so scripts count only where a tool prints them.
    if command.tasks or any(words[0] in PACKAGE_MANAGERS for words in simple_commands(text)):
        shown = (words for each in (text, *log.scripts) for words in unconditional_commands(each))
        readings.append(_runs(shown, environment))
    return next(filter(None, (_unpaid(runs, log.runs, reports) for runs in readings)), "")


def _runs(commands: Iterable[list[str]], environment: Mapping[str, str]) -> list[Invocation]:
    found = filter(None, (find_invocation(words, environment) for words in commands))
    return [run for run in found if not run.idle_flag and _OTHER_JOBS.isdisjoint(run.arguments)]


def _unpaid(runs: list[Invocation], summaries: Counter[str], reports: int) -> str:
    left = summaries.copy()
    for run in runs:
        name = run.runner.name
        payer = "tap" if name in WRITE_TAP and not left[name] else name
        if left[payer]:
            left[payer] -= 1
        elif run.runner.reads_console and not _may_have_reported(run, len(runs), reports):
            started = sum(each.runner.name == name for each in runs)
            return (
                f"The command starts {name} {'once' if started == 1 else f'{started} times'}, and "
                "a run printed no summary, as when a test ends the process. Fix that test, or let "
                "each run print its summary or write a report of its own."
            )
    return ""


def _may_have_reported(run: Invocation, runs: int, reports: int) -> bool:
    # Another runner may write many reports, and pytest writes none unless it is asked to.
    if runs > 1 and run.runner.name == "pytest":
        return reports >= runs and any(map(_WRITES_REPORT.search, run.arguments))
    return reports >= runs
