"""The rate limit is the scarce resource, so a push has a budget of calls."""

import pytest

from tests.benchmarks import push
from tests.benchmarks.support import endpoint
from tests.benchmarks.traffic import JOBS, WORKFLOWS

BUDGETS = {
    "plain": push.MOST_CALLS,
    "action": push.MOST_CALLS_WITH_ACTION,
    "oidc": push.MOST_CALLS_WITH_OIDC,
}


@pytest.mark.parametrize("variant", BUDGETS)
def test_a_push_stays_within_its_budget_of_calls(gate, variant):
    busy = push.BusyPullRequest(gate, variant)
    busy.warm_up()
    cost = busy.push()
    assert (len(WORKFLOWS), JOBS, cost.webhooks["workflow_job"]) == (3, 32, 96)
    assert len(cost.calls) <= BUDGETS[variant], [endpoint(call) for call in cost.calls]
    assert 0 < len(cost.calls.writes) <= push.MOST_WRITES
