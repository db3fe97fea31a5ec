"""The rate limit is the scarce resource, so a push has a budget of calls."""

from tests.benchmarks.push import JOBS, MOST_CALLS, MOST_WRITES, WORKFLOWS, BusyPullRequest
from tests.benchmarks.support import endpoint


def test_a_push_stays_within_its_budget_of_calls(gate):
    busy = BusyPullRequest(gate)
    busy.push()
    cost = busy.push()
    assert (len(WORKFLOWS), JOBS, cost.webhooks["workflow_job"]) == (3, 32, 96)
    assert len(cost.calls) <= MOST_CALLS, [endpoint(call) for call in cost.calls]
    assert 0 < len(cost.calls.writes) <= MOST_WRITES
