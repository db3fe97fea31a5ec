"""Jobs coalesce, never overlap, and survive a failure of the database."""

import threading

import pytest
from sqlalchemy.exc import OperationalError

from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.service import handlers as runner
from truegreen_app.store.background.jobs import JobRow

JOB = BackgroundJob(BackgroundKind.TIDY)


@pytest.fixture
def enqueue(gate):
    def enqueue(**options):
        with gate.service.queue.transaction() as work:
            work.enqueue(JOB, **options)

    return enqueue


def test_prompts_during_a_run_make_exactly_one_more_after_it(gate, enqueue, monkeypatch):
    begun, may_end, log = threading.Event(), threading.Event(), []

    def handler(_context, turn):
        log.append(f"begin partial={turn.partial}")
        begun.set()
        may_end.wait()
        log.append("end")

    monkeypatch.setitem(runner.HANDLERS, JOB.kind, handler)
    enqueue(partial=True)
    begun.wait()
    for partial in (True, False, True):
        enqueue(partial=partial)
    with pytest.raises(TimeoutError):
        gate.service.drain(timeout=0.2)
    may_end.set()
    gate.settle()

    assert log == ["begin partial=True", "end", "begin partial=False", "end"]


def test_a_job_that_the_database_failed_is_queued_again(gate, enqueue, monkeypatch):
    queue, failed, turns = gate.service.queue, threading.Event(), []

    def fail(*_):
        failed.set()
        raise OperationalError("BEGIN", None, OSError("disk full"))

    monkeypatch.setitem(runner.HANDLERS, JOB.kind, lambda _context, turn: turns.append(turn))
    with monkeypatch.context() as broken:
        broken.setattr(queue, "_run_job", fail)
        enqueue()
        failed.wait()
    while not turns:
        queue.heal()
    gate.settle()

    assert len(turns) == 1


def test_jobs_of_a_later_version_do_not_stop_timers_or_takeover(gate, monkeypatch):
    service, turns = gate.service, []
    monkeypatch.setitem(runner.HANDLERS, JOB.kind, lambda _context, turn: turns.append(turn))
    now, later = service.clock(), {"kind": "added_later", "owner_id": 0}
    with service.queue.transaction() as work:
        work.session.add(JobRow(**later, subject="due", due_at=now))
        work.session.add(JobRow(**later, subject="orphan", running=True))
        work.enqueue_by(JOB, now)
    try:
        service.queue.release_due()
        assert service.queue.heal() == 0
    finally:
        with service.database.writing() as session:
            session.delete(session.get_one(JobRow, ("added_later", 0, "orphan")))
    gate.settle()

    assert len(turns) == 1
