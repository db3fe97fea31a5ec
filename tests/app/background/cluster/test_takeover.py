"""Jobs that lost their workflow heal, and a replica that was replaced does no harm."""

import threading

import pytest
from sqlmodel import delete

from tests.support.replicas import eventually
from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.background.triggers import evaluation
from truegreen_app.gates.publish.check_run import Publisher
from truegreen_app.service import handlers as runner
from truegreen_app.store.background.jobs import JobRow
from truegreen_app.store.background.replicas import ReplicaRow, live_replicas
from truegreen_app.store.gates.gates import claim_gate, lock_gate

JOB = BackgroundJob(BackgroundKind.TIDY)


@pytest.fixture(autouse=True)
def retries_wait_for_the_test(monkeypatch):
    monkeypatch.setattr(runner, "RETRY_SECONDS", (3_600,))


@pytest.mark.parametrize("state", ["queued", "running"])
@pytest.mark.parametrize("workflow_id", [None, "one that DBOS has lost"])
def test_a_job_with_no_workflow_behind_it_runs_once(gate, monkeypatch, state, workflow_id):
    turns = []
    monkeypatch.setitem(runner.HANDLERS, JOB.kind, lambda _context, turn: turns.append(turn))
    with gate.service.queue.transaction() as work:
        work.lock(JOB).sqlmodel_update({state: True, "workflow_id": workflow_id, "partial": True})

    gate.service.queue.heal()
    gate.settle()

    assert [turn.partial for turn in turns] == [False]
    assert gate.service.queue.heal() == 0


def test_a_replaced_run_leaves_its_successor_alone_and_earns_one_more(gate, monkeypatch):
    queue, begun, turns = gate.service.queue, threading.Semaphore(0), []

    def handler(_context, _turn):
        turns.append(may_end := threading.Event())
        begun.release()
        if len(turns) < 3:
            may_end.wait(60)

    def row():
        with gate.service.database.reading() as session:
            return session.get_one(JobRow, (JOB.kind, 0, ""))

    monkeypatch.setitem(runner.HANDLERS, JOB.kind, handler)
    queue.transact(lambda work: work.enqueue(JOB))
    begun.acquire()
    assert queue.heal() == 0
    queue.transact(lambda work: work.start_anew(work.lock(JOB)))
    begun.acquire()
    successor = row().workflow_id

    turns[0].set()
    eventually(lambda: row().queued)
    assert (row().running, row().workflow_id, len(turns)) == (True, successor, 2)
    turns[1].set()
    gate.settle()
    assert len(turns) == 3


def before_the_next_write(monkeypatch, happening):
    """The last moment at which the gate's generation has been checked is already past."""
    write, pending = Publisher._write, [happening]

    def delayed(*arguments):
        while pending:
            pending.pop()()
        return write(*arguments)

    monkeypatch.setattr(Publisher, "_write", delayed)


@pytest.mark.parametrize("has_beaten_since", [False, True])
def test_a_pass_is_not_sent_after_the_lease_lapsed(gate, monkeypatch, has_beaten_since):
    replica, pull = gate.service.replica, gate.repository().open_pull_request({"a.py": "x"})
    gate.settle()

    def sleep_past_the_lease():
        replica._lease = (replica._lease[0], 0.0)
        if has_beaten_since:
            replica._beat()

    before_the_next_write(monkeypatch, sleep_past_the_lease)
    with gate.github.webhooks.lost():
        pull.run("ci.yml", {"test": "success"})
    gate.service.queue.transact(lambda w: w.enqueue(evaluation(pull.repository.id, pull.head)))
    gate.service.drain()
    assert pull.check().state == "in_progress"
    replica._beat()

    assert gate.check(pull).state == "success"


def test_a_late_pass_whose_answer_is_lost_leaves_the_gate_in_doubt(gate, monkeypatch):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    run, key = pull.run("ci.yml", {"test": "failure"}), (pull.repository.id, pull.head)
    gate.settle()

    def another_replica_finds_the_failure_shown():
        with gate.service.queue.transaction() as work:
            row = lock_gate(work.session, *key)
            claim_gate(row, work.now)
            row.in_doubt = False
        gate.github.faults.inject("drop", method="POST", path="/check-runs")

    before_the_next_write(monkeypatch, another_replica_finds_the_failure_shown)
    with gate.github.webhooks.lost():
        run.rerun().finish({"test": "success"})
    gate.service.queue.transact(lambda work: work.enqueue(evaluation(*key)))
    gate.service.drain()

    with gate.service.database.reading() as session:
        assert (pull.check().state, lock_gate(session, *key).in_doubt) == ("success", True)


def test_a_replica_that_was_given_up_comes_back(gate):
    database, replica = gate.service.database, gate.service.replica
    with database.writing() as session:
        session.exec(delete(ReplicaRow))

    replica._beat()

    with database.reading() as session:
        assert [row.id for row in live_replicas(session)] == [replica.id]
