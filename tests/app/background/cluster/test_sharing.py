"""What replicas share: the workers' time, rate limits, the sweep and the tidying."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from dbos import DBOS
from sqlmodel import func, select

from tests.support.replicas import eventually
from tests.support.service import credentials_for
from tests.support.submissions import FILES, run_check
from truegreen_app.background.fairness import WORKERS_PER_LANE
from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.github.errors import RateLimitedError
from truegreen_app.service import handlers as runner
from truegreen_app.service.service import Service
from truegreen_app.service.sweep.tidy import KEEP_DELIVERIES
from truegreen_app.service.timers import SWEEP
from truegreen_app.settings import Role
from truegreen_app.store.background.deliveries import DeliveryRow
from truegreen_app.store.background.replicas import ScheduleRow, claim_schedule
from truegreen_app.store.evidence.evidence import EvidenceRow


def test_hundreds_of_slow_jobs_do_not_hold_back_another_installation(gate, monkeypatch):
    busy, quiet = gate.repository(), gate.repository()
    may_end, begun = threading.Event(), []

    def slow(_context, turn):
        begun.append(turn)
        may_end.wait(120)

    monkeypatch.setitem(runner.HANDLERS, BackgroundKind.COMMAND, slow)
    with gate.service.queue.transaction() as work:
        for number in range(200):
            work.enqueue(BackgroundJob(BackgroundKind.COMMAND, busy.id, str(number)))
    try:
        eventually(lambda: len(begun) >= WORKERS_PER_LANE)
        pull = quiet.open_pull_request({"a.py": "x"})
        pull.run("ci.yml", {"test": "success"})
        eventually(lambda: pull.check() and pull.check().state == "success")
        assert len(begun) == WORKERS_PER_LANE
    finally:
        may_end.set()
    gate.settle()
    assert len(begun) == 200


def test_a_rate_limit_holds_its_installation_on_every_replica_until_the_clock_passes(gate):
    limited, other = gate.repository(), gate.repository()
    gate.github.faults.inject(429, path=f"{limited.full_name}/", retry_after=200)
    held, free = (each.open_pull_request({"a.py": "x"}) for each in (limited, other))
    assert (gate.check(held), gate.check(free).state) == (None, "in_progress")

    settings = gate.service.settings.model_copy(update={"role": Role.WEB})
    with Service(settings, gate.service.clock) as second:
        second.use_credentials(credentials_for(gate.github))
        gate.settle()
        gate.github.calls.clear()
        with pytest.raises(RateLimitedError):
            second.context.client(limited.id).describe()
        assert not gate.github.calls.matching(limited.full_name)

        gate.advance(201)
        assert second.context.client(limited.id).describe().id == limited.id
    assert gate.check(held).state == "in_progress"


def test_one_of_many_gets_each_interval(gate):
    def claim(_):
        with gate.service.database.writing() as session:
            return claim_schedule(session, "contested", 3_600)

    for _ in range(2):
        with ThreadPoolExecutor(6) as pool:
            assert sum(pool.map(claim, range(6))) == 1
        with gate.service.database.writing() as session:
            session.get_one(ScheduleRow, "contested").started_at -= 3_600


def test_a_due_sweep_prunes_deliveries_and_finished_jobs_and_keeps_the_record(gate):
    pull = gate.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})
    run_check(pull)
    ledger, database = gate.ledger(pull.repository), gate.service.database

    def count(table):
        with database.reading() as session:
            query = select(func.count()).select_from(table)
            return session.exec(query.filter_by(repository_id=pull.repository.id)).one()

    finished = [each.workflow_id for each in DBOS.list_workflows(status="SUCCESS", limit=5)]
    assert (len(finished), count(EvidenceRow), count(DeliveryRow) > 1) == (5, 1, True)
    with database.writing() as session:
        rows = session.exec(select(DeliveryRow).filter_by(repository_id=pull.repository.id)).all()
        for row in rows[1:]:
            row.received_at -= KEEP_DELIVERIES + timedelta(minutes=1)
        session.get_one(ScheduleRow, SWEEP).started_at = 0

    eventually(lambda: not DBOS.list_workflows(workflow_ids=finished))

    assert gate.ledger(pull.repository)[: len(ledger)] == ledger
    assert (count(DeliveryRow), count(EvidenceRow)) == (1, 1)
    assert gate.check(pull).state == "success"
