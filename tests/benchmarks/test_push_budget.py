"""The rate limit is the scarce resource, so a push has a budget of calls."""

import pytest

from tests.benchmarks.push import MOST_CALLS, MOST_CALLS_WITH_ACTION, MOST_WRITES, BusyPullRequest
from tests.benchmarks.support import endpoint
from tests.benchmarks.traffic import JOBS, WORKFLOWS


@pytest.mark.parametrize(
    ("uses_action", "most_calls"), [(False, MOST_CALLS), (True, MOST_CALLS_WITH_ACTION)]
)
def test_a_push_stays_within_its_budget_of_calls(gate, uses_action, most_calls):
    busy = BusyPullRequest(gate, uses_action=uses_action)
    busy.push()
    cost = busy.push()
    assert (len(WORKFLOWS), JOBS, cost.webhooks["workflow_job"]) == (3, 32, 96)
    assert len(cost.calls) <= most_calls, [endpoint(call) for call in cost.calls]
    assert 0 < len(cost.calls.writes) <= MOST_WRITES
