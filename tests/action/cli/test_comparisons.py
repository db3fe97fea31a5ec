"""`run --baseline` and `union`, which run other commits in a worktree of their own."""

import pytest

from tests.support.repository import POLICY, Checkout

LINT = "checks:\n  lint: {run: 'test $(cat a b | wc -l) -lt 2', kind: lint}\n"


def unit_tests(**results):
    body = "".join(f"    def test_{name}(self): assert {ok}\n" for name, ok in results.items())
    return {"test_a.py": f"import unittest\nclass T(unittest.TestCase):\n{body}"}


@pytest.fixture
def checkout(tmp_path):
    checkout = Checkout.create(tmp_path / "project", {POLICY: LINT, "a": "", "b": ""})
    yield checkout
    assert len(checkout.git("worktree", "list").splitlines()) == 1


def diverge(checkout, on_main, on_topic):
    checkout.git("branch", "topic")
    trunk = checkout.commit(on_main)
    checkout.git("switch", "topic")
    return trunk, checkout.commit(on_topic)


def test_each_failing_test_is_labelled_and_the_run_stays_red(checkout):
    base = checkout.commit(unit_tests(old=False, new=True))
    checkout.git("switch", "-c", "topic")
    checkout.commit(unit_tests(old=False, new=False))
    command = ("--json", "--", "python", "-B", "-m", "unittest")

    unmeasured = checkout.truegreen("run", *command).receipt["baseline"]
    answer = checkout.truegreen("run", "--baseline", *command)

    assert {unmeasured["label"], *unmeasured["tests"].values()} == {"unverified_as_pre_existing"}
    baseline = answer.receipt["baseline"]
    assert (answer.code, baseline["label"], baseline["commit"]) == (10, "new", base)
    labels = {"test_old" in name: label for name, label in baseline["tests"].items()}
    assert labels == {True: "pre_existing", False: "new"}


def test_a_pre_existing_failure_is_still_red(checkout):
    checkout.commit({"a": "1\n2\n"})
    answer = checkout.truegreen("run", "--baseline")
    assert answer.code == 10
    assert "baseline     pre_existing" in answer.stdout
    assert checkout.truegreen("log").stdout.count("verification_executed") == 1


def test_what_cannot_run_on_the_base_stays_unverified(checkout):
    checkout.write({POLICY: "checks: {b: {run: 'false', kind: build, requires: {files: [new]}}}"})
    checkout.write({"new": ""})
    baseline = checkout.truegreen("run", "--baseline", "--json").receipt["baseline"]
    assert baseline["label"] == "unverified_as_pre_existing"
    assert "requires the file `new`" in baseline["note"]


@pytest.mark.parametrize(
    ("on_topic", "verdict", "code"),
    [({"c": ""}, "green", 0), ({"b": "1\n"}, "not_green", 10), ({"a": "2\n"}, "conflict", 10)],
)
def test_union_records_a_verdict_for_the_exact_pair(checkout, on_topic, verdict, code):
    trunk, head = diverge(checkout, {"a": "1\n"}, on_topic)
    assert checkout.truegreen("run").code == 0

    answer = checkout.truegreen("union", "--json")

    event = checkout.truegreen("log", "--json").json["entries"][-1]["event"]
    assert event == {"type": "union_verified", **answer.json}
    assert (answer.code, event["verdict"]) == (code, verdict)
    assert (event["trunk_sha"], event["head_sha"]) == (trunk, head)
    assert event["conflicts"]["paths"] == (["a"] if verdict == "conflict" else [])
    assert checkout.truegreen("status").code == 0


def test_union_brings_submodules_along(checkout, tmp_path):
    Checkout.create(tmp_path / "library", {"l": "l"})
    checkout.git("submodule", "add", tmp_path / "library", "lib")
    checkout.commit()
    diverge(checkout, {"m": ""}, {"t": ""})
    assert checkout.truegreen("union", "--kind", "build", "--", "cat", "lib/l", "m", "t").code == 0


def test_union_needs_a_trunk(checkout):
    checkout.git("branch", "--move", "develop")
    assert "--base" in checkout.truegreen("union").stderr
    assert checkout.truegreen("union", "--base", "develop").code == 0
