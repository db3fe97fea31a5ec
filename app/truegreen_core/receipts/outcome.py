"""Decides how a run ended from what was observed. The runner and the App share this rule."""

from dataclasses import dataclass
from enum import StrEnum

from truegreen_core.receipts.test_set import TestSet

# Formatters exit with 1 for findings, and with another code when they could not do their job.
FINDINGS_EXIT_CODE = 1
_UNRUNNABLE_EXIT_CODES = (126, 127)
# A shell reports 128 + the signal: HUP, INT, QUIT, ILL, ABRT, KILL, SEGV and TERM.
_SIGNAL_EXIT_CODES = (129, 130, 131, 132, 134, 137, 139, 143)
# Windows reports a crash or Ctrl-C as an NTSTATUS of error severity.
_FIRST_WINDOWS_CRASH_CODE = 0xC000_0000


class Outcome(StrEnum):
    PASS = "pass"
    PASS_DIRTY = "pass_dirty"
    TREE_CHANGED = "tree_changed"
    FAIL = "fail"
    ERROR = "error"
    ZERO_TESTS = "zero_tests"
    NO_TEST_FILES = "no_test_files"
    UNCOUNTED = "uncounted"
    NO_TESTS = "no_tests"


class Cause(StrEnum):
    TIMEOUT = "timeout"
    KILLED = "killed"
    UNRUNNABLE = "unrunnable"
    NOT_BUILT = "not_built"
    SPARSE = "sparse_checkout"
    TOO_FEW_TESTS = "too_few_tests"


@dataclass(frozen=True, kw_only=True)
class Observation:
    """Everything that the outcome depends on."""

    returncode: int
    needs_tests: bool
    stopped_by: Cause | None = None  # set when the runner ended the command
    dirty: bool = False
    tree_changed: bool = False
    tests: TestSet | None = None
    min_tests: int = 1
    shows_failure: bool = False
    nothing_to_collect: bool = False
    nothing_selected: bool = False
    only_inherited_findings: bool = False


def decide_outcome(seen: Observation) -> tuple[Outcome, Cause | None]:
    unfinished = _why_unfinished(seen)
    if seen.tree_changed:
        return Outcome.TREE_CHANGED, unfinished
    if unfinished:
        return Outcome.ERROR, unfinished
    if _failed(seen):
        return Outcome.FAIL, None
    if seen.needs_tests and (lack := _lack_of_tests(seen)):
        return lack
    return (Outcome.PASS_DIRTY if seen.dirty else Outcome.PASS), None


def _why_unfinished(seen: Observation) -> Cause | None:
    if seen.stopped_by:
        return seen.stopped_by
    if seen.returncode < 0 or seen.returncode >= _FIRST_WINDOWS_CRASH_CODE:
        return Cause.KILLED
    if seen.tests and seen.tests.failed == seen.returncode:
        return None  # mocha exits with its number of failures
    if seen.returncode in _UNRUNNABLE_EXIT_CODES:
        return Cause.UNRUNNABLE
    return Cause.KILLED if seen.returncode in _SIGNAL_EXIT_CODES else None


def _failed(seen: Observation) -> bool:
    if seen.shows_failure or (seen.tests and seen.tests.failed + seen.tests.errored):
        return True
    if seen.only_inherited_findings and seen.returncode == FINDINGS_EXIT_CODE:
        return False
    return seen.returncode != 0 and not _says_nothing_ran(seen)


def _says_nothing_ran(seen: Observation) -> bool:
    executed = seen.tests.executed if seen.tests else 0
    return seen.needs_tests and not executed and (seen.nothing_to_collect or seen.nothing_selected)


def _lack_of_tests(seen: Observation) -> tuple[Outcome, Cause | None] | None:
    if _says_nothing_ran(seen):
        return (Outcome.NO_TEST_FILES if seen.nothing_to_collect else Outcome.ZERO_TESTS), None
    if seen.tests is None:
        return Outcome.UNCOUNTED, None
    if seen.tests.executed == 0:
        return Outcome.ZERO_TESTS, None
    if seen.tests.executed < seen.min_tests:
        return Outcome.ZERO_TESTS, Cause.TOO_FEW_TESTS
    return None
