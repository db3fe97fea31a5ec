"""Which tests a receipt lists, and what it says of those that failed."""

import json
import os
import subprocess

import pytest

from tests.support.counting import count, report_files
from tests.support.repository import POLICY, Checkout
from tests.support.tools import require_tool
from truegreen_action.counting import roll
from truegreen_action.counting.extra_report import extra_report
from truegreen_action.git.repository import Repository
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.ledger.names import kept_names
from truegreen_action.runner.masking import Masker
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.receipts.test_names import Listing

PYTEST = """\
import pytest
def test_adds(record_property): record_property("ticket", 1)
class TestTotal:
    @pytest.mark.parametrize("n", [1, 2])
    def test_rounds(self, n): assert n == 1, "the total is off"
@pytest.mark.xfail
def test_known(): assert False
"""
GO = """\
package shop
import "testing"
func TestAdds(t *testing.T) { t.Run("one", func(t *testing.T) {}) }
func TestRounds(t *testing.T) { t.Errorf("the total is off") }
func TestLater(t *testing.T) { t.Skip() }
"""
RUST = """\
#[cfg(test)]
mod tests {
    #[test] fn adds() {}
    #[test] fn rounds() { panic!("off") }
    #[test] #[ignore = "later"] fn later() {}
}
"""
JAVASCRIPT = """\
let tries = 0;
describe("total", () => {
  it("adds", () => expect([process.env.NODE_OPTIONS, process.env.TRUEGREEN_NAMES]).toEqual(
    ["--no-warnings", undefined]
  ));
  it("rounds", () => expect(1).toBe(2));
  it.skip("later", () => {});
  it("wobbles", () => expect(tries++).toBe(1));
});
"""


def ran(tmp_path, command, files, **variables):
    policy = json.dumps({"version": 1, "checks": {"unit": {"run": command}}})
    ignored = "__pycache__\n.pytest_cache\ntarget\nCargo.lock\n*.xml\n"
    checkout = Checkout.create(tmp_path, {POLICY: policy, ".gitignore": ignored, **files})
    receipt = RunReceipt(**checkout.truegreen("run", "unit", "--json", **variables).receipt)
    return receipt.tests, kept_names(Ledger.of(Repository.open(tmp_path)), receipt)


def lines(listing):
    return {file: block.split("\n") for file, block in listing.blocks.items()}


def test_quiet_pytest_is_listed_by_name_and_the_ledger_holds_only_a_digest(tmp_path):
    tests, listing = ran(tmp_path, "pytest -q -W error", {"tests/test_cart.py": PYTEST})
    assert lines(listing) == {
        "tests/test_cart.py": [
            "fTestTotal::test_rounds[2]",
            "pTestTotal::test_rounds[1]",
            "ptest_adds",
            "stest_known",
        ]
    }
    assert tests.messages == {
        "tests/test_cart.py::TestTotal::test_rounds[2]": "AssertionError: the total is off"
    }
    assert '"packed"' not in (tmp_path / ".git/truegreen/ledger.jsonl").read_text()


@pytest.mark.parametrize(
    ("command", "setting", "is_written"),
    [
        ("pytest -q", "addopts=--junitxml=own.xml", True),
        ("pytest -q --junit-xml own.xml", "", True),
        ("pytest -q", "junit_family=xunit2", False),
    ],
)
def test_the_projects_own_report_is_still_written_and_gives_the_names(
    tmp_path, command, setting, is_written
):
    files = {"test_a.py": "def test_a(): pass", "pytest.ini": f"[pytest]\n{setting}"}
    _, listing = ran(tmp_path, command, files)
    assert lines(listing) == {"test_a.py": ["ptest_a"]}
    assert (tmp_path / "own.xml").exists() == is_written


def test_pytest_is_not_asked_for_a_report_that_it_cannot_write(tmp_path):
    tests, listing = ran(tmp_path, "pytest -q -p no:junitxml", {"test_a.py": "def test_a(): pass"})
    assert (tests.passed, listing) == (1, None)


def test_an_earlier_runs_report_gives_no_names(tmp_path):
    old = '<testsuite name="pytest"><testcase classname="test_a" name="test_old"/></testsuite>'
    files = {"test_a.py": "def test_a(): pass", "tox.ini": "[testenv]\nx=--junitxml=own.xml"}
    assert ran(tmp_path, "pytest -q", files | {"own.xml": old})[1] is None


def test_the_names_of_one_start_of_pytest_do_not_stand_for_two(tmp_path):
    tests, listing = ran(tmp_path, "pytest -q; pytest -q", {"test_a.py": "def test_a(): pass"})
    assert (tests.passed, listing) == (2, None)


@pytest.mark.parametrize("flag", ["-json", "-v"])
def test_go_tests_are_listed_by_package(tmp_path, flag):
    require_tool("go")
    files = {"go.mod": "module shop\n", "shop_test.go": GO}
    tests, listing = ran(tmp_path, f"go test {flag} -count=1 -vet=off", files)
    assert lines(listing) == {"shop": ["fTestRounds", "pTestAdds/one", "sTestLater"]}
    if flag == "-json":
        assert tests.messages == {"TestRounds": "shop_test.go:4: the total is off"}


def test_cargo_tests_are_listed_by_module(tmp_path):
    require_tool("cargo")
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    tests, listing = ran(tmp_path, "cargo test", {"Cargo.toml": manifest, "src/lib.rs": RUST})
    assert lines(listing) == {"tests": ["frounds", "padds", "slater"]}
    assert tests.messages["tests::rounds"].startswith("panicked at src/lib.rs:4:")


@pytest.mark.parametrize(
    ("script", "more", "joint"),
    [
        ("vitest run --globals --retry 1 --no-cache", "it.fails('is off', () => x.y);", " > "),
        ("jest", "jest.retryTimes(1); it.todo('is off');", " › "),
    ],
)
def test_jest_and_vitest_are_listed_by_name_and_tests_see_nothing_of_it(
    tmp_path, script, more, joint
):
    require_tool(script.split()[0])
    files = {
        "web/package.json": json.dumps({"scripts": {"test": script}}),
        "web/cart.test.js": more + JAVASCRIPT,
    }
    tests, listing = ran(tmp_path, "cd web && npm test", files, NODE_OPTIONS="--no-warnings")
    expected = ["ftotal/rounds", "ptotal/adds", "ptotal/wobbles", "sis off", "stotal/later"]
    assert lines(listing) == {"web/cart.test.js": [e.replace("/", joint) for e in expected]}
    assert (tests.passed, tests.failed, tests.skipped) == (2, 1, 2)
    assert tests.flaky == (f"total{joint}wobbles",)


@pytest.mark.parametrize(
    ("command", "files", "is_extended"),
    [
        ('NODE_OPTIONS="${NODE_OPTIONS:-} --no-warnings" jest', {}, True),
        ("docker compose up -d && jest", {"compose.yml": "  NODE_OPTIONS: --no-warnings"}, True),
        ('NODE_OPTIONS="${NODE_OPTIONS:---experimental-vm-modules}" jest', {}, False),
        ('[ -z "$NODE_OPTIONS" ] && export NODE_OPTIONS=--expose-gc; jest', {}, False),
        ("make", {"Makefile": "export NODE_OPTIONS ?= --expose-gc\ntest:\n\tjest"}, False),
        ("make", {"Makefile": "export PYTEST_ADDOPTS ?= -m unit\ntest:\n\tpytest"}, False),
        ("docker run -d -e NODE_OPTIONS shop && jest", {}, False),
        ("docker compose up -d && jest", {"compose.yml": "  - NODE_OPTIONS\n"}, False),
        ("docker compose up -d && jest", {"compose.yml": "  NODE_OPTIONS: $NODE_OPTIONS"}, False),
        ("node --permission build.js && vitest run", {}, False),
    ],
)
def test_a_variable_stays_as_it_is_where_more_would_change_the_run(
    tmp_path, command, files, is_extended
):
    Checkout(tmp_path).write(files)
    with extra_report(command, tmp_path, tmp_path, {}) as extra:
        assert bool(extra.variables) == is_extended


@pytest.mark.parametrize(("folder", "flags"), [("plain", "$NODE_OPTIONS"), ("é and space", "")])
def test_node_finds_the_hook_however_it_is_told(tmp_path, monkeypatch, folder, flags):
    Checkout(tmp_path).write({f"{folder}/hook.cjs": "globalThis.hooked = 'yes'"})
    hook = tmp_path / folder / "hook.cjs"
    monkeypatch.setattr("truegreen_action.counting.extra_report._NODE_HOOK", hook)
    command = f"{require_tool('node')} {flags} -p hooked"
    with extra_report("jest", tmp_path, tmp_path, {}) as extra:
        said = subprocess.run(command, shell=True, env=extra.variables, capture_output=True)
    assert said.stdout == b"yes\n", said.stderr


def test_vitest_is_listed_by_file():
    out = (
        " RUN  v3.2.4 /shop\n\n ✓ a.test.js (3 tests | 1 skipped) 2ms\n"
        " ✓ b.test.js (1 test) 1ms\n\n"
        " Test Files  2 passed (2)\n      Tests  3 passed | 1 skipped (4)\n"
    )
    names = count("vitest run", out).tests.names
    assert (names.by, lines(names.unpacked())) == (
        "file",
        {"a.test.js": ["p2", "s1"], "b.test.js": ["p1"]},
    )


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (
            '<testsuite><testcase classname="Cart" name="a&#10;#b"/></testsuite>',
            {"Cart": ["pa #b"]},
        ),
        (
            '<assembly><test name="Shop.Cart.Adds(n: 1.5)" result="Pass"/></assembly>',
            {"Shop.Cart": ["pAdds(n: 1.5)"]},
        ),
        ("1..2\nok 1 - adds\nok 2 - rounds # SKIP later\n", {"": ["padds", "srounds"]}),
        (
            '{"results": {"tests": [{"name": "adds", "status": "passed", "filePath": "a.js"}]}}',
            {"a.js": ["padds"]},
        ),
    ],
)
def test_a_report_is_listed_by_name(tmp_path, report, expected):
    assert lines(count(reports=report_files(tmp_path, report)).tests.names.unpacked()) == expected


def test_past_the_limit_tests_are_listed_by_file(monkeypatch):
    monkeypatch.setattr(roll, "MAX_NAMED_TESTS", 2)
    names = count("bats", "1..3\nok 1 a\nok 2 b\nok 3 c\n").tests.names
    assert (names.by, lines(names.unpacked())) == ("file", {"": ["p3"]})


def test_names_that_are_too_large_for_a_receipt_are_listed_by_file():
    names = Listing.of({"a.py": [f"p{os.urandom(400).hex()}" for _ in range(5_000)]}).packed()
    assert (names.by, lines(names.unpacked())) == ("file", {"a.py": ["p5000"]})


def test_a_secret_in_a_name_is_masked_and_hides_no_other_name():
    listed = {"a.py": ["pa[-----BEGIN PRIVATE KEY]", "plogin[hunter2hunter2]", "pother"]}
    names = Listing.of(listed).packed().masked(Masker({"TOKEN": "hunter2hunter2"}).mask)
    assert lines(names.unpacked()) == {"a.py": ["pa[***", "plogin[***]", "pother"]}


def test_names_that_do_not_match_their_digest_are_not_read():
    names = Listing.of({"a.py": ["pa"]}).packed()
    assert names.unpacked()
    assert names.model_copy(update={"digest": "0" * 64}).unpacked() is None
    assert names.model_copy(update={"packed": "AAAA"}).unpacked() is None
