"""A developer's real `truegreen run` and `sync`, as the merge gate sees them."""

import os
import shutil

import pytest

from tests.support.developer import Developer
from tests.support.repository import POLICY
from tests.support.service import CI, CI_PATH
from tests.support.stages import release_check
from truegreen_action.ledger.events import receipts_in
from truegreen_core.history.run_events import VerificationExecuted
from truegreen_core.receipts.outcome import Outcome

TEMPLATE = """\
no-impact: ["*.md"]
checks:
  unit: {run: grep -q good cart.txt, kind: build, accept: ACCEPT}
gates:
  merge: [unit]
"""


@pytest.fixture
def begin(gate, tmp_path):
    """A developer on the new branch `cart`, with an edit that is not committed yet."""

    def begin(accept="[ci, local]", login="author"):
        policy = TEMPLATE.replace("ACCEPT", accept)
        repository = gate.repository({CI_PATH: CI, POLICY: policy, "cart.txt": "empty"})
        developer = Developer(gate, repository, tmp_path, login)
        developer.git("switch", "--quiet", "--create", "cart")
        developer.write({"cart.txt": "good"})
        return developer

    return begin


def run_unit(developer):
    return developer.truegreen("run", "--json", "unit").receipt["outcome"]


def sync(developer):
    answer = developer.sync()
    assert answer.code == 0, answer.stderr
    return answer.json


def publish(developer):
    """Push and open the pull request. Its one job passes, and runs no check."""
    developer.push()
    pull = developer.repository.open_pull_request(branch="cart")
    assert pull.head == developer.head
    pull.run("ci.yml", {"test": "success"})
    return pull


def accepted(gate, developer):
    return gate.events(developer.repository, "receipt_accepted")


def rewrite_receipt(developer, **changes):
    """Begin the ledger afresh, with its one receipt changed."""
    ledger = developer.ledger
    (receipt,) = receipts_in(ledger.entries())
    shutil.rmtree(ledger.folder)
    ledger.append(VerificationExecuted(receipt=receipt.model_copy(update=changes), branch="cart"))


def test_a_sync_turns_a_release_green(gate, begin):
    developer = begin()
    developer.git("switch", "--quiet", "main")
    developer.commit()
    developer.push()
    developer.repository.tag("v1")
    release_check(gate, developer.repository, "v1", "in_progress")
    run_unit(developer)
    sync(developer)
    release_check(gate, developer.repository, "v1", "success", "self-reported")


def test_a_synced_pass_opens_the_gate_and_is_shown_as_self_reported(gate, begin):
    developer = begin()
    developer.commit()
    pull = publish(developer)
    assert run_unit(developer) == "pass"
    assert gate.check(pull).state != "success"

    assert sync(developer)["sent"] > 0
    check = gate.check(pull)
    assert check.state == "success"
    assert "self-reported" in check.summary + check.text

    assert sync(developer)["sent"] == 0
    assert developer.sync("--new-chain").code == 0
    assert [(e["trust"], e["user"]) for e in accepted(gate, developer)] == [("local", "author")]


def test_it_counts_for_nothing_where_accept_lacks_local(gate, begin):
    developer = begin("[ci]")
    developer.commit()
    pull = publish(developer)
    run_unit(developer)
    sync(developer)
    assert len(accepted(gate, developer)) == 1
    assert gate.check(pull).state != "success"


def test_a_user_without_write_access_is_refused_with_a_remedy(gate, begin):
    developer = begin(login="outsider")
    run_unit(developer)
    answer = developer.sync()
    assert answer.code == 2
    assert "has no write access" in answer.stderr
    assert "Ask an admin" in answer.stderr
    assert gate.events(developer.repository, "entry_synced") == []


def test_a_receipt_synced_before_the_push_holds_nothing_up_and_counts_after_it(gate, begin):
    developer = begin()
    developer.commit({"cart.txt": "first"})
    pull = publish(developer)
    developer.commit({"cart.txt": "good"})
    run_unit(developer)
    developer.truegreen("record", "task_complete", "--task-ref", "A")
    answer = sync(developer)
    assert answer["position"] == answer["entries"]
    assert accepted(gate, developer) == []

    developer.commit({"notes.md": "The tested commit is never the head."})
    developer.push()
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"


def test_a_dirty_pass_counts_once_a_commit_of_its_branch_has_the_same_digest(gate, begin):
    developer = begin()
    assert run_unit(developer) == "pass_dirty"
    sync(developer)
    elsewhere = developer.repository.open_pull_request({"cart.txt": "good"}, branch="other")
    elsewhere.run("ci.yml", {"test": "success"})
    developer.commit({"cart.txt": "good, and edited since"})
    pull = publish(developer)
    assert gate.check(pull).state != "success"

    developer.commit({"cart.txt": "good"})
    developer.push()
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"
    elsewhere.push({"notes.md": "judged again"})
    elsewhere.run("ci.yml", {"test": "success"})
    assert gate.check(elsewhere).state != "success"

    pull.merge("squash")
    elsewhere.push({"notes.md": "judged once more"})
    elsewhere.run("ci.yml", {"test": "success"})
    assert gate.check(elsewhere).state == "success"


def test_a_forks_branch_of_the_same_name_gets_nothing(gate, begin):
    developer = begin()
    run_unit(developer)
    sync(developer)
    pull = developer.repository.open_pull_request(
        {"cart.txt": "good"}, author="outsider", branch="cart", fork=True
    )
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state != "success"
    assert accepted(gate, developer) == []


def test_a_later_local_failure_takes_the_pass_back(gate, begin, tmp_path):
    developer = begin()
    developer.commit()
    pull = publish(developer)
    run_unit(developer)
    sync(developer)
    assert gate.check(pull).state == "success"
    broken = tmp_path / "tools" / "grep"
    broken.parent.mkdir()
    broken.symlink_to(shutil.which("false"))
    path = f"{broken.parent}:{os.environ['PATH']}"
    assert developer.truegreen("run", "--json", "unit", PATH=path).receipt["outcome"] == "fail"
    sync(developer)
    assert gate.check(pull).state != "success"


def test_the_app_checks_the_tree_and_recomputes_the_digest(gate, begin):
    developer = begin()
    developer.commit()
    run_unit(developer)
    rewrite_receipt(developer, inputs_digest="0" * 64)
    sync(developer)
    rewrite_receipt(developer, id="f" * 32, commit=developer.commit({"cart.txt": "bad"}))
    sync(developer)
    pull = publish(developer)

    assert gate.check(pull).state != "success"
    (refused,) = gate.events(developer.repository, "synced_receipt_refused")
    assert (refused["id"], refused["code"]) == ("f" * 32, "receipt-other-tree")
    (kept,) = accepted(gate, developer)
    assert kept["inputs_digest"] not in ("0" * 64, None)


def test_a_receipt_that_contradicts_itself_is_history_but_no_evidence(gate, begin):
    developer = begin()
    developer.commit({"cart.txt": "bad"})
    pull = publish(developer)
    run_unit(developer)
    rewrite_receipt(developer, outcome=Outcome.PASS)
    answer = sync(developer)
    assert (answer["sent"], answer["remarks"][0]["code"]) == (1, "receipt-inconsistent")
    assert gate.check(pull).state != "success"
    assert accepted(gate, developer) == []
