"""The output of `cargo test` and `cargo nextest`."""

from truegreen_action.counting.console.dialect import Dialect, Line, counted_words, on
from truegreen_action.counting.tally import Tally

_NEXTEST_NO_TESTS_CODE = 4


class Cargo(Dialect):
    RUNNER = "cargo test"
    STARTS = (
        r"running \d",
        "test result: ",
        r"test [^\n]{1,500} \.\.\. (?:ok|FAILED)",
        "error: could not compile",
    )
    UNFINISHED = "A test binary printed no result line, as when a test calls process::exit."

    _only_compiled = 0

    @on(r"running COUNT tests?")
    def _binary(self, line: Line) -> None:
        self.open_run()

    @on(r"test .+ \(line \d+\) - compile \.\.\. ok")
    def _no_run_doc_test(self, line: Line) -> None:
        self._only_compiled += 1
        self.log.names_cargo_tests = True

    @on(r"test .+ \.\.\. ok")
    def _pass(self, line: Line) -> None:
        self.log.names_cargo_tests = True

    @on(r"test (.+) \.\.\. FAILED")
    def _failure(self, line: Line) -> None:
        self.name_failure(line[1])

    @on(r"test result: (ok|FAILED)\. (COUNT passed; COUNT failed;.*)")
    def _result(self, line: Line) -> None:
        counts = counted_words(line[2])
        tally = Tally(counts["passed"], counts["failed"], skipped=counts["ignored"])
        if line[1] == "FAILED" and not tally.failed:
            tally.fault = "A test binary failed."
        tally.discount(self._only_compiled, "A `no_run` doc-test is compiled and never executed.")
        self._only_compiled = 0
        self.close_run(tally)

    @on(r"error: could not compile .*")
    def _build_failure(self, line: Line) -> None:
        self.emit(Tally(fault="Cargo could not compile the tests."))


class Nextest(Dialect):
    RUNNER = "nextest"
    STARTS = (
        r"Starting \d",
        r"Summary \[",
        r"FAIL \[",
        r"TIMEOUT \[",
        r"SIG[A-Z]++ \[",
        r"FLAKY \d",
    )

    @on(r" +Starting COUNT tests? across .*")
    def _start(self, line: Line) -> None:
        self.open_run()

    @on(r" +(?:FAIL|TIMEOUT|SIG[A-Z]+) \[[^]]*\] (?:\([ \d/]+\) )?(.+)")
    def _failure(self, line: Line) -> None:
        self.name_failure(line[1])

    @on(r" +FLAKY \d+/\d+ \[[^]]*\] (?:\([ \d/]+\) )?(.+)")
    def _flaky(self, line: Line) -> None:
        self.log.names.name_flaky(line[1])

    @on(r" *Summary \[[^]]*\] (COUNT/)?COUNT tests? run: (.*)")
    def _summary(self, line: Line) -> None:
        counts = counted_words(line[2])
        errored = counts["timed out"] + counts["exec failed"]
        tally = Tally(counts["passed"], counts["failed"], errored, counts["skipped"])
        if line[1]:
            tally.why_uncounted = "nextest stopped before its last test."
        self.close_run(tally, empty_codes=(_NEXTEST_NO_TESTS_CODE,))
