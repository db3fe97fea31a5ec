"""Weighs a command's reports, output and flags into one count."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from truegreen_action.counting.command import Command, read_command
from truegreen_action.counting.console.credible import credible
from truegreen_action.counting.console.ctest import skip_empty_cases
from truegreen_action.counting.console.reader import ConsoleReader
from truegreen_action.counting.console.summary import ConsoleLog, Summary
from truegreen_action.counting.dry_run import mocha_dry_run
from truegreen_action.counting.evidence import (
    Evidence,
    from_console,
    from_reports,
    lists_all,
    printable,
)
from truegreen_action.counting.extra_report import FOLLOWED_IN_NODE, ExtraReport
from truegreen_action.counting.lookalikes import why_indistinguishable
from truegreen_action.counting.replays import replayed_tests
from truegreen_action.counting.roll import Roll
from truegreen_action.counting.selection import outside_selection, outside_settings, stray_only
from truegreen_action.counting.tally import Tally
from truegreen_action.counting.unfinished import missing_summary
from truegreen_core.receipts.test_set import TestSet

_MAX_NOTE = 600
_NO_FRESH_REPORT = (
    "The command wrote no file that matches `report`, and one from an earlier run never counts. "
    "Check the pattern, and the flag that makes the runner write it."
)
_EXPECTED_TO_FAIL = "The only tests that passed are marked as expected to fail."
_NO_SUMMARY = "The output has no summary of a known test runner."
_GENERAL_REMEDY = (
    "Have the command write a JUnit, TAP or other report and declare it with `report`, "
    "give the check a `count` pattern, or set `kind` to build, lint or format if it runs no tests."
)


@dataclass(frozen=True)
class Count:
    """What is known about the tests of one run."""

    # None when nothing readable shows how many tests ran.
    tests: TestSet | None = None
    # A failed test, or a failure that no test explains: a bail-out, a build error, a header.
    shows_failure: bool = False
    # The runner's own ways of saying that no test ran. They explain its exit code.
    nothing_to_collect: bool = False
    nothing_selected: bool = False
    # Why the run is uncounted or has no tests, and what would make it count.
    note: str = ""


def count_tests(
    command: str,
    returncode: int,
    console: ConsoleReader,
    reports: Mapping[str, Path] | None,
    environment: Mapping[str, str],
    directory: Path | None = None,
    declared: Collection[str] | None = None,
    extra: ExtraReport | None = None,
) -> Count:
    """Count the tests of a finished command.

    `reports` maps display names to the files that this run wrote. It is None when the check
    declares no report, and empty when it declares one that the run did not write. `directory` is
    where the command ran, and is searched for what would make a pass an empty one. `declared`
    is the `env` of a named check, and None for an ad hoc command, which has no definition to keep.
    `extra` gives the tests' names, and can add no test to the count.
    """
    log = console.finish()
    parsed = read_command(command, log.scripts, environment)
    summaries = _own_summaries(log.summaries, parsed)
    runners = {each.runner for each in summaries} | {i.runner.name for i in parsed.invocations}
    # With a reporter for machines, Mocha behind a script leaves no trace in the output.
    may_be_mocha = "mocha" in runners or (bool(reports) and not runners)
    if may_be_mocha and (place := mocha_dry_run(command, parsed, environment, directory)):
        summaries = _void_mocha(summaries, place)
    skip_empty_cases(summaries)
    said = from_console(summaries, log.names)
    evidence = _numbers(said, reports, log)
    tally = evidence.tally
    if extra and extra.folder:
        _take_node_names(tally, from_reports(extra.of_node).tally, summaries)
        _take_pytest_names(tally, from_reports(extra.of_pytest).tally, summaries)
    elif not lists_all(tally, tally.roll):
        tally.roll = said.tally.roll
    if reports and _says_zero(said.tally, summaries, parsed):
        tally.discount(tally.passed, _why_zero(said.tally, summaries, parsed))
    for reason, tests_named in log.never_ran.items():
        tally.skip_passes(tests_named, reason)
    if tally.truly_passed and not (tally.why_uncounted or tally.shows_failure):
        tally.why_uncounted = (
            next((each.replayed for each in summaries if each.replayed), "")
            or replayed_tests(log, parsed, reports or (), directory)
            or why_indistinguishable(tally, parsed, log, environment.get("GOFLAGS", ""), directory)
            or stray_only(parsed, runners, directory)
        )
        if not (tally.why_uncounted or log.by_pattern):
            written = len(reports or ())
            tally.why_uncounted = missing_summary(
                command, parsed, log, written, environment, directory
            )
        if not tally.why_uncounted and declared is not None:
            tally.why_uncounted = outside_selection(
                command, parsed, runners, environment, declared, directory
            ) or outside_settings(runners, environment, directory)

    if tally.shows_failure:
        tests = evidence.test_set(parsed.filter) if evidence.sources else None
        note = tally.why_uncounted if tests is None else "" if tally.failed else tally.fault
        return Count(tests, shows_failure=True, note=_tidy(note))
    if tally.executed and not tally.why_uncounted:
        return Count(evidence.test_set(parsed.filter))
    says_zero = not log.by_pattern and _says_zero(said.tally, summaries, parsed)
    has_numbers = bool(reports or log.by_pattern)
    if (tally.why_uncounted or not has_numbers) and not says_zero:
        return Count(note=_tidy(tally.why_uncounted or _why_uncounted(summaries, parsed)))
    return _zero(evidence, summaries, parsed, returncode)


def _take_node_names(tally: Tally, report: Tally, summaries: list[Summary]) -> None:
    """They replace Vitest's numbers by file, if they are of the runs that the output shows."""
    shown, roll = Tally(), Roll()
    for each in summaries:
        if each.runner in FOLLOWED_IN_NODE:
            shown.add(each.tally)
        else:
            roll.extend(each.tally.roll)
    expected_to_fail = shown.passed - report.passed
    if not report.roll or shown.failed != report.failed:
        return
    if expected_to_fail and not 0 < expected_to_fail == report.skipped - shown.skipped:
        return
    roll.extend(report.roll)
    tally.roll = roll
    tally.skip_passes(expected_to_fail, _EXPECTED_TO_FAIL)
    for name in report.flaky:
        tally.name_flaky(name)


def _take_pytest_names(tally: Tally, report: Tally, summaries: list[Summary]) -> None:
    """Each start of pytest replaces the report, which is whole only if there was one."""
    if [each.runner for each in summaries].count("pytest") == 1:
        tally.roll.extend(report.roll)
    # On the console, pytest cuts a message at the terminal's width.
    for name in tally.failing:
        dotted = name.replace(".py::", ".", 1).replace("::", ".").replace("/", ".")
        if message := report.messages.get(dotted):
            tally.messages[name] = message


def _own_summaries(summaries: list[Summary], command: Command) -> list[Summary]:
    sole = command.sole
    kept = credible(summaries, sole.runner.name if sole else None)
    if sole and sole.runner.name == "pytest" and "-qq" in sole.arguments:
        # With -qq pytest prints no summary, so a bare one came from a test.
        return [each for each in kept if each.start is not None or not each.tally.truly_passed]
    return kept


def _void_mocha(summaries: list[Summary], place: str) -> list[Summary]:
    reason = f"Mocha's dry run reports tests as passing and executes none. Remove it from {place}."
    for summary in summaries:
        if summary.runner == "mocha":
            summary.tally.discount(summary.tally.passed, reason)
    return summaries or [Summary("mocha", Tally(), advice=reason)]


def _numbers(said: Evidence, reports: Mapping[str, Path] | None, log: ConsoleLog) -> Evidence:
    """Reports or `count` give the numbers. A runner's summary can only make the result worse."""
    if reports is not None:
        numbers = (
            from_reports(reports) if reports else Evidence(Tally(why_uncounted=_NO_FRESH_REPORT))
        )
    elif log.by_pattern:
        numbers = Evidence(log.by_pattern, ["count"])
    else:
        return said
    tally = numbers.tally
    if reports and 0 < log.failed_attempts == tally.failed and not (tally.errored or tally.fault):
        tally.pass_retried()
    if said.tally.shows_failure and not tally.shows_failure:
        tally.fault = said.tally.fault or "The output shows a failure that was not counted."
        tally.failing, tally.messages = said.tally.failing, said.tally.messages
    tally.why_uncounted = tally.why_uncounted or said.tally.why_uncounted
    tally.flaky = tally.flaky or said.tally.flaky
    return numbers


def _says_zero(said: Tally, summaries: list[Summary], command: Command) -> bool:
    """Whether the output or the command shows that no test was executed."""
    if said.executed or said.why_uncounted:
        return False
    if summaries and all(each.counted for each in summaries):
        return True
    all_idle = all(each.idle_flag for each in command.invocations)
    return bool(command.invocations) and all_idle and not command.opaque_parts


def _zero(evidence: Evidence, summaries: list[Summary], command: Command, returncode: int) -> Count:
    # Any other exit code has a cause of its own, and the run is a failure.
    explained = returncode == 0 or any(returncode in each.empty_codes for each in summaries)
    no_files = (
        bool(summaries)
        and all(each.empty == "no files" for each in summaries)
        and command.filter is None
        and not any(each.idle_flag for each in command.invocations)
        # pytest also says "no tests ran" when it was told to run none, but then it exits with 0.
        and not (returncode == 0 and any(each.runner == "pytest" for each in summaries))
    )
    return Count(
        None if evidence.tally.why_uncounted else evidence.test_set(command.filter),
        nothing_to_collect=explained and no_files,
        nothing_selected=explained and not no_files,
        note=_tidy(_why_zero(evidence.tally, summaries, command)) if explained else "",
    )


def _why_zero(tally: Tally, summaries: list[Summary], command: Command) -> str:
    if tally.hollow_reason:
        return tally.hollow_reason
    for each in command.invocations:
        if each.idle_flag:
            return f"With {each.idle_flag}, {each.runner.name} executes no test. Remove the flag."
    if advice := next((each.advice for each in summaries if each.advice), ""):
        return advice
    if command.filter:
        return f"No test was executed under the filter {command.filter}. Check what it matches."
    if tally.skipped:
        return f"Every test was skipped ({tally.skipped}). Check what their conditions need."
    return "The runner found no test. Check the working directory and the names of the test files."


def _why_uncounted(summaries: list[Summary], command: Command) -> str:
    if advice := next((each.advice for each in summaries if not each.counted), ""):
        return advice
    remedies = (each.runner.remedy for each in command.invocations if each.runner.remedy)
    return f"{_NO_SUMMARY} {next(remedies, _GENERAL_REMEDY)}"


def _tidy(note: str) -> str:
    return printable(note[:_MAX_NOTE])
