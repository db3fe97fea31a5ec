"""JUnit XML in its dialects. Cases are counted; headers can only make the result worse."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from truegreen_action.counting.naming import (
    GO_PARENTS_ONLY,
    NODE_FILE_AS_TEST,
    go_parents,
    names_a_script,
)
from truegreen_action.counting.reports.attempts import Case, last_attempts
from truegreen_action.counting.reports.ctest import NEVER_STARTED, could_not_start
from truegreen_action.counting.reports.xml_format import NO_CASES, Attributes, XmlFormat, number
from truegreen_action.counting.signs import MAX_OUTPUT, why_empty
from truegreen_action.counting.tally import Result
from truegreen_core.receipts.test_set import MAX_MESSAGE_LENGTH

_NEVER_RAN = (
    'The report lists passing cases that have no name or stand under tests="0", '
    "as pytest does for --setup-only and pytest.exit."
)
_NODE_EMPTY_SUITE = "Node reported an empty suite as a passing case."

_SUITES = ("testsuite", "testsuites")
# How pytest's header begins, whatever `junit_suite_name` says.
_PYTEST_HEADER = ["name", "errors", "failures", "skipped", "tests"]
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
class _Suite:
    declared: int
    claimed_failures: int
    failures_before: int
    tests_before: int
    is_pytest: bool
    # Whether its header denies that its cases ran.
    says_empty: bool
    cases: list[Case] = field(default_factory=list)


class JUnit(XmlFormat):
    NAME = "junit"

    def __init__(self) -> None:
        super().__init__()
        self._suites: list[_Suite] = []
        self._cases: list[Case] = []
        self._output: str | None = None
        self._tests_seen = 0
        self._failures_seen = 0
        self._claims_a_run = False
        self._never_ran = 0
        self._node_passes: int | None = None
        self._go_passes: set[tuple[str, str]] = set()
        self._go_parents: set[tuple[str, str]] = set()
        self._other_passes = 0

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "testcase":
            case = Case(
                attributes.get("classname", ""), attributes.get("name"), attributes.get("file", "")
            )
            for key in ("status", "result"):
                case.worsen(_STATUSES.get(attributes.get(key, "").lower(), "passed"))
            self._cases.append(case)
        elif tag in _SUITES:
            self._open_suite(attributes)
        elif tag in ("flakyFailure", "flakyError"):
            # Surefire's header counts the failed attempts of a test that passed in the end.
            self._failures_seen += 1
            if self._cases:
                self._cases[-1].retried = True
        elif tag == "system-out" and self._cases:
            self._output = ""
        elif tag in _CHILDREN and self._cases:
            self._cases[-1].worsen(_CHILDREN[tag])
            if tag != "skipped":
                self._cases[-1].message = attributes.get("message", "")[:MAX_MESSAGE_LENGTH]
            if tag == "skipped" and could_not_start(attributes.get("message", "")):
                self.tally.fault = NEVER_STARTED
        elif tag in ("failure", "error"):
            self.tally.fault = "A suite failed outside its test cases."

    def text(self, text: str) -> None:
        if self._output is not None:
            self._output += text[: MAX_OUTPUT - len(self._output)]

    def end(self, tag: str) -> None:
        if tag == "testcase":
            self._suites[-1].cases.append(self._cases.pop())
        elif tag in _SUITES:
            self._close_suite()
        elif tag == "system-out" and self._output is not None:
            self._cases[-1].empty, self._output = why_empty(self._output), None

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
            tally.why_uncounted = _NEVER_RAN
        if self._claims_a_run and not (tally.passed or tally.executed or tally.skipped):
            tally.why_uncounted = NO_CASES

    def _open_suite(self, attributes: Attributes) -> None:
        tests, name = number(attributes, "tests"), attributes.get("name", "")
        self._claims_a_run |= tests > number(attributes, "skipped", "disabled")
        outer = self._suites[-1] if self._suites else None
        is_pytest = (
            name in ("pytest", "pytest tests")
            or list(attributes)[: len(_PYTEST_HEADER)] == _PYTEST_HEADER
            or bool(outer and outer.is_pytest)
        )
        # Surefire leaves the cases of `@Nested` classes out of the header of a named suite.
        says_empty = tests == 0 and bool(attributes.get("tests")) and (is_pytest or not name)
        claimed = number(attributes, "failures", "errors")
        self._suites.append(
            _Suite(tests, claimed, self._failures_seen, self._tests_seen, is_pytest, says_empty)
        )

    def _close_suite(self) -> None:
        suite = self._suites[-1]
        own = suite.declared - (self._tests_seen - suite.tests_before)
        for case in last_attempts(suite.cases, own, unique_names=suite.is_pytest):
            self._count(case)
        self.claim_failure(suite.claimed_failures > self._failures_seen - suite.failures_before)
        self._suites.pop()

    def _count(self, case: Case) -> None:
        name = case.name or ""
        full_name = f"{case.group}.{name}" if case.group else name
        place = _in_pytest(case) if self._suites[-1].is_pytest else (case.group or case.file, name)
        self.tally.record(case.result, full_name, place, case.message)
        self._tests_seen += 1
        self._failures_seen += case.failed
        is_go = bool(_GO_TEST.fullmatch(name))
        if is_go and "/" in name:
            self.tally.subtests_seen = True
            self._go_parents.update((case.group, parent) for parent in go_parents(name))
        if case.result != "passed":
            return
        if case.retried:
            self.tally.name_flaky(full_name)
        denied = self._suites[-1].says_empty or self._suites[0].says_empty
        if (case.name is None and not case.group) or (denied and "$" not in case.group):
            self._never_ran += 1
            self.tally.discount(1, _NEVER_RAN)
        elif case.empty:
            self.tally.skip_passes(1, case.empty)
        elif case.group == "test" and len(self._suites) == 1 and names_a_script(name):
            self.tally.discount(1, NODE_FILE_AS_TEST)
        elif is_go:
            self._go_passes.add((case.group, name))
        else:
            self._other_passes += 1


def _in_pytest(case: Case) -> tuple[str, str]:
    """Its file, and its name in there. A file that did not load is a case with no class."""
    if not case.group:
        return _file_and_classes(case.name or "")[0], ""
    file, classes = _file_and_classes(case.group)
    return file, f"{classes}{case.name}"


@lru_cache
def _file_and_classes(dotted: str) -> tuple[str, str]:
    """`tests/test_cart.py` and `TestTotal::` for `tests.test_cart.TestTotal`."""
    parts = dotted.split(".")
    module = max((n for n, part in enumerate(parts) if not part[:1].isupper()), default=0) + 1
    return f"{'/'.join(parts[:module])}.py", "".join(f"{each}::" for each in parts[module:])
