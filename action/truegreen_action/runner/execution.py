"""Runs a request's command, and reads its output and reports as evidence."""

from collections.abc import Set
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen_action.counting.extra_report import ExtraReport, extra_report
from truegreen_action.runner import gofmt
from truegreen_action.runner.formatting import Findings, FormatReader
from truegreen_action.runner.go_events import GoEvents
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.process import Ended, Output, run_process
from truegreen_action.runner.reports import ReportWatch
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.shell import from_file, program_arguments
from truegreen_action.runner.tail import Tail
from truegreen_core.policy.count_pattern import compile_count
from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.test_set import TestSet

if TYPE_CHECKING:
    from truegreen_action.counting.console.reader import ConsoleReader


@dataclass(frozen=True)
class Execution:
    """Its texts are masked."""

    ended: Ended
    tail: str
    findings: Findings
    tests: TestSet | None = None
    shows_failure: bool = False
    nothing_to_collect: bool = False
    nothing_selected: bool = False
    note: str = ""


def execute(
    root: Path, request: RunRequest, options: RunOptions, changed: Set[str] | None
) -> Execution:
    """`changed` holds the files that a format check scores, or is None for all."""
    if request.check.kind is not CheckKind.TEST or request.reports:
        return _execute(root, request, options, changed, ExtraReport(options.variables))
    folder = root / request.check.working_directory
    with extra_report(request.check.run, root, folder, options.variables) as extra:
        return _execute(root, request, options, changed, extra)


def _execute(
    root: Path,
    request: RunRequest,
    options: RunOptions,
    changed: Set[str] | None,
    extra: ExtraReport,
) -> Execution:
    reports, console = (
        ReportWatch(root, request.reports),
        cache(lambda: _console_reader(request.check.count)),
    )
    asking = replace(options, variables=extra.variables)
    ran = _run(root, request, asking, changed, lambda chunk, stream: console().feed(chunk, stream))
    if gofmt.checks_nothing(request.check.run) and ran.ended.returncode == 0:
        return replace(ran, shows_failure=True, note=gofmt.NO_PATH)
    expects_tests = request.check.kind is CheckKind.TEST or bool(request.reports)
    if not expects_tests and not ran.tail:
        return ran
    from truegreen_action.counting.count import count_tests

    count = count_tests(
        request.check.run,
        ran.ended.returncode,
        console(),
        reports.written(),
        options.variables,
        root / request.check.working_directory,
        request.check.env if request.name else None,
        extra,
    )
    # A build need not run tests, but if it shows that one failed, it has failed.
    if not expects_tests and not (count.tests and count.tests.executed):
        return ran
    masker = Masker(options.variables)
    return replace(
        ran,
        tests=count.tests and count.tests.masked(masker.mask),
        shows_failure=count.shows_failure,
        nothing_to_collect=count.nothing_to_collect,
        nothing_selected=count.nothing_selected,
        note=masker.mask(count.note),
    )


def _console_reader(count: str | None) -> "ConsoleReader":
    # The readers of test output take long to import, and a silent build needs none.
    from truegreen_action.counting.console.reader import ConsoleReader

    return ConsoleReader(compile_count(count) if count else None)


def _run(
    root: Path, request: RunRequest, options: RunOptions, changed: Set[str] | None, *readers: Output
) -> Execution:
    check, tail = request.check, Tail()
    folder = root / check.working_directory

    def keep(chunk: bytes, stream: int) -> None:
        if options.is_brief:
            options.output(chunk, stream)
        tail.feed(chunk, stream)

    events = GoEvents(keep)
    outputs = (
        [events.feed, *readers] if options.is_brief else [options.output, events.feed, *readers]
    )
    formatter = FormatReader(check.run, root, folder, changed)
    if check.kind is CheckKind.FORMAT or gofmt.lists_findings(check.run):
        outputs.append(formatter.feed)

    def output(chunk: bytes, stream: int) -> None:
        for each in outputs:
            each(chunk, stream)

    with (
        nullcontext(program_arguments(request.words, options.variables))
        if request.words
        else from_file(check.run, options.variables)
    ) as arguments:
        ended = run_process(
            arguments,
            folder=folder,
            environment=options.variables,
            output=output,
            timeout=request.timeout,
            stop=options.stop,
        )
    events.finish()
    return Execution(ended, tail.text(Masker(options.variables)), formatter.findings())
