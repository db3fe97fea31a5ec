"""The output of pytest and unittest."""

import re

from truegreen_action.counting.console.dialect import EXCEPTION, Dialect, Line, counted_words, on
from truegreen_action.counting.console.summary import Summary
from truegreen_action.counting.tally import Tally
from truegreen_core.receipts.test_names import Ending

# A row of progress marks. Looking at the next line spares the reader all other rows of dots.
# After a prefix, the next line may be another task's.
_MARKS = r"[.sx][.sFExXuR]*+(?(prefix)\n|(?=\n++(?:[-=\d]|\Z)))"
_OUTCOMES = r"(?:no tests ran|no tests collected|COUNT(?:/COUNT)? [a-z][a-z0-9 ,()]*?)"
_DURATION = r" in [\d.]+(?:s| seconds)(?: \([\w:, ]+\))?"
_PYTEST_WORDS = re.compile(r"passed|failed|error|skipped|deselected|warning|collected|no tests ran")
_NOTHING_RAN_CODE = 5
_STOPPED = "pytest was stopped before its last test, as by pytest.exit."
_NO_UNITTESTS = (
    "unittest found no test. It needs TestCase classes, and __init__.py in each test folder."
)


class Pytest(Dialect):
    RUNNER = "pytest"
    STARTS = (
        "==*+ ",
        "!!*+ ",
        r"\d(?=\d*+[ /])[^\n]{0,300} in \d",
        "no tests ",
        "FAILED ",
        "ERROR ",
        "RERUN ",
        r"Results \(",
        r"[.sFExXR][.sFExXR]*+ *+\[",
        _MARKS,
    )
    UNFINISHED = "pytest started and printed no summary, as when a test calls os._exit."

    _progress_seen = False
    _progress_end: int | None = None
    _last: Summary | None = None

    @on(r"=+ test session starts =+")
    def _session(self, line: Line) -> None:
        self.open_run()

    @on(r"[.sFExXR]++ *+(\[ *\d+(?:%|/\d+)\])?")
    def _progress(self, line: Line) -> None:
        self._progress_seen = True
        if line[1]:
            self._progress_end = self.position

    @on(r"(?:FAILED|ERROR) (\S+\.\w+(?:::.+?)?)(?: - (.*))?")
    def _failure(self, line: Line) -> None:
        self.name_failure(line[1], line[2] or "")

    @on(r"RERUN (\S+\.\w+::.+)")
    def _rerun(self, line: Line) -> None:
        self.log.names.name_flaky(line[1])

    def ends_in(self, text: str) -> None:
        # With -q a run has no first line, and its marks are all that it leaves.
        if self._last and re.fullmatch(r"[.sxXR]+", text):
            self.emit(Tally(why_uncounted=self.UNFINISHED))

    @on(r"!+ (?:_pytest\.outcomes\.Exit|KeyboardInterrupt)\b.*")
    def _interrupted(self, line: Line) -> None:
        # This line follows the summary, which covers only the tests before the stop.
        if self._last:
            self._last.empty, self._last.advice = "no tests", _STOPPED
            self._last.tally.why_uncounted = _STOPPED if self._last.tally.passed else ""

    @on(r"Results \([\d.]+s\):")
    def _restyled_summary(self, line: Line) -> None:
        advice = "A plugin replaced pytest's summary. Add --junitxml and declare the report."
        self.close_run(Tally(), counted=False, advice=advice)

    @on(rf"(=+ )?({_OUTCOMES}){_DURATION}(?(1) =+)")
    def _summary(self, line: Line) -> None:
        if not _PYTEST_WORDS.search(line[2]):
            return
        counts = counted_words(line[2])
        tally = Tally(
            passed=counts["passed"] + counts["xpassed"],
            failed=counts["failed"] + counts["subtests failed"],
            errored=counts["error"] + counts["errors"],
            # An expected failure proves nothing, and with `run=False` it never starts.
            skipped=counts["skipped"] + counts["xfailed"],
        )
        if line[1]:
            summary = self.close_run(tally)
        else:
            summary = self.emit(tally, framed=self._progress_seen, start=self._progress_end)
        summary.empty_codes = (_NOTHING_RAN_CODE,)
        if "collected" in line[2] and not line[2].startswith("no"):
            summary.advice = "pytest only collected the tests. Remove --collect-only."
        elif not (tally.skipped or counts["deselected"]):
            summary.empty = "no files"
        self._progress_seen, self._progress_end, self._last = False, None, summary


class Unittest(Dialect):
    RUNNER = "unittest"
    STARTS = (
        r"----{67}(?(prefix)\n|(?=\n(?:Ran |\Z)))",
        r"Ran \d",
        r"OK\b",
        r"FAILED \(",
        "NO TESTS RAN",
        "FAIL: ",
        "ERROR: test",
        EXCEPTION,
        r"test\w*+ \(",
        r"setUp(?:Class|Module) \(",
        r"ok\n",
        r"[.sx][.sx]*+[A-Z\d\[{]",
        _MARKS,
    )

    _marks = ""
    _marks_at = -1
    _passes_before_logs = 0
    _listed_passes = 0
    _listed_test = ("", "")
    _awaits_verdict = False
    _skipped_groups = 0
    _rule_at = -1
    _ran: int | None = None
    _framed = False

    @on(r"[.sFExu]+")
    def _progress(self, line: Line) -> None:
        self._marks, self._marks_at = line[0], self.position

    @on(r"([.sx]+)[A-Z\d\[{].*")
    def _progress_before_log(self, line: Line) -> None:
        self._passes_before_logs += line[1].count(".")

    @on(r"(test\w*) \(([\w.]+)\) \.\.\. ?(.*)")
    def _listed(self, line: Line) -> None:
        self._listed_passes += line[3] == "ok"
        self._awaits_verdict = not re.match(r"ok$|skipped |expected failure$", line[3])
        # Since Python 3.11 the class is followed by the method again.
        self._listed_test = (line[2].removesuffix(f".{line[1]}"), line[1])
        if line[3] in ("FAIL", "ERROR"):
            self.roll.add(Ending.FAILED, *self._listed_test)
        elif not self._awaits_verdict:
            self.roll.add(Ending.PASSED if line[3] == "ok" else Ending.SKIPPED, *self._listed_test)

    @on(r"ok")
    def _pass_after_log(self, line: Line) -> None:
        self._listed_passes += self._awaits_verdict
        if self._awaits_verdict:
            self.roll.add(Ending.PASSED, *self._listed_test)
        self._awaits_verdict = False

    @on(r"setUp(?:Class|Module) \([\w.]+\) \.\.\. skipped .*")
    def _skipped_group(self, line: Line) -> None:
        self._skipped_groups += 1

    @on(r"(?:FAIL|ERROR): (\w+ \([\w.]+\)).*")
    def _failure(self, line: Line) -> None:
        self.name_failure(line[1])

    @on(rf"{EXCEPTION}.*")
    def _exception(self, line: Line) -> None:
        self.explain_failure(line[0])

    @on(r"-{70}")
    def _rule(self, line: Line) -> None:
        self._rule_at = self.position

    @on(r"Ran (COUNT) tests? in [\d.]+s")
    def _total(self, line: Line) -> None:
        self._ran = int(line[1])
        self._framed = self.position == self._rule_at + 1

    @on(r"(OK|FAILED|NO TESTS RAN)(?: \(([a-z =,\d]+)\))?")
    def _verdict(self, line: Line) -> None:
        if self._ran is None:
            return
        counts = {key: int(n) for key, n in re.findall(r"(\w[a-z ]*)=(\d{1,9})", line[2] or "")}
        tally = Tally(
            failed=counts.get("failures", 0) + counts.get("unexpected successes", 0),
            errored=counts.get("errors", 0),
            skipped=counts.get("skipped", 0) + counts.get("expected failures", 0),
        )
        if line[1] == "FAILED" and not tally.shows_failure:
            tally.fault = "unittest reported a failure."
        tally.passed = self._passes(self._ran, tally)
        advice = "" if self._ran or tally.skipped else _NO_UNITTESTS
        self.emit(tally, framed=self._framed, empty_codes=(_NOTHING_RAN_CODE,), advice=advice)
        self._ran, self._marks, self._awaits_verdict = None, "", False
        self._listed_passes = self._passes_before_logs = self._skipped_groups = 0

    def _passes(self, ran: int, tally: Tally) -> int:
        # A skipped class or subtest is in `skipped` and not in `Ran`, so subtracting gives only
        # a lower bound. The progress marks, or the verbose lines, show each pass.
        skipped_in_ran = max(0, tally.skipped - self._skipped_groups)
        at_least = ran - tally.failed - tally.errored - skipped_in_ran
        marks_agree = self._marks.count("s") + self._marks.count("x") == tally.skipped
        # What tests log breaks the row of marks, whose last part stands above the rule.
        is_own = marks_agree or self._marks_at == self._rule_at - 1
        dots = self._marks.count(".") if is_own else 0
        if dots + self._passes_before_logs <= ran:
            dots += self._passes_before_logs
        return max(at_least, min(max(dots, self._listed_passes), ran))
