"""gotestsum's `--rerun-fails`, whose totals count each attempt as a test."""

import pytest

from tests.support.counting import count, reading, report_files

COMMAND = "gotestsum --rerun-fails --packages ./... -- -count=1"
FIRST_TOTAL = "\nDONE 2 tests, 1 failure in 0.2s\n\n"
FAILED = "=== Failed\n=== FAIL: . TestFlaky (0.00s)\n"
FAILED_AGAIN = "=== FAIL: . TestFlaky (re-run 1) (0.00s)\n"
PASSED_IN_THE_END = f"{FAILED}\nDONE 2 runs, 3 tests, 1 failure in 0.4s\n"
TERSE = f"✖  . (5ms)\n{FIRST_TOTAL}✓  . (5ms)\n"
VERBOSE = (
    "=== RUN   TestOk\n--- PASS: TestOk (0.00s)\n"
    f"=== RUN   TestFlaky\n--- FAIL: TestFlaky (0.00s)\nFAIL\nFAIL\tshop\t0.004s\n{FIRST_TOTAL}"
    "=== RUN   TestFlaky\n--- PASS: TestFlaky (0.00s)\nPASS\nok  \tshop\t0.004s\n"
)
QUIET = f"FAIL\nFAIL\tshop\t0.004s\n{FIRST_TOTAL}ok  \tshop\t0.004s\n"
BY_TEST = (
    "PASS TestOk (0.00s)\n=== RUN   TestFlaky\n--- FAIL: TestFlaky (0.00s)\n"
    f"FAIL TestFlaky (0.00s)\nFAIL .\n{FIRST_TOTAL}PASS TestFlaky (re-run 1) (0.00s)\nPASS .\n"
)
SECOND_TOTAL = "\nDONE 2 runs, 3 tests, 2 failures in 0.4s\n"
TWICE = f"{TERSE}{SECOND_TOTAL}{FAILED}{FAILED_AGAIN}\nDONE 3 runs, 4 tests, 2 failures in 1s\n"
REPORT = """<testsuite tests="3" failures="1" name="shop">
<testcase classname="shop" name="TestFlaky"><failure message="Failed"/></testcase>
<testcase classname="shop" name="TestOk"/><testcase classname="shop" name="TestFlaky"/>
</testsuite>"""


@pytest.mark.parametrize(
    ("out", "report"),
    [
        (TERSE + PASSED_IN_THE_END, None),
        (VERBOSE + PASSED_IN_THE_END, None),
        (TERSE + PASSED_IN_THE_END, REPORT),
        (QUIET + PASSED_IN_THE_END, None),
        (BY_TEST + PASSED_IN_THE_END, None),
        (TWICE, None),
    ],
)
def test_a_test_that_passes_in_the_end_is_one_flaky_pass(tmp_path, out, report):
    result = count(COMMAND, out, reports=report and report_files(tmp_path, report))
    assert (reading(result), result.tests.flaky) == ((2, 0, 0, 0), ("TestFlaky",))


@pytest.mark.parametrize(
    "out",
    [
        TERSE + FAILED + FAILED_AGAIN + SECOND_TOTAL,
        TERSE + "DONE 2 runs, 3 tests, 1 failure in 0.4s\n",
        TERSE + PASSED_IN_THE_END.replace("1 failure", "1 failure, 1 error"),
        TERSE + PASSED_IN_THE_END.replace("TestFlaky", ""),
        FIRST_TOTAL + TERSE + PASSED_IN_THE_END,
        "--- FAIL: TestOther (0.00s)\nFAIL\tshop\t0.004s\n" + VERBOSE + PASSED_IN_THE_END,
        "FAIL\tother [build failed]\n" + TERSE + PASSED_IN_THE_END,
        TERSE + PASSED_IN_THE_END.replace("3 tests", "2 tests"),
        TERSE + PASSED_IN_THE_END.replace("3 tests", "3 tests, 1 skipped"),
    ],
    ids=[
        *("to the last", "unlisted", "an error", "the package", "an earlier command"),
        *("an earlier go test", "an earlier build", "not found again", "skipped then"),
    ],
)
def test_any_other_failure_stands_even_with_exit_code_0(out):
    assert count(f"{COMMAND} || true", out).shows_failure
