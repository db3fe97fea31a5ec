"""GitHub's lists of runs and jobs hold more, and other things, than its documentation says."""

import pytest

from tests.support.scenarios import FAIL, PASS, matrix, workflow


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
