"""In a large installation the sweep keeps to its allowance, and looks first where it matters."""

import pytest
from sqlmodel import delete

from tests.benchmarks.idle_fleet import MOST_CALLS_AN_HOUR, IdleFleet, swept
from tests.benchmarks.idle_sweep import SWEEP_SECONDS, SWEEPS_AN_HOUR
from truegreen_app.store.background.sweeps import SweepRow


@pytest.fixture
def fleet(gate, monkeypatch):
    monkeypatch.setattr(gate.service._timers, "_sweep_if_due", lambda: None)
    monkeypatch.setattr(gate.service.settings, "sweep_seconds", SWEEP_SECONDS)
    return IdleFleet(gate, size=120, with_pulls=1)


def test_dormant_repositories_rest_and_a_waiting_gate_does_not(gate, fleet):
    repository = fleet.repositories[0]
    pull = repository.open_pull_request({"b.py": "x"})
    costs = [fleet.sweep() for _ in range(3)]
    assert swept(costs) == [repository.name] * 3

    with gate.github.webhooks.lost():
        pull.run("ci.yml", {"test": "failure"})
    fleet.sweep()
    assert gate.check(pull).state == "failure"


def test_a_backlog_is_worked_off_within_the_allowance_and_the_remaining_limit(gate, fleet):
    with gate.service.database.writing() as session:
        session.exec(delete(SweepRow))
    costs = [fleet.sweep() for _ in range(4)]
    assert len(set(swept(costs))) == len(swept(costs)) > 20
    assert sum(len(cost.spent) for cost in costs) <= 4 * MOST_CALLS_AN_HOUR / SWEEPS_AN_HOUR

    fleet.budget.used = fleet.budget.limit - 600
    fleet.sweep()
    assert 0 < len(swept([fleet.sweep() for _ in range(4)])) <= 5
