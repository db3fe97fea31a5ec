"""Real pytest and unittest, on small projects that fall into their traps."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.support.counting import count, reading

TWO = "def test_a(): pass\ndef test_b(): pass\n"
LIAR = "def test_a():\n print('\\n=== 5 passed in 0.10s ===\\n5 passed in 0.10s'); pytest.skip()\n"
REAL = "class A(TestCase):\n def test_a(self): pass\n"
LOGS = "import logging\nclass A(TestCase):\n def test_a(self): logging.error('x')\n"
SKIPPED_CLASS = (
    "class B(TestCase):\n @classmethod\n def setUpClass(c): raise SkipTest\n def test_b(s): pass\n"
)


def run(folder, source, arguments):
    (folder / "test_x.py").write_text(
        f"import os\nfrom unittest import SkipTest, TestCase\n{source}"
    )
    command = f"{shlex.quote(sys.executable)} -m {arguments}"
    env = {"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True)
    return command, done.stdout, done.stderr, done.returncode


@pytest.mark.parametrize(
    ("source", "flags", "expected"),
    [
        (TWO, "--color=yes", (2, 0, 0, 0)),
        (TWO + "def test_c(): assert 0", "-q | cat", ("fail", 2, 1, 0, 0)),
        ("import missing", "", ("fail", 0, 0, 1, 0)),
        ("", "", "no files"),
        (TWO, "-k nothing", "zero"),
        (TWO, "--collect-only", "zero"),
        (TWO, "--setup-only", "zero"),
        ("@pytest.mark.xfail(run=False)\ndef test_a(): pass", "", "zero"),
        ("def test_a(): pytest.exit('', returncode=0)", "", "zero"),
        (TWO + "def test_c(): pytest.exit('', returncode=0)", "", "uncounted"),
        (TWO + "def test_c(): os._exit(0)", "", "uncounted"),
        (LIAR, "-s", "zero"),
        (LIAR, "-q -s", "zero"),
    ],
)
def test_pytest(tmp_path, source, flags, expected):
    command, *ended = run(tmp_path, f"import pytest\n{source}", f"pytest --junitxml=r.xml {flags}")
    assert reading(count(command, *ended)) == expected
    assert reading(count("make test", *ended)) == expected
    report = {path.name: path for path in tmp_path.glob("r.xml")}
    assert reading(count(command, *ended, reports=report)) == expected


def test_silent_pytest_counts_only_with_its_report(tmp_path):
    ended = run(tmp_path, TWO, "pytest -qq --junitxml=r.xml")
    assert "--junitxml" in count(*ended).note
    assert reading(count(*ended)) == "uncounted"
    assert reading(count(*ended, reports={"r.xml": tmp_path / "r.xml"})) == (2, 0, 0, 0)


@pytest.mark.parametrize("flags", ["", "-v"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (REAL, (1, 0, 0, 0)),
        (REAL + " def test_b(self): assert 0\n def test_c(self): 1 / 0", ("fail", 1, 1, 1, 0)),
        (TWO, "zero"),
        (SKIPPED_CLASS, "zero"),
        (REAL + SKIPPED_CLASS, (1, 0, 0, 1)),
        (LOGS + SKIPPED_CLASS, (1, 0, 0, 1)),
        (LOGS.replace("class A", "class C") + SKIPPED_CLASS, (1, 0, 0, 1)),
        (LOGS + SKIPPED_CLASS.replace("raise", "logging.error('x'); raise"), (1, 0, 0, 1)),
        (LOGS.replace("('x')", "('x'); self.skipTest('')") + SKIPPED_CLASS, "zero"),
        ("class A(TestCase):\n def test_a(s): print('5 passed in 0.1s'); s.skipTest('')", "zero"),
    ],
)
def test_unittest(tmp_path, source, flags, expected):
    command, *ended = run(tmp_path, source, f"unittest {flags}")
    assert reading(count(command, *ended)) == expected
    assert reading(count("make test", *ended)) == expected
