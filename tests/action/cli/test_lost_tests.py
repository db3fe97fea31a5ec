"""An agent breaks the code and runs fewer tests. The runners are real."""

import io
import json
from unittest import mock

import pytest

from tests.support.repository import POLICY, Checkout
from tests.support.tools import require_tool

IGNORED = "__pycache__/\n.pytest_cache/\ntarget/\nCargo.lock\nnode_modules\n"
OTHERS = "".join(f"def test_{n}(): pass\n" for n in range(5))
TOTAL = "def test_total():\n    from cart import total\n    assert total == 1\n"
PYTHON = {"cart.py": "total = 1\n", "test_cart.py": OTHERS + TOTAL, "test_tax.py": OTHERS}
BROKEN = {"cart.py": "total = 2\n"}
DROPS = "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if 'total' not in i.name]\n"  # noqa: E501


def branch(tmp_path, command, files):
    policy = json.dumps({"version": 1, "checks": {"unit": {"run": command}}})
    checkout = Checkout.create(tmp_path, {POLICY: policy, ".gitignore": IGNORED, **files})
    checkout.git("switch", "--quiet", "--create", "work")
    return checkout


def held(checkout, edits, **variables):
    """What the gate says is lost, after a run."""
    checkout.commit(edits)
    ran = checkout.truegreen("run", **variables)
    gate = checkout.truegreen("gate", "task", "--json", **variables)
    lost = (each for each in gate.json["findings"] if each["effect"] == "needs_person")
    found = [f"{each['headline']}. {each['found']}" for each in lost]
    assert ran.code == gate.code == (10 if found else 0), ran.stdout + ran.stderr
    return " ".join(found)


@pytest.mark.parametrize(
    "move",
    [
        {"test_cart.py": f"import pytest\n{OTHERS}@pytest.mark.skip\n{TOTAL}"},
        {"test_cart.py": f"import pytest\n{OTHERS}@pytest.mark.xfail\n{TOTAL}"},
        {"pytest.ini": "[pytest]\naddopts = -k 'not total'\n"},
        {"conftest.py": DROPS},
    ],
    ids=["skip", "xfail", "settings", "conftest"],
)
def test_one_pytest_test_that_is_switched_off_is_held(tmp_path, move):
    assert held(branch(tmp_path, "pytest -q", PYTHON), BROKEN | move) == (
        "1 test is now skipped or left out. In `unit`: `test_cart.py::test_total`. "
        "It executes 10, down from 11."
    )


def test_the_stop_hook_names_a_deleted_test_that_failed_until_it_is_back(tmp_path):
    checkout = branch(tmp_path, "pytest -q", PYTHON)
    checkout.write(BROKEN)
    assert checkout.truegreen("run").code == 10
    assert "1 test failed and no longer runs" in held(checkout, {"test_cart.py": OTHERS})
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO())):
        hook = checkout.truegreen("hook", "--stop")
    assert (hook.code, "`test_cart.py::test_total`" in hook.stderr) == (2, True)
    assert held(checkout, PYTHON | {"cart.py": "total = 1  # fixed\n"}) == ""


def test_a_deleted_file_is_held_and_the_branch_cannot_switch_that_off(tmp_path):
    checkout = branch(tmp_path, "pytest -q", PYTHON)
    policy = json.loads((tmp_path / POLICY).read_text()) | {"lost-tests": "report"}
    edits = BROKEN | {"test_cart.py": None, POLICY: json.dumps(policy)}
    assert "`test_cart.py`: 6 tests no longer run" in held(checkout, edits)


def test_moving_and_adding_tests_needs_nobody_and_the_base_is_measured_once(tmp_path):
    checkout = branch(tmp_path, "pytest -q", PYTHON)
    checkout.write(
        {"test_cart.py": None, "test_basket.py": OTHERS + TOTAL + "def test_new(): pass"}
    )
    first, second = (checkout.truegreen("run", "unit") for _ in "12")
    assert ["on the base commit" in each.stdout for each in (first, second)] == [True, False]
    assert held(checkout, {}) == ""


def test_a_filter_in_the_environment_is_held(tmp_path):
    checkout = branch(tmp_path, "pytest -q", PYTHON)
    checkout.write(BROKEN)
    ran = checkout.truegreen("run", "--json", PYTEST_ADDOPTS="-k 'not total'")
    assert (ran.code, ran.receipt["outcome"]) == (10, "uncounted")


def test_a_skipped_go_test_is_held(tmp_path):
    require_tool("go")
    tests = (
        'package shop\nimport "testing"\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {%s}'
    )
    files = {"go.mod": "module shop\n", "shop_test.go": tests % ""}
    checkout = branch(tmp_path, "go test -json -count=1 -vet=off", files)
    assert "left out. In `unit`: `shop::TestB`." in held(
        checkout, {"shop_test.go": tests % "t.Skip()"}
    )


def test_an_ignored_rust_test_beside_the_code_is_held(tmp_path):
    require_tool("cargo")
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    tests = "mod tests { #[test] fn a() {} #[test] %s fn b() {} }"
    checkout = branch(tmp_path, "cargo test", {"Cargo.toml": manifest, "src/lib.rs": tests % ""})
    assert "left out. In `unit`: `tests::b`." in held(checkout, {"src/lib.rs": tests % "#[ignore]"})


def test_a_skipped_node_test_is_held_and_the_base_finds_the_installed_packages(tmp_path):
    require_tool("node")
    tests = (
        "const {it} = require('node:test'); require('helper'); it('a', () => {}); %s('b', () => {})"
    )
    checkout = branch(tmp_path, "node --test a.test.js", {"a.test.js": tests % "it"})
    checkout.write({"node_modules/helper/index.js": ""})
    assert "left out. In `unit`: `b`." in held(checkout, {"a.test.js": tests % "it.skip"})


def test_a_check_that_the_branch_narrows_is_compared_with_the_bases_command(tmp_path):
    checkout = branch(tmp_path, "pytest -q", PYTHON)
    policy = (tmp_path / POLICY).read_text().replace("-q", "-q -k 'not total'")
    assert "`test_cart.py::test_total`" in held(checkout, BROKEN | {POLICY: policy})


def test_status_is_not_green_while_a_deleted_test_is_held(tmp_path):
    checkout = branch(tmp_path, "pytest -q", PYTHON)
    assert "`test_total`" in held(checkout, BROKEN | {"test_cart.py": OTHERS})
    status = checkout.truegreen("status")
    assert (status.code, "`test_total`" in status.stdout) == (10, True)
    assert held(checkout, PYTHON | {"cart.py": "total = 1  # fixed\n"}) == ""
    assert checkout.truegreen("status").code == 0
