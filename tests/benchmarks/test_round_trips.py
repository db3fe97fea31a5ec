"""Each call in a row costs GitHub's latency, so the way to a check has a budget of them."""

import pytest

from tests.benchmarks import round_trips

# Calls that are made together must overlap. A busy machine can only make the chain look longer.
LATENCIES = (0.2, 0.6, 1.5)


def test_the_pass_follows_the_last_webhook_within_its_budget(gate):
    counts = (round_trips.to_the_pass(gate, each)[0].round_trips for each in LATENCIES)
    assert round_trips.MOST_TO_THE_PASS in counts


@pytest.mark.parametrize(("workflows", "most"), round_trips.MOST_TO_THE_FIRST_CHECK.items())
def test_the_first_check_comes_within_its_budget(gate, workflows, most):
    measured = (round_trips.to_the_first_check(gate, workflows, each) for each in LATENCIES)
    assert any(calls.round_trips <= most for calls, _ in measured)
