"""A few schedules find nothing in the App as it is, and find the faults that are planted in it."""

import re

import pytest

from tests.soak.in_process import InProcess
from tests.soak.schedule import breaches_of, play
from tests.soak.stories import KINDS
from truegreen_app.background.job import BackgroundKind
from truegreen_app.gates.merge import evaluate
from truegreen_app.service import handlers as runner

ROUND = len(KINDS)


@pytest.fixture(scope="module")
def host(shared_gate):
    shared_gate.close()  # its threads would call GitHub through the schedules' wiring
    with InProcess() as host:
        yield host


def is_broken(promise, host, seeds):
    return any(promise in dict(breaches_of(play(seed, host))) for seed in seeds)


@pytest.mark.parametrize("seed", range(2 * ROUND))
def test_every_promise_holds(host, seed):
    assert breaches_of(play(seed, host)) == []


def test_a_group_waits_for_a_pull_request_that_has_no_verdict_yet(host):
    """In this schedule the sweep finds both at once, and the group is judged first."""
    assert breaches_of(play(460, host)) == []


def test_a_seed_gives_the_same_events_whatever_was_played_before(host):
    first, second = [], []
    play(1, host, first.append)
    play(2, host)
    play(1, host, second.append)

    assert any(re.search("POST .*/check-runs", line) for line in first)
    assert first == second


def test_a_gate_that_overlooks_base_changes_is_caught(host, monkeypatch):
    decide = evaluate.decide

    def overlooking(facts):
        subjects = [each.model_copy(update={"base_changed_at": None}) for each in facts.subjects]
        return decide(facts.model_copy(update={"subjects": tuple(subjects)}))

    monkeypatch.setattr(evaluate, "decide", overlooking)

    # In these the repository has no receipts, which would show the former base too.
    assert is_broken("No pass without proof", host, range(14, 1000, 3 * ROUND))


def test_a_gate_that_is_stuck_without_its_webhooks_is_caught(host, monkeypatch):
    monkeypatch.setitem(runner.HANDLERS, BackgroundKind.RECONCILE, lambda _context, _turn: None)

    assert is_broken("Every gate has its right verdict", host, range(0, 200, ROUND))
