"""The base's tests come from a merged pull request, and a loss waits for a person."""

import pytest

from tests.support.receipts import listed
from tests.support.submissions import FILES, POLICY, receipt_of, started_job, submission, upload
from truegreen_core.policy.policy import DEFAULT_PATH

CART = "tests/test_cart.py"
TWENTY = [f"ptest_{n}" for n in range(20)]


def run(pull, tests, check="unit"):
    job = started_job(pull)
    outcome = "fail" if any(each[0] == "f" for each in tests) else "pass"
    receipt = receipt_of(job, outcome, check=check, tests=listed({CART: tests}))
    upload(job, submission(job, receipt))
    job.run.finish()


def proposed(gate, repository, tests, files, check="unit"):
    pull = repository.open_pull_request(files)
    run(pull, tests, check)
    gate.settle()
    return pull


def shown(gate, pull):
    gate.settle()
    return pull.check("truegreen")


@pytest.mark.parametrize(("method", "check"), [("squash", "unit"), ("merge", None)])
def test_deleted_tests_need_approval_for_each_head(gate, method, check):
    repository = gate.repository(FILES | ({} if check else {DEFAULT_PATH: "version: 1"}))
    first = proposed(gate, repository, TWENTY, {"src/a.py": "1"}, check)
    assert "were not compared with the base's" in shown(gate, first).text
    first.merge(method)
    repository.commit("main", {"docs/a.md": "1"})
    gate.settle()

    pull = proposed(gate, repository, TWENTY[:6], {"src/b.py": "1"}, check)
    held = shown(gate, pull)
    assert (held.state, held.title) == (
        "action_required",
        f"Blocked: {CART}: 14 tests no longer run",
    )
    assert held.summary.count("14 tests no longer run") == 1
    pull.comment("/truegreen approve", by="author")
    assert shown(gate, pull).state == "action_required"
    review = pull.review("approved", by="maintainer")
    assert shown(gate, pull).state == "success"
    review.dismiss()
    assert shown(gate, pull).state == "action_required"
    shown(gate, pull).press("approve", by="maintainer")
    assert shown(gate, pull).state == "success"
    pull.push({"src/b.py": "2"})
    run(pull, TWENTY[:1], check)
    assert shown(gate, pull).state == "action_required"


def test_a_pull_request_cannot_switch_the_comparison_off(gate):
    repository = gate.repository(FILES)
    proposed(gate, repository, TWENTY, {"src/a.py": "1"}).merge("squash")
    gate.settle()
    files = {"src/b.py": "1", DEFAULT_PATH: f"{POLICY}lost-tests: report\n"}
    pull = proposed(gate, repository, TWENTY[:6], files)
    assert {"tests-lost", "definition-weakened"} <= {
        e.code for e in gate.verdict(pull).findings if e.blocks
    }


def test_a_test_that_failed_on_an_earlier_head_must_come_back(gate):
    pull = proposed(gate, gate.repository(FILES), ["pa", "fb"], {"src/a.py": "1"})
    pull.push({"src/a.py": "2"})
    run(pull, ["pa"])
    assert shown(gate, pull).title == "Blocked: 1 test failed and no longer runs"
    pull.push({"src/a.py": "3"})
    run(pull, ["pa", "pb"])
    assert shown(gate, pull).state == "success"


def test_what_others_added_or_removed_since_is_not_a_loss(gate):
    repository = gate.repository(FILES)
    removes = proposed(gate, repository, TWENTY[:10], {"src/a.py": "1"})
    alongside = proposed(gate, repository, TWENTY, {"src/b.py": "1"})
    older = proposed(gate, repository, TWENTY[:2], {"src/c.py": "1"})
    removes.merge("squash")
    alongside.merge("squash")
    gate.settle()
    later = proposed(gate, repository, TWENTY[:10], {"src/d.py": "1"})
    assert "were compared by name" in shown(gate, later).text
    older.comment("/truegreen approve", by="author")  # any new evaluation
    assert [shown(gate, each).state for each in (later, older)] == ["success", "success"]


def test_only_the_policys_approvers_approve_lost_tests(gate):
    repository = gate.repository(FILES | {DEFAULT_PATH: f"{POLICY}approvers: [admin]\n"})
    pull = proposed(gate, repository, ["pa", "fb"], {"src/a.py": "1"})
    pull.push({"src/a.py": "2"})
    run(pull, ["pa"])
    pull.review("approved", by="maintainer")
    assert shown(gate, pull).state == "action_required"
    pull.review("approved", by="admin")
    assert shown(gate, pull).state == "success"
    assert "packed" not in gate.facts(pull).model_dump_json()


def test_a_job_with_no_receipt_does_not_read_as_counted(gate):
    workflow = "on: pull_request\njobs: {test: {runs-on: linux, steps: [{run: pytest}]}}"
    pull = gate.repository({".github/workflows/ci.yml": workflow}).open_pull_request({"a": "1"})
    pull.run("ci.yml", {"test": "success"})
    assert "No test was counted or compared" in shown(gate, pull).text
