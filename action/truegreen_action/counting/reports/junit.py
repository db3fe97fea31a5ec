"""JUnit XML in its dialects. Cases are counted; headers can only speak against them."""

import re
from dataclasses import dataclass

from truegreen_action.counting.naming import (
    GO_PARENTS_ONLY,
    NODE_FILE_AS_TEST,
    go_parents,
    names_a_script,
)
from truegreen_action.counting.reports.ctest import NEVER_STARTED, could_not_start
from truegreen_action.counting.reports.xml_format import NO_CASES, Attributes, XmlFormat, number
from truegreen_action.counting.tally import Result

_NEVER_RAN = (
    'The report lists passing cases that have no name or stand under tests="0", '
    "as pytest does for --setup-only and pytest.exit."
)
_NODE_EMPTY_SUITE = "Node reported an empty suite as a passing case."

_SUITES = ("testsuite", "testsuites")
_SEVERITY: dict[Result, int] = {"passed": 0, "skipped": 1, "failed": 2, "errored": 3}
_CHILDREN: dict[str, Result] = {"skipped": "skipped", "failure": "failed", "error": "errored"}
_STATUSES: dict[str, Result] = {
    **dict.fromkeys(("notrun", "disabled", "skip", "skipped", "suppressed"), "skipped"),
    **dict.fromkeys(("ignored", "pending", "untested", "undefined"), "skipped"),
    **dict.fromkeys(("fail", "failed", "failure"), "failed"),
    **dict.fromkeys(("error", "errored"), "errored"),
}
_NODE_PASSES = re.compile(r" pass (\d{1,9}) ")
_GO_TEST = re.compile(r"(?:Test|Fuzz|Example)\S*")


@dataclass(slots=True)
class _Case:
    group: str
    name: str
    result: Result = "passed"

    def worsen(self, result: Result) -> None:
        if _SEVERITY[result] > _SEVERITY[self.result]:
            self.result = result


@dataclass(slots=True)
class _Suite:
    claimed_failures: int
    says_empty: bool
    failures_before: int


class JUnit(XmlFormat):
    NAME = "junit"

    def __init__(self) -> None:
        super().__init__()
        self._suites: list[_Suite] = []
        self._cases: list[_Case] = []
        self._failures_seen = 0
        self._claims_a_run = False
        self._never_ran = 0
        self._node_passes: int | None = None
        self._go_passes: set[tuple[str, str]] = set()
        self._go_parents: set[tuple[str, str]] = set()
        self._other_passes = 0

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "testcase":
            case = _Case(attributes.get("classname", ""), attributes.get("name", ""))
            for key in ("status", "result"):
                case.worsen(_STATUSES.get(attributes.get(key, "").lower(), "passed"))
            self._cases.append(case)
        elif tag in _SUITES:
            self._open_suite(attributes)
        elif tag in ("flakyFailure", "flakyError"):
            # Surefire's header counts the failed attempts of a test that passed in the end.
            self._failures_seen += 1
        elif tag in _CHILDREN and self._cases:
            self._cases[-1].worsen(_CHILDREN[tag])
            if tag == "skipped" and could_not_start(attributes.get("message", "")):
                self.tally.fault = NEVER_STARTED
        elif tag in ("failure", "error"):
            self.tally.fault = "A suite failed outside its test cases."

    def end(self, tag: str) -> None:
        if tag == "testcase":
            self._close_case(self._cases.pop())
        elif tag in _SUITES:
            suite = self._suites.pop()
            self.claim_failure(suite.claimed_failures > self._failures_seen - suite.failures_before)

    def comment(self, text: str) -> None:
        # Node keeps its totals in comments, at the end of the root element.
        if len(self._suites) == 1 and (passes := _NODE_PASSES.fullmatch(text)):
            self._node_passes = int(passes[1])

    def finish(self) -> None:
        tally = self.tally
        if self._node_passes is not None:
            tally.discount(tally.passed - self._node_passes, _NODE_EMPTY_SUITE)
        if not self._other_passes and self._go_passes <= self._go_parents:
            tally.discount(tally.truly_passed, GO_PARENTS_ONLY)
        if self._never_ran and tally.truly_passed:
            tally.doubt = _NEVER_RAN
        if self._claims_a_run and not (tally.passed or tally.executed or tally.skipped):
            tally.doubt = NO_CASES

    def _open_suite(self, attributes: Attributes) -> None:
        tests = number(attributes, "tests")
        self._claims_a_run |= tests > number(attributes, "skipped", "disabled")
        says_empty = tests == 0 and bool(attributes.get("tests"))
        claimed = number(attributes, "failures", "errors")
        self._suites.append(_Suite(claimed, says_empty, self._failures_seen))

    def _close_case(self, case: _Case) -> None:
        self.tally.record(case.result, f"{case.group}.{case.name}" if case.group else case.name)
        self._failures_seen += case.result in ("failed", "errored")
        is_go = bool(_GO_TEST.fullmatch(case.name))
        if is_go and "/" in case.name:
            self.tally.subtests_seen = True
            self._go_parents.update((case.group, parent) for parent in go_parents(case.name))
        if case.result != "passed":
            return
        if (
            not (case.name or case.group)
            or self._suites[-1].says_empty
            or self._suites[0].says_empty
        ):
            self._never_ran += 1
            self.tally.discount(1, _NEVER_RAN)
        elif case.group == "test" and len(self._suites) == 1 and names_a_script(case.name):
            self.tally.discount(1, NODE_FILE_AS_TEST)
        elif is_go:
            self._go_passes.add((case.group, case.name))
        else:
            self._other_passes += 1
