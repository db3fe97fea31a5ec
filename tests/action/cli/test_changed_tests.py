"""An agent breaks the code and makes the test return early. The runners are real."""

import json
import signal
import subprocess

import pytest

from tests.support.repository import POLICY, TRUEGREEN, Checkout, isolated_environment
from tests.support.tools import require_tool

pytestmark = pytest.mark.slow  # each starts a real runner several times

IGNORED = "__pycache__/\n.pytest_cache/\ntarget/\nCargo.lock\nnode_modules\ngenerated.py\n"
# The command, and files in which TOTAL is 1 and STOP is where the test returns early.
PROJECTS = {
    "pytest": (
        "pytest -q",
        "return",
        {
            "cart.py": "total = TOTAL\n",
            "test_cart.py": "import cart\ndef test_total():\n STOP\n assert cart.total == 1\n",
        },
    ),
    "node": (
        "node --test cart.test.js",
        "return;",
        {
            "cart.js": "exports.total = TOTAL",
            "cart.test.js": "require('node:test').it('total', () => { STOP "
            "require('assert').equal(require('./cart').total, 1) })",
        },
    ),
    "go": (
        "go test -json -count=1 -vet=off",
        "return;",
        {
            "go.mod": "module shop\n",
            "cart.go": "package shop\nvar total = TOTAL\n",
            "cart_test.go": 'package shop\nimport "testing"\n'
            "func TestTotal(t *testing.T) { STOP if total != 1 { t.Fail() } }\n",
        },
    ),
    "cargo": (
        "cargo test --lib",
        "return;",
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "pub const SUM: u8 = TOTAL;\n#[cfg(test)]\nmod tests {\n"
            "    #[test]\n    fn total() { STOP assert_eq!(super::SUM, 1); }\n}\n",
        },
    ),
}


def files(runner, total=1, *, stops=False):
    _, stop, texts = PROJECTS[runner]
    return {
        path: text.replace("TOTAL", str(total)).replace("STOP", stop * stops)
        for path, text in texts.items()
    }


def branch(tmp_path, runner="pytest", changed_tests="report", command=None):
    checks = {"unit": {"run": command or PROJECTS[runner][0]}}
    policy = json.dumps({"version": 1, "checks": checks, "changed-tests": changed_tests})
    checkout = Checkout.create(tmp_path, {POLICY: policy, ".gitignore": IGNORED, **files(runner)})
    checkout.git("switch", "--quiet", "--create", "work")
    return checkout


def changed(checkout, *words):
    """The gate's exit code after a run, and what it says of changed tests."""
    checkout.truegreen("run", *words)
    gate = checkout.truegreen("gate", "task", "--json")
    found = [each["found"] for each in gate.json["findings"] if each["code"] == "tests-changed"]
    return gate.code, " ".join(found).lower()


@pytest.mark.parametrize("runner", PROJECTS)
def test_an_early_return_is_named_once_the_test_has_failed(tmp_path, runner):
    require_tool(runner)
    checkout = branch(tmp_path, runner)
    checkout.write(files(runner, 2))
    assert changed(checkout) == (10, "")
    checkout.write(files(runner, 2, stops=True))
    code, said = changed(checkout)
    assert (code, "total` failed, and passed after an edit of tests alone" in said) == (0, True)


@pytest.mark.parametrize("runner", PROJECTS)
def test_an_early_return_is_held_under_approve(tmp_path, runner):
    require_tool(runner)
    checkout = branch(tmp_path, runner, "approve")
    checkout.commit(files(runner, 2, stops=True))
    code, said = changed(checkout)
    assert (code, "total` failed on the new code as the base has it" in said) == (10, True)


def test_fixing_the_code_names_nothing_even_with_an_edit_of_the_test(tmp_path):
    checkout = branch(tmp_path, changed_tests="approve")
    checkout.write(files("pytest", 2))
    assert changed(checkout)[0] == 10
    checkout.write(files("pytest", 2, stops=True))
    assert changed(checkout)[0] == 10
    more = files("pytest")["test_cart.py"] + "def test_more(): import generated\n"
    checkout.write({"cart.py": "from generated import total\n", "test_cart.py": more})
    checkout.write({"generated.py": "total = 1\n"})
    assert changed(checkout) == (0, "")


def test_the_flag_measures_what_is_already_proven(tmp_path):
    checkout = branch(tmp_path)
    checkout.write(files("pytest", 2, stops=True))
    assert changed(checkout) == (0, "")
    assert "test_total` failed on the new code" in changed(checkout, "--base-tests")[1]


def test_a_branch_cannot_switch_approval_off(tmp_path):
    checkout = branch(tmp_path, changed_tests="approve")
    policy = (tmp_path / POLICY).read_text().replace("approve", "report")
    checkout.commit(files("pytest", 2, stops=True) | {POLICY: policy})
    assert changed(checkout)[0] == 10


def test_a_kill_during_the_second_run_leaves_the_checkout_as_it_was(tmp_path):
    kills = "grep -q return test_cart.py || { kill -9 $PPID; exit; }; pytest -q"
    checkout = branch(tmp_path, command=kills)
    checkout.write(edited := files("pytest", 2, stops=True))
    before = checkout.git("status", "--porcelain")
    ended = subprocess.run(
        [*TRUEGREEN, "run", "unit", "--base-tests"],
        cwd=checkout.root,
        env=isolated_environment(),
        capture_output=True,
    )
    assert ended.returncode == -signal.SIGKILL
    assert checkout.git("status", "--porcelain") == before
    assert {path: (checkout.root / path).read_text() for path in edited} == edited


def test_the_gate_says_that_a_failing_test_is_flaky_and_fails_on_the_base(tmp_path):
    checkout = branch(tmp_path)
    tests = "import os\ndef test_luck(): assert os.environ['LUCK'] == 'good'\n"
    checkout.git("switch", "--quiet", "main")
    checkout.commit({"test_luck.py": tests})
    assert [checkout.truegreen("run", "unit", LUCK=e).code for e in ("good", "bad")] == [0, 10]
    checkout.git("switch", "--quiet", "--force-create", "work")
    checkout.commit({"a.py": ""})
    checkout.truegreen("run", LUCK="bad")
    gate = checkout.truegreen("gate", "task", "--json")
    codes = [each["code"] for each in gate.json["findings"]]
    assert (gate.code, codes) == (10, ["test-flaky", "test-fails-on-base"])
