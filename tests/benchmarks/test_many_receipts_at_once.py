"""A matrix's receipts that arrive together share their reads."""

from tests.benchmarks.many_receipts import post_at_once

LEGS = 12


def test_receipts_that_arrive_together_cost_fewer_calls_than_there_are_of_them(gate):
    seconds, calls = post_at_once(gate, LEGS, latency=0.05)

    assert len(seconds) == LEGS
    assert len(calls) < LEGS, calls
