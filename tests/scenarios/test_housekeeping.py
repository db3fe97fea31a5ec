"""The service passes a change whose run cannot end before the gate does."""

from tests.support.scenarios import workflow

MERGE = {"needs": "test", "steps": [{"run": "gh pr checks --watch && gh pr merge --squash"}]}


def test_a_last_job_that_waits_for_the_gate_is_no_deadlock(gate, open_pull, see):
    pull = open_pull(workflow(test={}, merge=MERGE))
    run = pull.start_run("ci.yml", ["test"])
    gate.advance(20)
    see.waiting(pull)

    run.finish_job("test")
    run.add_job("merge").start()
    gate.advance(61)
    see.proven(pull, "1 job passed", "`merge` in `ci.yml` waits for this check")
