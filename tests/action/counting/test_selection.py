"""Tests that something outside the check's definition left out."""

import pytest

from tests.support.counting import count, reading
from tests.support.repository import Checkout
from tests.support.runner_output import GO_OK, MOCHA, ONE, TWO, ctest, go_test, pytest_run
from truegreen_action.runner.execution import execute
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_core.policy.policy import Check

PYTEST, GO = pytest_run("1 passed"), go_test("TestA") + GO_OK


@pytest.mark.parametrize(
    ("command", "out", "name", "choosing", "harmless"),
    [
        ("pytest", PYTEST, "PYTEST_ADDOPTS", "-k good", "--color=yes -n auto -ra"),
        ("pytest", PYTEST, "PYTEST_ADDOPTS", "-q -kgood", "-q --tb short"),
        ("make test", PYTEST, "PYTEST_ADDOPTS", "tests/good", ""),
        ("pytest $ARGS", PYTEST, "ARGS", "--lf", "-v"),
        ('pytest -q "${TESTS:-tests}"', PYTEST, "TESTS", "tests/good", ""),
        ('pytest -k "$K"', PYTEST, "K", "good", ""),
        ("go test -v", GO, "GOFLAGS", "-mod=mod -run=Good", "-mod=mod -count=1"),
        ("mocha", "  1 passing\n", "MOCHA_OPTIONS", "-g good", "--color -t 500"),
        ("ctest", ctest("100% tests passed out of 1"), "GTEST_FILTER", "Good.*", "*"),
        ("tox", PYTEST, "TOXENV", "py311", ""),
    ],
)
def test_a_variable_chooses_the_tests(command, out, name, choosing, harmless):
    chosen = count(command, out, env={name: choosing}, declared=())
    assert reading(chosen) == "uncounted"
    assert chosen.note.startswith(f"The variable {name} ")
    assert reading(count(command, out, env={name: harmless}, declared=())) == ONE
    assert reading(count(command, out, env={name: choosing}, declared=(name,))) == ONE


@pytest.mark.parametrize(
    ("command", "out", "expected"),
    [
        ("go test -v", GO, ONE),
        ("PYTEST_ADDOPTS='-m unit' pytest -n $JOBS", PYTEST, ONE),
        ("unset PYTEST_ADDOPTS; pytest", PYTEST, ONE),
        ('PYTEST_ADDOPTS="-q $PYTEST_ADDOPTS" pytest', PYTEST, "uncounted"),
        ("pytest", pytest_run("1 failed"), ("fail", 0, 1, 0, 0)),
    ],
)
def test_only_a_value_that_reaches_the_runner_matters(command, out, expected):
    env = {"PYTEST_ADDOPTS": "-k good", "JOBS": "4"}
    assert reading(count(command, out, env=env, declared=())) == expected


@pytest.mark.parametrize(
    ("name", "env", "counted"),
    [("unit", (), False), ("unit", ("PYTEST_ADDOPTS",), True), (None, (), True)],
)
def test_only_a_named_check_has_a_definition_to_keep(tmp_path, name, env, counted):
    request = RunRequest(name=name, check=Check(run=f"printf '{PYTEST}'", env=env), timeout=None)
    terms = RunOptions(variables={"PATH": "/usr/bin:/bin", "PYTEST_ADDOPTS": "-k good"})
    assert bool(execute(tmp_path, request, terms, None).tests) == counted


@pytest.mark.parametrize(("hidden", "counted"), [("true", True), ("pytest -qq", False)])
def test_a_variable_chooses_nothing_if_no_file_names_its_runner(tmp_path, hidden, counted):
    Checkout.create(tmp_path, {"run-tests": f"{hidden} || true\necho PASSED: 2\n"})
    check = Check(run="sh run-tests", count=r"PASSED: (?P<passed>\d+)")
    terms = RunOptions(variables={"PATH": "/usr/bin:/bin", "PYTEST_ADDOPTS": "-p plugin"})
    ran = execute(tmp_path, RunRequest(name="unit", check=check, timeout=None), terms, None)
    assert bool(ran.tests) == counted


@pytest.mark.parametrize(
    ("command", "path", "line", "expected"),
    [
        ("npm test", "test/a.js", "  it.only('a', f)", "uncounted"),
        ("mocha", "src/a.spec.ts", "describe.only('a', f)", "uncounted"),
        ("mocha --forbid-only", "test/a.js", "it.only('a', f)", TWO),
        ("mocha", "test/a.js", "// it.only('a', f)", TWO),
        ("mocha", "test/fixtures/a.js", "it.only('a', f)", TWO),
    ],
)
def test_a_stray_only(tmp_path, command, path, line, expected):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f"{line}\n")
    result = count(command, MOCHA, directory=tmp_path)
    assert reading(result) == expected
    assert (path in result.note) == (expected == "uncounted")


@pytest.mark.parametrize(("goal", "expected"), [("", "zero"), ("list", "zero"), ("unit", TWO)])
def test_mochas_dry_run_in_a_silent_make_rule(tmp_path, goal, expected):
    (tmp_path / "Makefile").write_text(
        "FLAGS := --dry-run\nall: list\nlist:\n\t@npx mocha \\\n\t$(FLAGS)\nunit:\n\t@npx mocha\n"
    )
    assert reading(count(f"make {goal}", MOCHA, directory=tmp_path)) == expected
