"""GitHub's lists of runs and jobs hold more, and other things, than its documentation says."""

import pytest

from tests.support.scenarios import FAIL, PASS, PAST_GRACE, matrix, workflow


def test_a_posted_check_run_does_not_stand_for_a_skipped_job(open_pull, see):
    pull = open_pull(workflow(lint={}, test={}))
    run = pull.start_run("ci.yml", ["lint"])
    run.job("lint").post_check("test")
    run.finish({"test": "skipped"})
    see.blocked(pull, "test in ci.yml was skipped")


@pytest.mark.parametrize("conclusion", ["failure", "neutral", None])
def test_a_posted_check_run_blocks_nothing(open_pull, see, conclusion):
    pull = open_pull()
    run = pull.start_run("ci.yml", ["test"])
    run.job("test").post_check("Test report", conclusion)
    run.finish()
    see.proven(pull, "1 job passed")


def test_jobs_are_read_in_smaller_pages_after_a_502(gate, open_pull, see, monkeypatch):
    monkeypatch.setattr(gate.github, "jobs_page_limit", 20)
    pull = open_pull(workflow(test=matrix(n=list(range(21)))))
    pull.run("ci.yml", {f"test ({n})": "success" for n in range(21)})
    see.proven(pull, "21 jobs passed")
    first = gate.github.calls.matching("/jobs$")[0]
    assert "per_page=50" in first.query


@pytest.mark.parametrize("conclusion", ["success", "failure"])
def test_a_job_that_stays_in_progress_counts_by_its_conclusion(open_pull, see, conclusion):
    pull = open_pull()
    run = pull.start_run("ci.yml", ["test"])
    run.job("test").stick(conclusion)
    run.finish()
    see.proven(pull) if conclusion == "success" else see.blocked(pull, "test in ci.yml failed")


def test_another_repositorys_workflow_does_not_stand_for_a_local_one(open_pull, see):
    pull = open_pull()
    local = pull.run("ci.yml", FAIL)
    pull.run(".github/workflows/ci.yml", PASS, required=True)
    see.blocked(pull, "test in ci.yml failed")

    local.rerun().finish()
    see.proven(pull, "1 job passed")


def test_a_job_that_never_concludes_blocks_after_a_while(gate, open_pull, see):
    pull = open_pull()
    run = pull.start_run("ci.yml", ["test"])
    run.job("test").stick()
    run.finish()
    see.waiting(pull)

    gate.advance(121)
    check = see.blocked(pull, "test in ci.yml did not finish", "without a result")
    check.press(check.actions[0]["identifier"])
    gate.settle()
    run.finish()
    see.proven(pull)


def test_a_refused_pull_request_target_run_is_a_note(open_pull, see):
    pull = open_pull(workflow() | workflow("e2e.yml", on="pull_request_target"))
    pull.start_run("e2e.yml", event="pull_request_target").fail_to_start()
    pull.run("ci.yml", PASS)
    see.proven(pull, "1 job passed", "GitHub did not start `e2e.yml`")

    pull.run("e2e.yml", FAIL, event="pull_request_target")
    see.blocked(pull, "test in e2e.yml failed")


def test_a_run_that_could_not_be_built_explains_an_absent_workflow(gate, open_pull, see):
    pull = open_pull()
    unbuilt = pull.fail_to_build()
    gate.advance(PAST_GRACE)
    see.blocked(pull, "ci.yml never started", f"could not build run {unbuilt.id}")

    pull.run("ci.yml", PASS)
    see.proven(pull)
