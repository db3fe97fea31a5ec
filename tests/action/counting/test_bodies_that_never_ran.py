"""Tests that a runner shows as passing, while it also says that their body never ran."""

import os
import subprocess
import sys

import pytest

from tests.support.counting import count, reading, report_files
from tests.support.report_samples import case, suite
from tests.support.report_samples import ctest as ctest_case
from tests.support.runner_output import ONE, pytest_run

NO_GOOGLE_TEST = "[==========] Running 0 tests from 0 test suites.\n"


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
@pytest.mark.parametrize(
    ("base", "expected"), [("TestCase", "zero"), ("IsolatedAsyncioTestCase", ONE)]
)
def test_a_coroutine_that_was_never_awaited(tmp_path, runner, base, expected):
    source = f"import unittest\nclass A(unittest.{base}):\n async def test_a(self): pass\n"
    (tmp_path / "test_x.py").write_text(source)
    env = {"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", runner], cwd=tmp_path, env=env, capture_output=True
    )
    result = count(f"python -m {runner}", done.stdout, done.stderr, done.returncode)
    assert reading(result) == expected
    assert ("never awaited" in result.note) == (expected == "zero")


@pytest.mark.parametrize("name", ["fetch", "Client.test_connection", "test_a.<locals>.inner"])
def test_a_coroutine_of_the_code_under_test_is_no_test(name):
    warning = f"  app.py:3: RuntimeWarning: coroutine '{name}' was never awaited"
    assert reading(count("pytest", pytest_run("1 passed", warning))) == ONE


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (NO_GOOGLE_TEST, "zero"),
        ("[  PASSED  ] 0 tests.\n[  SKIPPED ] 1 test", "zero"),
        ("====\nNo tests ran\n", "zero"),
        ("[doctest] test cases: 0 | 0 passed | 0 failed | 81 skipped", "zero"),
        (NO_GOOGLE_TEST + "[  PASSED  ] 3 tests.", ONE),
        ("[doctest] test cases: 10 | 10 passed", ONE),
    ],
)
def test_a_case_whose_own_output_says_that_nothing_ran(tmp_path, output, expected):
    junit = suite(case(inner=f"<system-out>{output}</system-out>"))
    for report in (junit, f"<Site>{ctest_case('passed', output)}</Site>"):
        assert reading(count(reports=report_files(tmp_path, report))) == expected
    verbose = "".join(f"1: {line}\n" for line in output.splitlines())
    out = f"Test project /gone\n{verbose}1/1 Test #1: a ...   Passed  0.1 sec\n"
    assert reading(count("ctest -V", f"{out}100% tests passed out of 1\n")) == expected


def test_ctest_shows_such_output_only_in_its_log(tmp_path):
    out = f"Test project {tmp_path}\n100% tests passed out of 2\n"
    assert reading(count("ctest", out)) == (2, 0, 0, 0)
    log = tmp_path / "Testing/Temporary/LastTest.log"
    log.parent.mkdir(parents=True)
    log.write_text("".join(f"Output:\n---\n{x}Test Passed.\n" for x in (NO_GOOGLE_TEST, "hi\n")))
    assert reading(count("ctest", out)) == (1, 0, 0, 1)
