"""The output of Jest, Vitest, Mocha and AVA, and of the package managers that start them."""

from truegreen_action.counting.console.dialect import EXCEPTION, Dialect, Line, counted_words, on
from truegreen_action.counting.console.summary import Summary
from truegreen_action.counting.tally import Tally
from truegreen_core.receipts.test_names import Ending


class Jest(Dialect):
    RUNNER = "jest"
    STARTS = ("Test Suites: ", "Tests: ", "No tests found", "● ", r"expect\(", EXCEPTION)

    _suites: str | None = None

    @on(r" +● +process\.exit called with .*")
    def _exited(self, line: Line) -> None:
        self.emit(Tally(why_uncounted="A test called process.exit before Jest had finished."))

    @on(r"  ● (?!Console$)(.+)")
    def _failure(self, line: Line) -> None:
        self.name_failure(line[1])

    @on(rf"    (?:expect\(|{EXCEPTION}).*")
    def _exception(self, line: Line) -> None:
        self.explain_failure(line[0])

    @on(r"Test Suites: +(.*\d total)")
    def _suite_total(self, line: Line) -> None:
        self._suites = line[1]

    @on(r"Tests: +((?:COUNT [a-z]+, )*COUNT total)")
    def _test_total(self, line: Line) -> None:
        counts = counted_words(line[1])
        tally = Tally(counts["passed"], counts["failed"], 0, counts["skipped"] + counts["todo"])
        if counted_words(self._suites or "")["failed"] and not tally.failed:
            tally.fault = "A Jest suite failed to run."
        self.emit(tally, framed=self._suites is not None)
        self._suites = None

    @on(r"No tests found( related to files changed)?\b.*")
    def _nothing_found(self, line: Line) -> None:
        self.emit(Tally(), empty="no tests" if line[1] else "no files", empty_codes=(1,))


class Vitest(Dialect):
    RUNNER = "vitest"
    STARTS = (
        "RUN +v",
        "Test Files ",
        "Tests ",
        "Errors ",
        "No test files found, ",
        "FAIL  ",
        "[✓❯↓] ",
        EXCEPTION,
    )

    _files = ""
    _last: Summary | None = None

    @on(r" *RUN +v\d.*")
    def _start(self, line: Line) -> None:
        self.open_run()

    @on(r" FAIL  (.+)")
    def _failure(self, line: Line) -> None:
        self.name_failure(line[1])

    @on(rf"{EXCEPTION}.*")
    def _exception(self, line: Line) -> None:
        self.explain_failure(line[0])

    @on(r" [✓❯↓] +(.+?) +\((COUNT tests?(?: \| COUNT [a-z ]+)*)\)(?: .*)?")
    def _file(self, line: Line) -> None:
        counts = counted_words(line[2])
        failed, skipped = counts["failed"], counts["skipped"] + counts["todo"]
        passed = max(0, counts["test"] + counts["tests"] - failed - skipped)
        for ending, number in zip(Ending, (passed, failed, skipped), strict=True):
            self.roll.add_unnamed(ending, line[1], number)

    @on(r" *Test Files +(.+)")
    def _file_total(self, line: Line) -> None:
        self._files = line[1]

    @on(r" *Tests +(no tests|COUNT [a-z][a-z\d |]* \(COUNT\))")
    def _test_total(self, line: Line) -> None:
        counts = counted_words(line[1])
        skipped = counts["skipped"] + counts["todo"] + counts["expected fail"]
        tally = Tally(counts["passed"], counts["failed"], 0, skipped)
        if counted_words(self._files)["failed"] and not tally.failed:
            tally.fault = "A Vitest file failed to run."
        self._files = ""
        self._last = self.close_run(tally)

    @on(r" +Errors +COUNT errors?")
    def _unhandled(self, line: Line) -> None:
        if self._last:
            self._last.tally.fault = "Vitest caught an unhandled error."

    @on(r"No test files found, exiting with code \d")
    def _nothing_found(self, line: Line) -> None:
        self.emit(Tally(), empty="no files", empty_codes=(1,))


class Mocha(Dialect):
    RUNNER = "mocha"
    STARTS = (
        r"\d\d*+(?: passing| pending| failing|\) )",
        "[✔✓√․] ?",
        "Error: No test files found",
        "Exception during run",
    )

    _pass_shown = False
    _last: Summary | None = None

    @on(r" {2,}(?:[✔✓√] (.*?)(?: \(\d+ms\))?|․.*)")
    def _passed(self, line: Line) -> None:
        self._pass_shown = True
        if line[1]:
            self.roll.add(Ending.PASSED, "", line[1])

    @on(r" {4,}COUNT\) (.+)")
    def _failure(self, line: Line) -> None:
        self.roll.add(Ending.FAILED, "", line[1])
        self.name_failure(line[1])

    @on(r"  (COUNT) passing(?: \(\d+\w+\))?")
    def _passing(self, line: Line) -> None:
        passed = int(line[1])
        self._last = self.emit(Tally(passed), framed=self._pass_shown or not passed)
        self._pass_shown = False

    @on(r"  (COUNT) (pending|failing)")
    def _others(self, line: Line) -> None:
        if self._last is None:
            return
        if line[2] == "pending":
            self._last.tally.skipped += int(line[1])
        else:
            self._last.tally.failed += int(line[1])

    @on(r"Error: No test files found\b.*")
    def _nothing_found(self, line: Line) -> None:
        self.emit(Tally(), empty="no files", empty_codes=(1,))

    @on(r" *Exception during run:.*")
    def _load_failure(self, line: Line) -> None:
        self.emit(Tally(fault="Mocha could not load the tests."))


class Ava(Dialect):
    RUNNER = "ava"
    STARTS = (
        "─\n",
        r"\d\d*+ (?:tests? |known |hooks? |uncaught |unhandled )",
        r"✘ \[fail\]: ",
        "✔ ",
    )

    _after_rule = False
    _tally: Tally | None = None

    @on(r"  ─")
    def _rule(self, line: Line) -> None:
        self._after_rule, self._tally = True, None

    @on(r"  ✔ (?!\[expected fail\])(.+?)(?: \([\d.]+m?s\))?")
    def _passed(self, line: Line) -> None:
        self.roll.add(Ending.PASSED, "", line[1])

    @on(r"  ✘ \[fail\]: (.+)")
    def _failure(self, line: Line) -> None:
        self.roll.add(Ending.FAILED, "", line[1])
        self.name_failure(line[1])

    @on(
        r"  (COUNT) (?:tests? (passed|failed|skipped|todo)|(known) failures?"
        r"|hooks? failed|uncaught exceptions?|unhandled rejections?|tests? remained pending .*)"
    )
    def _total(self, line: Line) -> None:
        if not self._after_rule:
            return
        self._tally = tally = self._tally or self.emit(Tally()).tally
        if line[2] == "passed":
            tally.passed = int(line[1])
        elif line[2] == "failed":
            tally.failed += int(line[1])
        elif line[2] or line[3]:
            tally.skipped += int(line[1])
        else:
            tally.fault = f"AVA reported: {line[0].strip()[:100]}."


class PackageScripts(Dialect):
    """Notes the commands behind `npm test`, whose flags matter as much as the check's own."""

    STARTS = ("> ", r"\$ ", "mocha ", "npx ")

    _banner_at = -1

    @on(r"> (.+)")
    def _npm(self, line: Line) -> None:
        # npm and pnpm print the script's name, and its command on the next line.
        if self.position == self._banner_at + 1:
            self.log.add_script(line[1])
        else:
            self._banner_at = self.position

    @on(r"\$ (.+)|((?:npx )?mocha .+)")
    def _yarn_or_make(self, line: Line) -> None:
        self.log.add_script(line[1] or line[2])
