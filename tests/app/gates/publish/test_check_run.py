"""What is written to GitHub, and when."""

import pytest

from truegreen_app.gates.publish.check_run import OvertakenError, Publisher
from truegreen_app.store.gates.gates import claim_gate, lock_gate
from truegreen_core.verdict.verdict import State, Verdict

CHANGE = {"a.py": "x"}
PASS = Verdict(state=State.PROVEN, title="Stale")


@pytest.fixture
def pull(gate):
    pull = gate.repository().open_pull_request(CHANGE)
    gate.settle()
    return pull


def claim(gate, pull):
    with gate.service.queue.transaction() as work:
        return claim_gate(lock_gate(work.session, pull.repository.id, pull.head), work.now)


def publisher(gate, pull):
    service, repository = gate.service, pull.repository
    client = service.github.repository(
        repository.installation.id, repository.id, repository.full_name
    )
    return Publisher(service.database, client, gate.github.app.id, service.settings)


def test_a_completed_run_is_replaced_and_never_updated(gate, pull):
    run = pull.run("ci.yml", {"test": "success"})
    gate.settle()
    run.rerun()
    gate.settle()
    run.finish({"test": "failure"})
    gate.settle()

    history = pull.check_history()
    assert (history[0].state, history[-1].state) == ("success", "failure")
    assert all("conclusion" not in write for check in history for write in check.writes[:-1])


def test_a_ledger_that_grows_is_no_reason_to_write(gate, pull):
    pull.repository.open_pull_request({"b.py": "x"})
    gate.settle()
    pull.review("commented")

    assert len(gate.check(pull).writes) == 1


@pytest.mark.parametrize("fault", ["drop", 502])
def test_a_create_whose_answer_is_lost_leaves_one_check_run(gate, fault):
    repository = gate.repository()
    injected = gate.github.faults.inject(fault, method="POST", path="check-runs")
    pull = repository.open_pull_request(CHANGE)
    gate.settle()

    assert injected.hits == 1
    assert [len(check.writes) for check in pull.check_history()] == [1]


def test_a_check_run_that_github_deleted_is_written_again(gate, pull):
    del pull.repository.checks.runs[pull.check().id]
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"

    del pull.repository.checks.runs[pull.check().id]
    gate.advance(601)
    gate.sweep()
    assert gate.check(pull).state == "success"


def test_a_worker_whose_claim_has_ended_writes_nothing(gate, pull):
    stale = claim(gate, pull)
    claim(gate, pull)

    publisher(gate, pull).publish(stale, PASS)

    assert pull.check().state == "in_progress"


def test_a_write_that_lands_on_a_newer_verdict_is_undone(gate, pull, monkeypatch):
    slow = publisher(gate, pull)
    update = slow.client.checks.update

    def pause_then_update(*arguments):
        pull.run("ci.yml", {"test": "failure"})
        assert gate.check(pull).state == "failure"
        return update(pull.check().id, arguments[1])

    monkeypatch.setattr(slow.client.checks, "update", pause_then_update)
    with pytest.raises(OvertakenError):
        slow.publish(claim(gate, pull), PASS)
    assert pull.check().state == "success"

    pull.review("commented")
    assert gate.check(pull).state == "failure"
