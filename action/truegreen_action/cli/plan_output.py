"""A plan as text for the terminal, and as an exit code."""

from truegreen_action import exit_codes
from truegreen_action.cli.output import print_json, print_text
from truegreen_action.planning.report import Line, Report
from truegreen_action.planning.verdict import GateVerdict
from truegreen_core.planning.standing import CheckState


def gate_exit_code(verdict: GateVerdict) -> int:
    if verdict.is_met:
        return exit_codes.GREEN
    return exit_codes.STALE if verdict is GateVerdict.STALE else exit_codes.NOT_GREEN


def print_report(report: Report, *, as_json: bool) -> None:
    if as_json:
        print_json(report.json())
    else:
        print_text(report_text(report))


def report_text(report: Report) -> str:
    """What blocks comes first."""
    lines = sorted(report.lines(), key=lambda line: list(CheckState).index(line.state))
    return "\n".join([*map(line_text, lines), *report.notes(), report.summary()])


def line_text(line: Line) -> str:
    name = f"{line.check} [{line.variant}]" if line.variant else line.check
    return f"{line.state.replace('_', ' '):<13} {name}: {line.reason} {line.next}".rstrip()
