"""An approval leads to the pass in one evaluation, on a busy base and with failing calls."""

import itertools

from tests.benchmarks.hard_conditions import awaiting_approval
from truegreen_app.gates.merge import evaluate


def test_a_base_that_moves_before_every_confirmation_stops_no_pass(gate, monkeypatch):
    pull, confirm, numbers = awaiting_approval(gate), evaluate.confirm, itertools.count()

    def moved_first(*arguments):
        with gate.github.webhooks.lost():
            pull.repository.commit("main", {f"{next(numbers)}.py": ""})
        return confirm(*arguments)

    monkeypatch.setattr(evaluate, "confirm", moved_first)
    pull.review()
    gate.settle(retries=0)

    assert (pull.check().state, next(numbers)) == ("success", 1)


def test_reads_that_fail_in_passing_stop_no_pass(gate):
    pull = awaiting_approval(gate)
    paths = ("/pulls/1$", "/timeline", "/reviews", "/permission", "/runs$", "/jobs", "/git/ref/")
    faults = [gate.github.faults.inject(502, path=path) for path in paths]
    pull.review()
    gate.settle(retries=0)

    assert pull.check().state == "success"
    assert all(fault.hits for fault in faults)
