"""The sweep heals what lost webhooks leave behind, and costs nothing when nothing happened."""

from tests.support.service import CI, CI_PATH
from truegreen_core.history.chain import verify_chain

CHANGE = {"a.py": "x"}


def proven(gate):
    pull = gate.repository().open_pull_request(CHANGE)
    run = pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"
    return pull, run


def test_an_installation_on_open_pull_requests_needs_no_webhook(gate):
    with gate.github.webhooks.lost():
        pull = gate.repository().open_pull_request(CHANGE)
        pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull) is None

    gate.sweep()
    assert gate.check(pull).state == "success"


def test_a_lost_rerun_and_a_lost_merge_group_are_found(gate):
    pull, run = proven(gate)
    with gate.github.webhooks.lost():
        group = pull.repository.enqueue(pull)
        group.run("ci.yml", {"test": "success"})
        run.rerun().finish({"test": "failure"})
    gate.sweep()

    assert gate.check(pull).state == "failure"
    assert "#1 is blocked" in gate.check(group).title


def test_an_idle_sweep_reads_only_lists_and_is_charged_for_none(gate):
    pull, _ = proven(gate)
    pull.run("ci.yml", {"test": "success"}, event="workflow_dispatch")
    gate.advance(60)
    gate.sweep()
    gate.github.calls.clear()

    gate.sweep()

    assert {call.status for call in gate.github.calls} == {304}
    assert not gate.github.calls.matching(r"/pulls/\d|/issues/")


def test_a_moved_base_matters_only_if_its_definitions_changed(gate):
    pull, _ = proven(gate)
    gate.sweep()
    gate.github.calls.clear()
    with gate.github.webhooks.lost():
        pull.repository.commit("main", {"b.py": "x"})
        gate.sweep()
        assert not gate.github.calls.matching(r"/pulls/\d")

        pull.repository.commit("main", {".github/truegreen.yml": "version: x"})
        gate.sweep()
    assert gate.check(pull).state == "failure"


def test_the_rotation_finds_what_no_list_shows(gate):
    files = {CI_PATH: CI, ".github/truegreen.yml": "external: [{name: coverage, app: 254}]"}
    pull = gate.repository(files).open_pull_request(CHANGE)
    pull.run("ci.yml", {"test": "success"})
    pull.repository.checks.post(pull.head, "coverage", app_id=254)
    gate.sweep()
    with gate.github.webhooks.lost():
        pull.repository.checks.post(pull.head, "coverage", "failure", app_id=254)
    gate.sweep()
    assert gate.check(pull).state == "success"

    gate.advance(601)
    gate.sweep()
    assert gate.check(pull).state == "failure"


def test_evidence_outlives_a_transfer_a_rename_and_its_deletion(gate):
    pull, run = proven(gate)
    entries = len(gate.ledger(pull.repository))
    run.delete()
    pull.repository.transfer(f"new-{pull.repository.owner}")
    pull.repository.rename("renamed")
    gate.sweep()
    pull.review()

    assert gate.check(pull).state == "success"
    assert gate.facts(pull).runs[0].jobs[0].name == "test"
    assert verify_chain(gate.ledger(pull.repository)).sequence > entries


def test_what_happened_during_a_suspension_is_judged_after_it(gate):
    pull, run = proven(gate)
    pull.repository.installation.suspend()
    gate.settle()
    run.rerun().finish({"test": "failure"})
    pull.repository.installation.unsuspend()

    assert gate.check(pull).state == "failure"
