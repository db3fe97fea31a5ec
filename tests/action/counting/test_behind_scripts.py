"""Runs and choices of tests that only a script, a make rule or an outside setting shows."""

import os
import subprocess

import pytest

from tests.support.counting import count, reading
from tests.support.repository import Checkout
from tests.support.runner_output import GO_OK, ONE, TWO, go_test, pytest_run
from tests.support.tools import require_tool

PASSED = pytest_run("1 passed")
RULE = "test:\n\tpytest -q\n"


@pytest.mark.parametrize(
    ("command", "name", "text", "expected"),
    [
        ("make test", "Makefile", "test:\n\tpytest $(ARGS)\n", "uncounted"),
        ("make test", "Makefile", "ARGS ?= -q\ntest:\n\tpytest $(ARGS)\n", "uncounted"),
        ("make test", "Makefile", "test:\n\tpytest $$ARGS\n", "uncounted"),
        ("make test", "Makefile", "ARGS = -q\ntest:\n\tpytest $(ARGS)\n", ONE),
        ("make test ARGS=-q", "Makefile", "test:\n\tpytest $(ARGS)\n", ONE),
        ("sh test.sh", "test.sh", "pytest $ARGS\n", "uncounted"),
        ("sh test.sh", "test.sh", "ARGS=tests\npytest $ARGS\n", ONE),
    ],
)
def test_a_variable_chooses_tests_inside_a_script(tmp_path, command, name, text, expected):
    (tmp_path / name).write_text(text)
    chosen = {"env": {"ARGS": "-k good"}, "directory": tmp_path}
    assert reading(count(command, PASSED, declared=(), **chosen)) == expected
    assert reading(count(command, PASSED, declared=("ARGS",), **chosen)) == ONE
    assert reading(count(command, PASSED, declared=(), directory=tmp_path)) == ONE


@pytest.mark.parametrize(
    ("command", "with_one_summary"),
    [
        ("for d in one two; do pytest -q $d; done", "uncounted"),
        ("for d in one two; do make -C $d test; done", "uncounted"),
        ("(cd one && make test) && (cd two && make test)", "uncounted"),
        ("cd one && make test && cd ../two && make test", "uncounted"),
        ("for d in one two; do pytest -q $d && break; done", ONE),
        ("for d in one two; do test -d $d && pytest -q $d; done", ONE),
        ("(cd one && make test) && (cd two && make build) && make test", ONE),
    ],
)
def test_runs_in_a_loop_or_another_folder_owe_their_summaries(tmp_path, command, with_one_summary):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "Makefile").write_text(RULE)
    assert reading(count(command, PASSED, directory=tmp_path)) == with_one_summary
    assert reading(count(command, PASSED * 2, directory=tmp_path)) == TWO


@pytest.mark.parametrize(
    ("ignored", "setting", "expected"),
    [
        ("*.ini", "addopts=-k a", "uncounted"),
        ("", "addopts=-k a", ONE),
        ("*.ini", "log_cli=1", ONE),
    ],
)
def test_an_ignored_settings_file_chooses_tests(tmp_path, ignored, setting, expected):
    Checkout.create(tmp_path, {".gitignore": ignored, "pytest.ini": f"[pytest]\n{setting}\n"})
    assert reading(count("pytest", PASSED, directory=tmp_path, declared=())) == expected


@pytest.mark.parametrize(("flags", "expected"), [("-run=Good", "uncounted"), ("-mod=mod", ONE)])
def test_flags_that_go_has_saved_choose_tests(tmp_path, flags, expected):
    require_tool("go")
    env = {"PATH": os.environ["PATH"], "GOENV": str(tmp_path / "env"), "HOME": str(tmp_path)}
    subprocess.run(["go", "env", "-w", f"GOFLAGS={flags}"], env=env, check=True)
    out = go_test("TestGood") + GO_OK
    assert reading(count("go test -v", out, env=env, directory=tmp_path, declared=())) == expected


@pytest.mark.parametrize(("flag", "expected"), [("--dry-run", "zero"), ("--bail", ONE)])
def test_a_rule_in_an_included_makefile_is_read(tmp_path, flag, expected):
    (tmp_path / "Makefile").write_text("include tests.mk\n")
    (tmp_path / "tests.mk").write_text(f"test:\n\t@mocha {flag}\n")
    assert reading(count("make test", "  1 passing\n", directory=tmp_path)) == expected
