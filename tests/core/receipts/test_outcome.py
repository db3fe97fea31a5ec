"""Each outcome, starting from a run that passes."""

import pytest

from truegreen_core.receipts.outcome import Cause, Observation, decide_outcome
from truegreen_core.receipts.test_set import TestSet

PASSING = {"returncode": 0, "needs_tests": True, "tests": TestSet(passed=2)}
NONE_RAN = TestSet(skipped=2)


@pytest.mark.parametrize(
    ("changes", "outcome", "cause"),
    [
        ({}, "pass", None),
        ({"needs_tests": False, "tests": None}, "pass", None),
        ({"dirty": True}, "pass_dirty", None),
        ({"dirty": True, "returncode": 1}, "fail", None),
        ({"dirty": True, "tests": None}, "uncounted", None),
        ({"tree_changed": True}, "tree_changed", None),
        ({"tree_changed": True, "returncode": 1}, "tree_changed", None),
        ({"tree_changed": True, "stopped_by": Cause.TIMEOUT}, "tree_changed", "timeout"),
        ({"tests": TestSet(passed=1, failed=1)}, "fail", None),
        ({"tests": TestSet(passed=1, errored=1)}, "fail", None),
        ({"shows_failure": True}, "fail", None),
        ({"stopped_by": Cause.TIMEOUT}, "error", "timeout"),
        ({"returncode": -9}, "error", "killed"),
        ({"returncode": 137}, "error", "killed"),
        ({"returncode": 0xC0000005}, "error", "killed"),
        ({"returncode": 126}, "error", "unrunnable"),
        ({"returncode": 127}, "error", "unrunnable"),
        ({"returncode": 127, "tests": TestSet(failed=127)}, "fail", None),
        ({"tests": NONE_RAN}, "zero_tests", None),
        ({"tests": NONE_RAN, "returncode": 5, "nothing_selected": True}, "zero_tests", None),
        ({"tests": NONE_RAN, "returncode": 2}, "fail", None),
        ({"tests": None, "returncode": 5, "nothing_to_collect": True}, "no_test_files", None),
        ({"returncode": 5, "nothing_to_collect": True}, "fail", None),
        ({"min_tests": 2}, "pass", None),
        ({"min_tests": 3}, "zero_tests", "too_few_tests"),
        ({"returncode": 1, "only_inherited_findings": True}, "pass", None),
        ({"returncode": 2, "only_inherited_findings": True}, "fail", None),
    ],
)
def test_outcome(changes, outcome, cause):
    assert decide_outcome(Observation(**{**PASSING, **changes})) == (outcome, cause)
