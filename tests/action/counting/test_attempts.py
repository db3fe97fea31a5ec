"""Tests that were tried more than once, and different tests that share a name."""

import json

import pytest

from tests.support.counting import count, reading, report_files
from tests.support.report_samples import case, suite
from tests.support.runner_output import NEXTEST, ONE, ONE_OF_TWO_FAILS, TWO, ctest, pytest_run
from truegreen_core.receipts.test_set import TestSet

PASS, FAIL, SKIP = case("t"), case("t", "<failure/>"), case("t", "<skipped/>")
FLAKY = ("c.t",)


@pytest.mark.parametrize(
    ("cases", "header", "expected", "flaky"),
    [
        (PASS + PASS + SKIP, 'tests="1"', "zero", ()),
        (PASS + PASS + SKIP + case("u"), 'tests="2"', (1, 0, 0, 1), ()),
        (PASS + PASS, 'tests="1"', ONE, FLAKY),
        (FAIL + PASS, 'tests="1"', ONE, FLAKY),
        (PASS + FAIL, 'tests="1"', ("fail", 0, 1, 0, 0), ()),
        (PASS + PASS + SKIP, 'name="pytest" tests="5"', "zero", ()),
        (case("t", "<flakyFailure/>"), 'tests="1"', ONE, FLAKY),
        (PASS + PASS, 'tests="2"', TWO, ()),
        (FAIL + PASS, 'tests="2"', ONE_OF_TWO_FAILS, ()),
        (FAIL + PASS, "", ONE_OF_TWO_FAILS, ()),
        (FAIL + PASS + case("u") * 2, 'tests="3"', ("fail", 2, 1, 0, 0), ("c.u",)),
        (suite(FAIL, 'tests="1"') + suite(PASS, 'tests="1"'), 'tests="1"', ONE_OF_TWO_FAILS, ()),
    ],
)
def test_cases_with_one_name(tmp_path, cases, header, expected, flaky):
    result = count(reports=report_files(tmp_path, suite(cases, header)))
    assert (reading(result), result.tests.flaky) == (expected, flaky)


def test_ctrf_names_its_retries(tmp_path):
    tests = [{"name": "t", "status": "passed", "retries": 2}, {"name": "u", "status": "passed"}]
    result = count(reports=report_files(tmp_path, json.dumps({"results": {"tests": tests}})))
    assert (reading(result), result.tests.flaky) == (TWO, ("t",))


@pytest.mark.parametrize(
    ("out", "name"),
    [
        (pytest_run("1 passed, 1 rerun", "RERUN a.py::t"), "a.py::t"),
        (NEXTEST.format("1 test run: 1 passed (1 flaky)") + "  FLAKY 2/3 [ 0.1s] a t\n", "a t"),
        (
            ctest(
                "    Test #1: t1 ....   Passed  0.1 sec\n100% tests passed out of 1", "***Failed"
            ),
            "t1",
        ),
    ],
)
def test_the_output_names_a_test_that_passed_on_a_retry(out, name):
    result = count(out=out)
    assert (reading(result), result.tests.flaky) == (ONE, (name,))


def test_a_secret_is_masked_in_every_text_of_a_set():
    tests = TestSet(failing=("a[s3cret]",), flaky=("b[s3cret]",), filter="-k s3cret")
    masked = tests.masked(lambda text: text.replace("s3cret", "***"))
    assert masked == TestSet(failing=("a[***]",), flaky=("b[***]",), filter="-k ***")


def test_a_set_without_retries_is_stored_as_before():
    assert "flaky" not in TestSet(passed=1).model_dump()
    assert TestSet.model_validate_json(TestSet(flaky=("t",)).model_dump_json()).flaky == ("t",)
