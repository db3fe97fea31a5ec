"""Work that was skipped or left unfinished blocks, and a new run ends the block."""

from tests.support.scenarios import PASS, workflow

LINT = {"lint": "success"}
ON_LABELS = {"pull_request": {"types": ["opened", "synchronize", "labeled"]}}


def test_a_green_job_that_skipped_each_step_verifies_nothing(open_pull, see):
    pull = open_pull(workflow(test={"steps": [{"run": "make", "if": "vars.TESTS"}]}))
    run = pull.start_run("ci.yml")
    run.start_job("test").finish(steps={"Run make": "skipped"})
    run.finish()
    see.blocked(pull, "nothing was verified", "each of its steps was skipped", "`vars.TESTS`")

    pull.push({})
    pull.run("ci.yml", PASS)
    see.proven(pull, "1 job passed")


def test_the_run_that_a_labels_run_cancelled_is_run_again(gate, open_pull, see):
    test = {"if": "github.event.action != 'labeled'"}
    pull = open_pull(workflow(on=ON_LABELS, lint={}, test=test))
    first = pull.start_run("ci.yml").cancel()
    gate.advance(1)
    pull.label("preview")
    pull.run("ci.yml", LINT | {"test": "skipped"})
    see.blocked(pull, "test in ci.yml did not finish", "Re-run the cancelled run")

    first.rerun().finish(LINT | PASS)
    see.proven(pull, "2 jobs passed")


def test_tests_under_pull_request_target_are_awaited(open_pull, see):
    pull = open_pull(workflow(lint={}) | workflow("trusted.yml", on="pull_request_target"))
    tests = pull.start_run("trusted.yml", event="pull_request_target")
    tests.start_job("test")
    pull.run("ci.yml", LINT)
    see.waiting(pull, "trusted.yml has not finished")

    tests.finish()
    see.proven(pull, "1 job passed")
