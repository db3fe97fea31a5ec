"""What is left to DBOS: starting a job at its time, and recovering a dead replica's workflows."""

import threading
from contextvars import Context
from datetime import timedelta

import pytest
from dbos import DBOS

from tests.support.replicas import eventually
from truegreen_app.background.job import BackgroundJob, BackgroundKind, NotYetError
from truegreen_app.service.handlers import HANDLERS
from truegreen_app.store.background.backlog import read_backlog
from truegreen_app.store.background.jobs import JobRow

JOB = BackgroundJob(BackgroundKind.TIDY)
SOON, LATE = timedelta(seconds=0.1), timedelta(hours=1)


@pytest.fixture
def queue(gate):
    return gate.service.queue


@pytest.fixture
def runs(monkeypatch):
    runs = []
    monkeypatch.setitem(HANDLERS, JOB.kind, lambda _context, run: runs.append(run))
    return runs


def workflow_of(gate):
    with gate.service.database.reading() as session:
        return session.get_one(JobRow, (JOB.kind, 0, "")).workflow_id


def test_the_earliest_of_several_times_starts_the_job_once(gate, queue, runs):
    with queue.transaction() as work:
        for wait in (LATE, SOON, LATE):
            work.enqueue_by(JOB, work.now + wait)

    eventually(lambda: runs)
    gate.settle()
    assert len(runs) == 1


def test_a_request_overtakes_a_timer_whose_workflow_then_does_nothing(gate, queue, runs):
    queue.transact(lambda work: work.enqueue_by(JOB, work.now + LATE))
    timer = workflow_of(gate)
    assert (queue.heal(), DBOS.get_workflow_status(timer).status) == (0, "DELAYED")
    queue.transact(lambda work: work.enqueue(JOB))
    gate.settle()

    DBOS.set_workflow_delay(timer, delay_seconds=0)
    eventually(lambda: DBOS.get_workflow_status(timer).status == "SUCCESS")
    assert len(runs) == 1


def test_only_the_timers_that_were_overtaken_are_deleted(gate, queue, runs):
    timers = []
    for wait in (2 * LATE, LATE):
        queue.transact(lambda work, wait=wait: work.enqueue_by(JOB, work.now + wait))
        timers.append(workflow_of(gate))

    queue.forget_finished()

    assert [each.workflow_id for each in DBOS.list_workflows(workflow_ids=timers)] == timers[1:]


def test_a_failed_run_is_retried_with_nobody_asking(gate, queue, monkeypatch):
    failures = []

    def handler(_context, run):
        failures.append(run.failures)
        if not run.failures:
            raise NotYetError("The API is behind.")

    monkeypatch.setitem(HANDLERS, JOB.kind, handler)
    queue.transact(lambda work: work.enqueue(JOB))

    eventually(lambda: failures == [0, 1])


def test_a_job_that_is_due_counts_as_queued_until_it_begins(gate, queue, runs):
    with queue.transaction() as work:
        work.enqueue_by(JOB, work.now + LATE)
        before, after = (read_backlog(work.session, work.now + n * LATE) for n in (0, 2))

    assert (before.counts["queued"], before.age) == (0, 0)
    assert (after.counts["queued"], after.age) == (1, LATE.total_seconds())


def test_a_run_that_dbos_recovers_gets_a_new_fencing_token(gate, queue, monkeypatch):
    may_end, tokens = threading.Event(), []

    def handler(_context, _run):
        tokens.append(workflow_of(gate))
        may_end.wait(60)

    monkeypatch.setitem(HANDLERS, JOB.kind, handler)
    queue.transact(lambda work: work.enqueue(JOB))
    eventually(lambda: tokens)
    DBOS.recover_workflows([gate.service.replica.id])
    eventually(lambda: len(tokens) == 2)
    may_end.set()
    gate.settle()

    assert len(set(tokens)) == len(tokens) == 3


def test_a_replica_does_not_begin_a_workflow_that_it_no_longer_holds(gate, queue, runs):
    queue.transact(lambda work: work.enqueue_by(JOB, work.now + LATE))

    # In a context of its own, as DBOS runs it, or this thread would keep the job's lease check.
    Context().run(queue._run_job, JOB, workflow_of(gate), runs.append)

    assert runs == []
