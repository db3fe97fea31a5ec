"""The output of `cargo test` and `cargo nextest`."""

import re

from truegreen_action.counting.console.dialect import Dialect, Line, counted_words, on
from truegreen_action.counting.tally import Tally
from truegreen_core.receipts.test_names import Ending

_NEXTEST_NO_TESTS_CODE = 4
_ENDINGS = {"ok": Ending.PASSED, "FAILED": Ending.FAILED, "ignored": Ending.SKIPPED}
_DOC_TEST = re.compile(r"(\S+) - (.*)\(line \d+\).*")


def _place(test: str) -> tuple[str, str]:
    """Its module and its name. A doc-test's line changes with every edit above it."""
    if documented := _DOC_TEST.fullmatch(test):
        return documented[1], f"{documented[2]}(doc-test)"
    module, _, name = test.removesuffix(" - should panic").rpartition("::")
    return module, name


class Cargo(Dialect):
    RUNNER = "cargo test"
    STARTS = (
        r"running \d",
        "test result: ",
        r"test [^\n]{1,500} \.\.\. (?:ok|FAILED|ignored)",
        "thread '",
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

    @on(r"test (.+) \.\.\. (ok|FAILED|ignored)(?:(?<=ignored), .*)?")
    def _test(self, line: Line) -> None:
        self.log.names_cargo_tests |= line[2] == "ok"
        self.roll.add(_ENDINGS[line[2]], *_place(line[1]))
        if line[2] == "FAILED":
            self.name_failure(line[1])

    @on(r"thread '(.+?)' (?:\(\d+\) )?(panicked at .*?):?")
    def _panic(self, line: Line) -> None:
        if line[1] in self.log.names.failing:
            self.name_failure(line[1], line[2])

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
        r"PASS \[",
        r"LEAK \[",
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
        if self.is_running:  # they are listed again after the summary
            self.roll.add(Ending.FAILED, *_place(line[1].replace(" ", "::", 1)))

    @on(r" +(?:PASS|LEAK) \[[^]]*\] (?:\([ \d/]+\) )?(.+)")
    def _pass(self, line: Line) -> None:
        if self.is_running:
            self.roll.add(Ending.PASSED, *_place(line[1].replace(" ", "::", 1)))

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
