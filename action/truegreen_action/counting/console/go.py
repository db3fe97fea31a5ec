"""The output of `go test`, as text and as JSON, and of gotestsum."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from truegreen_action.counting.console.dialect import Dialect, Line, counted_words, on
from truegreen_action.counting.console.summary import ConsoleLog, Summary
from truegreen_action.counting.naming import GO_PARENTS_ONLY, go_parents
from truegreen_action.counting.tally import Result, Tally

_PLAIN = "Plain `go test` does not say whether a test ran. Add -json -count=1."
_CACHED = "Go replayed results from its cache. Add -count=1."
_NO_MATCH = "Go found no test that matches the -run pattern."
_RESULTS: dict[str, Result] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_PACKAGE_OK = re.compile(r"ok\s+\S+\s+(.*)")
_TEST_NAME = re.compile(r"Test|Fuzz|Example")
_MAX_OPEN_PACKAGES = 1_000
_MAX_NAMES = 200_000


@dataclass
class _Package:
    start: int | None = None
    tally: Tally = field(default_factory=Tally)
    failed_parents: Tally = field(default_factory=Tally)
    passed_parents: int = 0
    # The rest of its `ok` line.
    remark: str = ""


class GoTest(Dialect):
    """Counts the innermost tests, since a parent passes even when its subtests are all skipped."""

    RUNNER = "go test"
    STARTS = (
        # The output of a test is most of a JSON stream. Only what `t.Error` wrote is read.
        r'\{"(?:Time":"[^"\n]*+",")?(?:ImportPath"|Action":"'
        r'(?!output","Package":"[^"\n]*+","Test"(?!:"[^"\n]*+","Output":" ++\w++\.go:)))',
        "=== (?:RUN|SKIP:|FAIL:) ",
        "--- [PFS]",
        r"ok  [ \t]",
        r"FAIL\b",
        r"PASS\b",
        r"\?  ",
        r"DONE \d",
        "testing: warning",
        "[✓✖∅✅] ",
    )

    def __init__(self, log: ConsoleLog, stream: int, prefix: str) -> None:
        super().__init__(log, stream, prefix)
        # Text output has one package at a time, and names it only at its end: its key is "".
        self._packages: dict[str, _Package] = {}
        # Hashes of (package, test), so that long names cost nothing.
        self._running: set[int] = set()
        self._parents: set[int] = set()
        self._binary_ended = False
        # The last line that each running test logged, by package and test.
        self._said: dict[tuple[str, str], str] = {}
        # What gotestsum has shown since its last total.
        self._itemised = False
        self._replayed = False
        self._parents_of_skips: set[int] = set()
        self._failures: list[tuple[str, int]] = []  # each with its re-run's number, or 0
        self._round: list[Summary] = []
        # With --rerun-fails: the summaries of its first round, and of those that ran tests again.
        self._first_round: list[Summary] = []
        self._reruns: list[Summary] = []
        self._first_attempts = 0
        self._failing_packages: set[int] = set()  # hashes of those whose last run failed

    @on(r"=== RUN +(\S+)")
    def _run(self, line: Line) -> None:
        self._binary_ended = False
        self._begin("", line[1])

    @on(r" *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)")
    def _result(self, line: Line) -> None:
        self._end("", line[2], _RESULTS[line[1].lower()])

    @on(r"PASS|FAIL")
    def _binary_end(self, line: Line) -> None:
        self._binary_ended = True

    @on(r"testing: warning: no tests to run")
    def _no_match(self, line: Line) -> None:
        self._package("").remark = "[no tests to run]"

    @on(r"ok  \s+(\S+)\s+((?:[\d.]+s|\(cached\)).*)")
    def _package_passed(self, line: Line) -> None:
        self._failing_packages.discard(hash(line[1]))
        self._package("").remark += line[2]
        self._package("").tally.roll.name_file(line[1])
        self._close("", verbose=False)

    @on(r"FAIL(?:\t| {2,})(\S+)\s+(?:[\d.]+s|\[\w+ failed\]).*")
    def _package_failed(self, line: Line) -> None:
        self._fail(self._package(""), line[1])
        self._package("").tally.roll.name_file(line[1])
        self._close("", verbose=False)

    @on(r"\?\s+\S+\s+\[no test files\]")
    def _no_files(self, line: Line) -> None:
        self.emit(Tally(), empty="no files")

    @on(r"\{.*\}")
    def _event(self, line: Line) -> None:
        try:
            event = json.loads(line[0])
        except (ValueError, RecursionError):
            return
        action, package, test = (str(event.get(key, "")) for key in ("Action", "Package", "Test"))
        if action == "build-fail":
            self.emit(Tally(fault="A Go package did not build."))
        elif not package:
            return
        elif test and action == "run":
            self._begin(package, test)
        elif test and action in _RESULTS:
            self._end(package, test, _RESULTS[action])
        elif test and action == "output":
            if len(self._said) >= _MAX_OPEN_PACKAGES:
                self._said.clear()
            self._said[package, test] = str(event.get("Output", ""))
        elif not test:
            self._package_event(package, action, str(event.get("Output", "")))

    @on(r"(?:[✓✖∅✅] +|PASS | *PASS Package )\S+( .*)?")
    def _gotestsum_package(self, line: Line) -> None:
        self.log.shows_go_packages = True
        self._replayed |= "(cached)" in (line[1] or "")

    @on(r"=== (SKIP|FAIL): (\S+) (\S+)(?: \(re-run (COUNT)\))?.*")
    def _gotestsum_item(self, line: Line) -> None:
        if line[1] == "FAIL":
            self.name_failure(line[3])
            if len(self._failures) < _MAX_NAMES:
                self._failures.append((line[3], int(line[4] or 0)))
        elif len(self._parents_of_skips) < _MAX_NAMES:
            self._parents_of_skips.update(hash((line[2], name)) for name in go_parents(line[3]))

    @on(r"DONE (?:(COUNT) runs, )?(COUNT tests?(?:, COUNT [a-z]+)*) in \S+")
    def _gotestsum_total(self, line: Line) -> None:
        counts = counted_words(line[2])
        tally = Tally(
            failed=counts["failure"] + counts["failures"],
            errored=counts["error"] + counts["errors"],
            skipped=counts["skipped"],
        )
        tally.passed = max(0, counts["tests"] + counts["test"] - tally.failed - tally.skipped)
        failures, errors, attempts = tally.failed, tally.errored, tally.passed + tally.failed
        if failures:
            self._drop_quoted_failures()
        if self._itemised:
            # Its format passed Go's own lines through, and those are counted already.
            tally = Tally(fault="gotestsum reported a failure." if tally.shows_failure else "")
        elif self._replayed:
            tally.why_uncounted = _CACHED
        elif tally.passed <= len(self._parents_of_skips):
            tally.discount(tally.passed, GO_PARENTS_ONLY)
        self.emit(tally)
        self._itemised = self._replayed = False
        self._parents_of_skips.clear()
        if line[1]:
            self._reruns += self._round
            # gotestsum is content with a re-run that skips the test, or no longer finds its name.
            all_ran = attempts - self._first_attempts >= failures
            if all_ran and not errors and self._has_passed_again(failures, int(line[1]) - 1):
                self._take_back_failures()
        else:
            self._first_round, self._reruns, self._first_attempts = self._round, [], attempts
        self._round, self._failures = [], []

    def _drop_quoted_failures(self) -> None:
        """`--format testname` quotes Go's lines for the failed tests alone, which the total has."""
        quoted = self._packages.get("")
        if quoted and not (self._binary_ended or quoted.tally.passed):
            del self._packages[""]
            for name in quoted.tally.failing:
                self.name_failure(name)

    def _has_passed_again(self, failures: int, last_rerun: int) -> bool:
        """Each round runs what failed in the one before, and the end lists every failure."""
        is_folded = len(self.log.summaries) != self.log.runs.total()
        # Before its first total, an earlier command's packages look like its own.
        listed = {name for name, _ in self._failures}
        return (
            bool(self._first_round)
            and not self._failing_packages
            and all(listed.issuperset(each.tally.failing) for each in self._first_round)
            and not is_folded
            and 0 < failures == len(self._failures)
            and all(_TEST_NAME.match(name) and n < last_rerun for name, n in self._failures)
        )

    def _take_back_failures(self) -> None:
        for summary in self._first_round:
            summary.tally.pass_retried()
        for summary in self._reruns:
            summary.tally = Tally(why_uncounted=summary.tally.why_uncounted)
        names = self.log.names
        for name, _ in self._failures:
            names.name_flaky(name)
        names.failing = [name for name in names.failing if name not in names.flaky]
        self.log.failed_attempts += len(self._failures)
        self._first_round = []

    def emit(self, tally: Tally, **details: Any) -> Summary:
        summary = super().emit(tally, **details)
        if len(self._round) < _MAX_OPEN_PACKAGES:
            self._round.append(summary)
        return summary

    def finish(self) -> None:
        for name, package in list(self._packages.items()):
            # A test binary that is run by hand has no package line.
            if name or (package.start is not None and not self._binary_ended):
                package.tally.why_uncounted = "A Go package started and reported no result."
            self._close(name, verbose=True)

    def _package(self, name: str) -> _Package:
        if name not in self._packages:
            if len(self._packages) >= _MAX_OPEN_PACKAGES:
                self.finish()
            self._packages[name] = _Package()
        return self._packages[name]

    def _begin(self, package_name: str, test: str) -> None:
        package = self._package(package_name)
        if package.start is None and not package_name:
            package.start = self.position
        if len(self._running) + len(self._parents) >= _MAX_NAMES:
            return
        if "/" in test:
            self._parents.update(hash((package_name, name)) for name in go_parents(test))
        else:
            self._running.add(hash((package_name, test)))

    def _end(self, package_name: str, test: str, result: Result) -> None:
        package = self._package(package_name)
        package.tally.subtests_seen |= "/" in test
        if hash((package_name, test)) in self._parents:
            package.passed_parents += result == "passed"
            package.failed_parents.record(result, test)
        elif (
            result != "passed"
            or package.start is None
            or hash((package_name, test.partition("/")[0])) in self._running
        ):
            # Any other pass never started: a test printed the line.
            place = (package_name, test)
            package.tally.record(result, test, place, self._said.pop(place, ""))

    def _package_event(self, name: str, action: str, output: str) -> None:
        if action == "output" and (passed := _PACKAGE_OK.match(output)):
            self._package(name).remark = passed[1]
        elif action == "start":
            self._package(name)
        elif action == "skip":
            self._packages.pop(name, None)
            self.emit(Tally(), empty="no files")
        elif action == "pass":
            self._failing_packages.discard(hash(name))
            self._package(name)
            self._close(name, verbose=True)
        elif action == "fail":
            self._fail(self._package(name), name)
            self._close(name, verbose=True)

    def _fail(self, package: _Package, name: str) -> None:
        package.tally.fault = f"The Go package {name[:200]} failed."
        if len(self._failing_packages) < _MAX_NAMES:
            self._failing_packages.add(hash(name))

    def _close(self, name: str, *, verbose: bool) -> None:
        package = self._packages.pop(name)
        self.log.shows_go_packages = True
        tally = package.tally
        if not tally.failed:
            tally.failed = package.failed_parents.failed
            tally.failing = package.failed_parents.failing
        itemised = verbose or package.start is not None or bool(tally.passed)
        self._itemised |= itemised
        advice = GO_PARENTS_ONLY if package.passed_parents else ""
        if "(cached)" in package.remark:
            self._replayed, advice = True, _CACHED
        elif "[no tests to run]" in package.remark:
            advice = _NO_MATCH
        elif not (itemised or tally.shows_failure):
            advice = _PLAIN
        if advice in (_CACHED, _NO_MATCH):
            tally.discount(tally.passed, advice)
        summary = self.emit(tally, start=package.start, counted=advice != _PLAIN, advice=advice)
        if advice == _CACHED and "[no tests to run]" not in package.remark:
            summary.replayed = _CACHED
        if not self._packages:
            self._running.clear()
            self._parents.clear()
