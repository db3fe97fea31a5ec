"""Which pairs of runs show that a test is flaky."""

import pytest

from tests.support.receipts import listed, receipt
from truegreen_core.receipts.flakiness import Flake, flakes_of
from truegreen_core.receipts.receipt import Environment

FAILED = receipt(id="f" * 32, outcome="fail", returncode=1, tests=listed({"": ["pa", "fb"]}))
PASSED = receipt(id="a" * 32, tests=listed({"": ["pa", "pb"]}))


def test_a_failure_and_a_pass_on_the_same_inputs_are_a_flake_in_either_order():
    flake = Flake("b", FAILED.id, PASSED.id)
    assert [*flakes_of(PASSED, [FAILED])] == [*flakes_of(FAILED, [PASSED])] == [flake]


def test_a_pass_on_a_retry_is_a_flake_of_one_receipt():
    retried = receipt(tests=PASSED.tests.model_copy(update={"flaky": ("b",)}))
    assert [*flakes_of(retried, [])] == [Flake("b", retried.id, retried.id)]


@pytest.mark.parametrize(
    "other",
    [
        {"inputs_digest": "0" * 64},
        {"variant": "windows"},
        {"environment": Environment(toolchain={"python --version": "4"})},
        {"tests": listed({"": ["pa", "sb"]})},
        {"tests": listed({"": ["fa"]}), "outcome": "fail"},
        {"outcome": "error"},
    ],
)
def test_a_run_that_differs_or_did_not_reach_the_test_shows_no_flake_of_it(other):
    assert "b" not in [each.test for each in flakes_of(PASSED.model_copy(update=other), [FAILED])]
