"""The output of `node --test`, from its TAP and spec reporters."""

from truegreen_action.counting.console.dialect import Dialect, Line, on
from truegreen_action.counting.console.summary import ConsoleLog
from truegreen_action.counting.naming import NODE_FILE_AS_TEST, names_a_script
from truegreen_action.counting.tally import Tally
from truegreen_core.receipts.test_names import Ending

_TOTALS = "tests|suites|pass|fail|cancelled|skipped|todo"


class Node(Dialect):
    RUNNER = "node"
    STARTS = (
        "TAP version ",
        r"ok \d",
        r"not ok \d",
        "[✔✖▶﹣] ",
        f"[#ℹ] (?:{_TOTALS}|duration_ms) ",
    )

    def __init__(self, log: ConsoleLog, stream: int, prefix: str) -> None:
        super().__init__(log, stream, prefix)
        self._totals: dict[str, int] = {}
        self._files_as_tests = 0
        self._has_children = False
        self._failure_shown = False

    @on(r"TAP version \d+")
    def _start(self, line: Line) -> None:
        self._files_as_tests, self._failure_shown = 0, False

    @on(r"▶ .*?( \([\d.]+ms\))?")
    def _parent(self, line: Line) -> None:
        # Before Node 22 the same mark, with a duration, also closes the parent.
        self._has_children = not line[1]

    @on(r"( *)(not )?ok \d+ - (.*?)( # (?:SKIP|TODO).*)?")
    def _tap_point(self, line: Line) -> None:
        self._point(line[3], nested=bool(line[1]), failed=bool(line[2]), excused=bool(line[4]))

    @on(r"( *)(?:[✔﹣]|(✖)) (.*?) \([\d.]+ms\)( # .*)?")
    def _spec_point(self, line: Line) -> None:
        self._point(line[3], nested=bool(line[1]), failed=bool(line[2]), excused=bool(line[4]))

    @on(rf"[#ℹ] ({_TOTALS}) (COUNT)")
    def _total(self, line: Line) -> None:
        if line[1] == "tests":
            self._totals = {}
        self._totals[line[1]] = int(line[2])

    @on(r"[#ℹ] duration_ms [\d.]+")
    def _end(self, line: Line) -> None:
        totals, self._totals = self._totals, {}
        if not totals.keys() >= {"tests", "pass", "fail"}:
            return
        skipped = totals.get("skipped", 0) + totals.get("todo", 0)
        tally = Tally(totals["pass"], totals["fail"], totals.get("cancelled", 0), skipped)
        if self._failure_shown and not tally.shows_failure:
            tally.fault = "A suite failed outside its tests."
        tally.discount(self._files_as_tests, NODE_FILE_AS_TEST)
        found = totals["tests"] or totals.get("suites")
        self.emit(tally, empty="no tests" if found else "no files")
        self._files_as_tests, self._failure_shown = 0, False

    def _point(self, name: str, *, nested: bool, failed: bool, excused: bool) -> None:
        if failed and not excused:
            self._failure_shown = True
            self.name_failure(name)
        elif not (nested or excused or self._has_children) and names_a_script(name):
            self._files_as_tests += 1
        if nested or not self._has_children:
            ending = Ending.SKIPPED if excused else Ending.FAILED if failed else Ending.PASSED
            self.roll.add(ending, "", name)
        # A parent's line follows those of its children.
        self._has_children = nested
