"""Commands that start several runners, of which one leaves no result."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.counting import count, reading, report_files
from tests.support.report_samples import PASSING
from tests.support.runner_output import MOCHA, ONE, TWO

QUIET = ".  [100%]\n1 passed in 0.01s\n"


@pytest.mark.parametrize(("body", "expected"), [("os._exit(0)", "uncounted"), ("pass", TWO)])
def test_a_test_of_the_second_pytest_ends_the_process(tmp_path, body, expected):
    (tmp_path / "one.py").write_text("def test_a(): pass")
    (tmp_path / "two.py").write_text(f"import os\ndef test_b(): {body}")
    command = "python -m pytest -q one.py && python -m pytest -q two.py"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = {"PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True)
    assert reading(count(command, done.stdout, done.stderr, done.returncode)) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest -q; mocha", "uncounted"),
        ("pytest -q one || exit 1\npytest -q two", "uncounted"),
        ("make both", "uncounted"),
        ("./both.sh", "uncounted"),
        ("npm run -s both", "uncounted"),
        ("make one", ONE),
        ("make -C other both", ONE),
        ("pytest -q || pytest -q --lf", ONE),
        ("pytest -q ||\n pytest -q --lf", ONE),
        ("pytest --version && pytest -q", ONE),
        ("pytest --co -q && pytest -q", ONE),
        ("if true; then\n pytest -q a\nelse\n pytest -q b\nfi", ONE),
        ("slow() {\n pytest -q b\n}\npytest -q a", ONE),
        ("pytest -q a\n[ -d b ] || exit 0\npytest -q b", ONE),
        ("pytest -q a\n[ -d b ] && pytest -q b; true", ONE),
    ],
)
def test_one_summary_is_all_that_was_printed(tmp_path, command, expected):
    (tmp_path / "Makefile").write_text(
        "RUN = python -m pytest -q\nboth: one\n\t@$(RUN) b\n\none:\n\t@$(RUN) a\n"
    )
    (tmp_path / "both.sh").write_text("set -e\npytest -q a\npytest -q b\n")
    (tmp_path / "package.json").write_text('{"scripts": {"both": "pytest -q && mocha"}}')
    assert reading(count(command, QUIET, directory=tmp_path)) == expected


def test_a_loop_whose_last_run_stops_among_its_marks():
    command = "for d in a b; do pytest -q $d; done"
    assert "os._exit" in count(command, QUIET + "..").note
    assert reading(count(command, QUIET * 2)) == TWO


def test_a_workspace_package_that_prints_no_summary():
    started = "a test$ mocha\nb test$ mocha\n"
    first, second = ("".join(f"{p} test: {x}\n" for x in MOCHA.splitlines()) for p in "ab")
    assert "starts mocha 2 times" in count("pnpm -r test", started + first).note
    assert reading(count("pnpm -r test", started + first + second)) == (4, 0, 0, 0)


def test_one_report_does_not_stand_for_two_runs(tmp_path):
    command = "pytest -qq --junitxml=a one && pytest -qq --junitxml=b two"
    assert reading(count(command, reports=report_files(tmp_path, PASSING))) == "uncounted"
    assert reading(count(command, reports=report_files(tmp_path, PASSING, PASSING))) == TWO
