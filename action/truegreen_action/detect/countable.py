"""Whether a command that someone else wrote can be counted, and what makes it so."""

import re

from truegreen_action.counting.command import Invocation, read_command

UNKNOWN_RUNNER = "it starts no runner whose output is known: give it a `report`"
UNREADABLE = "its output cannot be counted: give it a `report`"
REPORTS = {
    "maven": "**/target/surefire-reports/TEST-*.xml",
    "gradle": "**/build/test-results/**/TEST-*.xml",
    "dotnet": "**/TestResults/*.trx",
}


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


def obstacle_in(command: str, *, has_report: bool = False) -> str:
    """Why the command's tests could not be counted; empty if they can."""
    invocation = invocation_in(command)
    if invocation is None:
        return "" if has_report else UNKNOWN_RUNNER
    if invocation.idle_flag:
        return f"with {invocation.idle_flag} it executes no test"
    if has_report:
        return ""
    if not invocation.runner.reads_console:
        return UNREADABLE
    if _is_plain_go_test(command, invocation):
        return "plain `go test` does not say whether a test ran: add -json -count=1"
    return ""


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
