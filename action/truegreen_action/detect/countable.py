"""Whether a command that someone else wrote can be counted, and what makes it so."""

import re
from dataclasses import replace
from pathlib import Path

from truegreen_action.counting.command import Invocation, find_invocation, read_command
from truegreen_action.counting.scripts import possible_commands
from truegreen_action.detect.candidate import Candidate
from truegreen_action.manifests.project import Project
from truegreen_core.workflows.wrappers import unwrap

UNKNOWN_RUNNER = "it starts no runner whose output is known: give it a `report` or a `count`"
UNREADABLE = "its output cannot be counted: give it a `report` or a `count`"
NO_TESTS = "it runs no tests: set its `kind` to build, lint or format"
REPORTS = {
    "maven": "**/target/surefire-reports/TEST-*.xml",
    "gradle": "**/build/test-results/**/TEST-*.xml",
    "dotnet": "**/TestResults/*.trx",
}
LINTERS = r"ruff check|mypy|pyright|flake8|pylint|eslint|shellcheck|cargo clippy|golangci-lint"
FORMATTERS = r"ruff format|black|prettier|cargo fmt"

_RUNS_NO_TESTS = re.compile(
    rf"(?:{LINTERS}|{FORMATTERS}|tsc|gofmt|(?:go|cargo) (?:build|vet|check)|echo|true|cd)(?: |$)"
)
_UNREAD_RUNNER = re.compile(
    r"(?:jasmine|rspec|phpunit|uvu|karma|cypress|(?:mix|deno|swift|dart|flutter) test)(?: |$)"
)
_TEST_SOURCES = r"(?i)test.*\.(?:c|cc|cpp|h|hpp|sh)$"
_MAX_SOURCES = 200
_COUNTS = (
    r"(?i)\bpassed: *(?P<passed>\d+)|\bfailed: *(?P<failed>\d+)|\bskipped: *(?P<skipped>\d+)",
    r"(?i)\b(?:(?P<passed>\d+) (?:tests? )?passed|(?P<failed>\d+) (?:tests? )?failed)\b",
)


def invocation_in(command: str) -> Invocation | None:
    return next(iter(read_command(command, (), {}).invocations), None)


def runner_in(command: str) -> str:
    invocation = invocation_in(command)
    return invocation.runner.name if invocation else ""


def report_of(command: str) -> tuple[str, ...]:
    """The reports that a build tool leaves in its usual place."""
    runner = runner_in(command)
    writes_none = runner == "dotnet" and "trx" not in command
    return (REPORTS[runner],) if runner in REPORTS and not writes_none else ()


def invocations_behind(command: str, folder: Path) -> tuple[Invocation, ...]:
    """The runners that it may start, through package scripts, shell scripts and make rules."""
    found = (find_invocation(words, {}) for _, words in possible_commands(command, folder))
    return tuple(filter(None, found))


def obstacle_in(command: str, folder: Path, *, has_report: bool = False) -> str:
    """Why the command's tests could not be counted; empty if they can."""
    invocations = invocations_behind(command, folder)
    if invocations and all(each.idle_flag for each in invocations):
        return f"with {invocations[0].idle_flag} it executes no test: remove the flag"
    if has_report:
        return ""
    if not invocations:
        programs = (unwrap(tuple(words)).words for _, words in possible_commands(command, folder))
        return _why_no_runner([" ".join(words) for words in programs if words])
    obstacles = [_obstacle_of(each, command, folder) for each in invocations if not each.idle_flag]
    return obstacles[0] if all(obstacles) else ""


def _why_no_runner(commands: list[str]) -> str:
    if any(map(_UNREAD_RUNNER.match, commands)):
        return UNREADABLE
    return NO_TESTS if all(map(_RUNS_NO_TESTS.match, commands)) else UNKNOWN_RUNNER


def _obstacle_of(invocation: Invocation, command: str, folder: Path) -> str:
    if not invocation.runner.reads_console:
        return UNREADABLE
    whole = " ".join(word for _, words in possible_commands(command, folder) for word in words)
    if _is_plain_go_test(whole, invocation):
        return "plain `go test` does not say whether a test ran: add -json -count=1"
    if invocation.runner.name == "pytest" and "-qq" in invocation.arguments:
        return "with -qq pytest prints no summary: write -q, or give it a `report`"
    return ""


def counted(check: Candidate, root: Project) -> Candidate:
    """The check with a `count` for a runner of its own, or else with why it cannot be counted."""
    if not check.is_test:
        return check
    doubt = obstacle_in(check.run, root.root / check.directory, has_report=bool(check.report))
    if doubt == UNKNOWN_RUNNER:
        folder = root.at(check.prefix)
        sources = "\n".join(map(folder.text, folder.files(_TEST_SOURCES)[:_MAX_SOURCES]))
        formats = re.findall(r"""printf\s*\(?\s*(?:\w+,\s*)?["']([^"'\n]*)""", sources)
        printed = re.sub(r"%[lz]*[diu]", "1", "\n".join(formats)).replace("\\n", "\n")
        if count := count_in(printed):
            return replace(check, count=count)
    return replace(check, doubt=doubt)


def count_in(output: str) -> str:
    """A `count` pattern for the summary that a project's own runner prints; empty if none fits."""
    fits = (each for each in _COUNTS if any(m["passed"] for m in re.finditer(each, output)))
    return next(fits, "")


def with_counting_flags(command: str) -> str:
    invocation = invocation_in(command)
    if invocation is None:
        return command
    if invocation.runner.name == "go test":
        flags = " -json" if _is_plain_go_test(command, invocation) else ""
        flags += "" if "-count" in command else " -count=1"
        return re.sub(r"\bgo test\b", f"go test{flags}", command)
    if invocation.runner.name == "dotnet" and "trx" not in command:
        return command.replace("dotnet test", "dotnet test --logger trx")
    return re.sub(r" -qq\b", " -q", command) if invocation.runner.name == "pytest" else command


def _is_plain_go_test(command: str, invocation: Invocation) -> bool:
    itemised = any(re.fullmatch(r"--?(?:json|v)(?:=true)?", each) for each in invocation.arguments)
    return invocation.runner.name == "go test" and "gotestsum" not in command and not itemised
