"""The output of CTest."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from truegreen_action.counting.console.dialect import Dialect, Line, on
from truegreen_action.counting.console.summary import ConsoleLog, Summary
from truegreen_action.counting.signs import MAX_OUTPUT, TELLING_LINE, why_empty
from truegreen_action.counting.tally import Tally
from truegreen_core.receipts.test_names import Ending

_EMPTY_CODES = (1, 8)
_MAX_OPEN_CASES = 10_000
# A dashboard run adds its tag. `LastTestsFailed.log` is another file.
_LOG = re.compile(r"LastTest[._]")


class CTest(Dialect):
    RUNNER = "ctest"
    STARTS = (
        "Test project ",
        r"\d\d*+(?:/\d++ Test |% tests passed| - )",
        r"Test ++#\d",
        rf"\d\d*+: (?:{TELLING_LINE})",
        "No tests were found",
        "No test configuration file",
        "Total Tests: ",
    )

    _skips_shown = 0
    _skips_listed = 0
    _last: Summary | None = None

    def __init__(self, log: ConsoleLog, stream: int, prefix: str) -> None:
        super().__init__(log, stream, prefix)
        self._folder = ""
        # By a case's number: what it printed under --verbose, and whether an attempt failed.
        self._outputs: dict[int, str] = {}
        self._failed: set[int] = set()
        self._empty: dict[int, str] = {}

    @on(r"Test project (.*)")
    def _start(self, line: Line) -> None:
        self._skips_shown, self._folder = 0, line[1]
        self._outputs, self._failed, self._empty = {}, set(), {}
        self.open_run()

    @on(r" *\d+/\d+ Test +#\d+: (.*?) ?\.*\*\*\*Skipped .*")
    def _skipped(self, line: Line) -> None:
        self.roll.add(Ending.SKIPPED, "", line[1].strip())
        self._skips_shown += 1

    @on(rf"(COUNT): ({TELLING_LINE}).*")
    def _own_output(self, line: Line) -> None:
        earlier = self._outputs.get(int(line[1]), "")
        if len(self._outputs) < _MAX_OPEN_CASES and line[2] not in earlier:
            self._outputs[int(line[1])] = f"{earlier[:1_000]}{line[2]}\n"

    @on(r" *(?:\d+/\d+ )?Test +#(COUNT): (.+?) \.*(?: +(Passed) |\*\*\*).*")
    def _attempt(self, line: Line) -> None:
        number = int(line[1])
        ending = Ending.PASSED if line[3] else Ending.FAILED
        self.roll.add(Ending.SKIPPED if "(Disabled)" in line[0] else ending, "", line[2].strip())
        reason = why_empty(self._outputs.pop(number, ""))
        if len(self._failed) + len(self._empty) >= _MAX_OPEN_CASES:
            return
        if not line[3]:
            self._failed.add(number)
        elif reason:
            self._empty[number] = reason
        elif number in self._failed:
            self.log.names.name_flaky(line[2].strip())

    @on(r"\d+% tests passed(?:, (COUNT) tests? failed)? out of (COUNT)")
    def _total(self, line: Line) -> None:
        # CTest counts a skipped test as passed.
        failed, skipped = int(line[1] or 0), self._skips_shown
        passed = max(0, int(line[2]) - failed - skipped)
        tally = Tally(passed, failed, 0, skipped)
        for reason in self._empty.values():
            tally.skip_passes(1, reason)
        self._last = self.close_run(tally, folder="" if self._empty else self._folder)
        self._skips_listed = 0

    @on(r"\s+\d+ - (.+?) \(([A-Za-z][\w ]*)\)(?: .*)?")
    def _listed(self, line: Line) -> None:
        if self._last is None:
            return
        tally = self._last.tally
        if line[2] == "Disabled":
            tally.skipped += 1
        elif line[2] != "Skipped":
            self.name_failure(line[1])
        else:
            # The closing list is all there is when the lines of single tests were cut off.
            self._skips_listed += 1
            if self._skips_listed > self._skips_shown:
                tally.passed, tally.skipped = max(0, tally.passed - 1), tally.skipped + 1

    @on(r"No tests were found!!!|No test configuration file found!")
    def _nothing_found(self, line: Line) -> None:
        advice = "CTest found no test. Check enable_testing(), --test-dir and disabled tests."
        self.emit(Tally(), empty="no files", empty_codes=_EMPTY_CODES, advice=advice)

    @on(r"Total Tests: \d+")
    def _only_listed(self, line: Line) -> None:
        self.close_run(Tally(), advice="CTest only listed the tests. Remove -N.")


def skip_empty_cases(summaries: Sequence[Summary]) -> None:
    """CTest shows a passing case's output only in its log, which holds a folder's last run."""
    for folder, summary in {each.folder: each for each in summaries if each.folder}.items():
        try:
            logs = filter(Path.is_file, Path(folder, "Testing", "Temporary").glob("LastTest*.log"))
            newest = max((each for each in logs if _LOG.match(each.name)), key=os.path.getmtime)
            with newest.open(encoding="utf-8", errors="replace") as file:
                for reason in _empty_cases(iter(partial(file.readline, MAX_OUTPUT), "")):
                    summary.tally.skip_passes(1, reason)
        except (OSError, ValueError):  # there is no log here if CTest ran in a container
            continue


def _empty_cases(lines: Iterable[str]) -> Iterator[str]:
    output = ""
    for line in lines:
        if line == "Output:\n":
            output = ""
        elif line == "Test Passed.\n" and (reason := why_empty(output)):
            yield reason
        elif len(output) < MAX_OUTPUT:
            output += line
