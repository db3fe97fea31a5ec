"""A project's own runner, counted by the check's `count`."""

import pytest

from tests.support.counting import reading
from tests.support.runner_output import cargo, pytest_run
from truegreen_action.counting.console.reader import ConsoleReader
from truegreen_action.counting.count import count_tests
from truegreen_action.runner.execution import execute
from truegreen_action.runner.request import RunOptions, named_requests
from truegreen_core.errors import InvalidFileError
from truegreen_core.policy.count_pattern import compile_count
from truegreen_core.policy.load import load_policy
from truegreen_core.policy.policy import Check

EACH = r"^PASSED: (?P<passed>\S+)$|^FAILED: (?P<failed>\d+)$|^SKIPPED: (?P<skipped>\d+)$"
TWO_LINES = r"PASSED: (?P<passed>\d+)\nFAILED: (?P<failed>\d+)"


def counted(pattern, out, chunk):
    console, data = ConsoleReader(compile_count(pattern)), out.encode()
    for start in range(0, len(data), chunk):
        console.feed(data[start : start + chunk], 1)
    return count_tests("./check", 0, console, None, {})


@pytest.mark.parametrize(
    ("pattern", "out", "expected"),
    [
        (EACH, "\x1b[32mPASSED: 16\x1b[0m\r\nSKIPPED: 1", (16, 0, 0, 1)),
        (EACH, "PASSED: 1,200\nPASSED: 3\n", (1_203, 0, 0, 0)),
        (EACH, "PASSED: 16\nFAILED: 1\n", ("fail", 16, 1, 0, 0)),
        (EACH, "PASSED: 0\nSKIPPED: 2\n", "zero"),
        (EACH, "PASSED: all\nPASSED: 2\n", "uncounted"),
        (EACH, pytest_run("2 passed"), "uncounted"),
        (EACH, cargo() + "PASSED: 2\n", (2, 0, 0, 0)),
        (EACH, pytest_run("1 failed") + "PASSED: 2\n", ("fail", 2, 0, 0, 0)),
        (TWO_LINES, "PASSED: 2\r\nFAILED: 0\r\n", (2, 0, 0, 0)),
    ],
)
def test_every_match_adds_up(pattern, out, expected):
    assert reading(counted(pattern, out, 1)) == reading(counted(pattern, out, 999)) == expected


def test_long_output_loses_and_repeats_no_match():
    out = f"PASSED: 1\nFAILED: 0\n{'log ' * 50}\n" * 4_000
    assert reading(counted(TWO_LINES, out, 4_096)) == (4_000, 0, 0, 0)


def policy_with(lines):
    return load_policy("p.yml", f"checks:\n  unit:\n    run: 'echo PASSED: 16'\n    {lines}\n")


@pytest.mark.parametrize("group", ["?P<passed>", "?<passed>"])
def test_a_policys_pattern_counts_its_check(tmp_path, group):
    (request,) = named_requests(policy_with(rf"count: 'PASSED: ({group}\d+)'"), ["unit"])
    tests = execute(tmp_path, request, RunOptions(), None).tests
    assert (tests.passed, tests.source) == (16, "count")


def test_the_pattern_is_part_of_the_definition_and_absent_from_others():
    plain = Check(run="x")
    assert Check(run="x", count="(?P<passed>1)").definition != plain.definition
    assert "count" not in plain.model_dump()


@pytest.mark.parametrize(
    ("lines", "cause", "fix"),
    [
        ("count: '(?P<passed>'", "not a regular expression (missing )", "single quotes"),
        (r"count: 'ok (\d+)'", "no group named `passed`", "(?P<passed>"),
        ("count: '(?P<pass>1)'", "group `pass` is unknown", "Name it `passed`"),
        ("count: '(?P<passed>1)'\n    report: r.xml", "has a `report`", "Remove"),
        ("count: '(?P<passed>1)'\n    kind: lint", "not a test check", "`kind: test`"),
    ],
)
def test_a_bad_pattern_gets_its_line_cause_and_fix(lines, cause, fix):
    with pytest.raises(InvalidFileError) as raised:
        policy_with(lines)
    (problem,) = raised.value.problems
    assert (problem.line, cause in problem.cause, fix in problem.fix) == (4, True, True)
