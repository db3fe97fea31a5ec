"""The output of CTest."""

from truegreen_action.counting.console.dialect import Dialect, Line, on
from truegreen_action.counting.console.summary import Summary
from truegreen_action.counting.tally import Tally

_EMPTY_CODES = (1, 8)


class CTest(Dialect):
    RUNNER = "ctest"
    STARTS = (
        "Test project ",
        r"\d\d*+(?:/\d++ Test |% tests passed| - )",
        "No tests were found",
        "No test configuration file",
        "Total Tests: ",
    )

    _skips_shown = 0
    _skips_listed = 0
    _last: Summary | None = None

    @on(r"Test project .*")
    def _start(self, line: Line) -> None:
        self._skips_shown = 0
        self.open_run()

    @on(r" *\d+/\d+ Test +#\d+: .*\*\*\*Skipped .*")
    def _skipped(self, line: Line) -> None:
        self._skips_shown += 1

    @on(r"\d+% tests passed(?:, (COUNT) tests? failed)? out of (COUNT)")
    def _total(self, line: Line) -> None:
        # CTest counts a skipped test as passed.
        failed, skipped = int(line[1] or 0), self._skips_shown
        passed = max(0, int(line[2]) - failed - skipped)
        self._last = self.close_run(Tally(passed, failed, 0, skipped))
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
