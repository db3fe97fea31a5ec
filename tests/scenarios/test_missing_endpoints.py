"""GitHub answers 404 on one endpoint. The gate goes on where it safely can, and else says why."""

from tests.support.scenarios import CODE, PASS, PAST_GRACE, workflow


def test_a_silent_workflow_blocks_without_the_list_of_workflows(gate, see):
    pull = gate.repository(workflow()).open_pull_request(CODE)
    fault = gate.github.faults.inject(404, times=None, path="/actions/workflows$")
    gate.advance(PAST_GRACE)
    see.blocked(pull, "never started")
    assert fault.hits


def test_the_sweep_finds_lost_runs_without_the_queues_branches(gate, see):
    pull = gate.repository(workflow()).open_pull_request(CODE)
    see.waiting(pull)
    fault = gate.github.faults.inject(404, times=None, path="/matching-refs/")
    with gate.github.webhooks.lost():
        pull.run("ci.yml", PASS)
    gate.sweep()
    see.proven(pull)
    assert fault.hits


def test_without_the_timeline_the_check_waits_and_names_it(gate, see):
    repository = gate.repository(workflow())
    gate.github.faults.inject(404, times=None, path="/timeline$")
    pull = repository.open_pull_request(CODE)
    pull.run("ci.yml", PASS)
    see.waiting(pull, "cannot read the evidence", "/timeline", "truegreen-app doctor")

    gate.github.faults.clear()
    see.proven(pull)
