"""What GitHub does that its documentation does not say."""

import pytest

from truegreen_simulator.errors import ScenarioError


def jobs_of(api, run, **query):
    return api.get(f"/actions/runs/{run.id}/jobs", params=query)


def test_a_posted_check_run_is_listed_as_a_job_of_the_first_run(github, pr, api):
    first, second = pr.run("ci.yml", {"lint": "success"}), pr.start_run("e2e.yml", ["e2e"])
    second.job("e2e").post_check("report", "failure")
    real, posted = jobs_of(api, first).json()["jobs"]
    assert (posted["name"], posted["conclusion"], posted["steps"]) == ("report", "failure", [])
    assert ["/actions/runs/" in job["html_url"] for job in (real, posted)] == [True, False]
    assert jobs_of(api, second).json()["total_count"] == 1


def test_a_large_page_of_jobs_fails(github, pr, api):
    github.jobs_page_limit = 2
    run = pr.start_run("ci.yml", "abc")
    assert [jobs_of(api, run, per_page=size).status_code for size in (3, 2)] == [502, 200]


def test_a_job_can_stay_in_progress_in_a_completed_run(pr, api):
    run = pr.start_run("ci.yml", ["test"])
    run.job("test").stick("failure")
    run.finish()
    [job] = jobs_of(api, run).json()["jobs"]
    assert (run.conclusion, job["status"], job["conclusion"]) == (
        "failure",
        "in_progress",
        "failure",
    )


def test_runs_that_are_of_no_local_workflow(pr, api):
    pr.run(".github/workflows/ci.yml", {"test": "success"}, required=True)
    pr.fail_to_build()
    unbuilt, required = api.get("/actions/runs").json()["workflow_runs"]
    assert (unbuilt["path"], unbuilt["name"]) == ("BuildFailed", "")
    assert required["path"] == ".github/workflows/ci.yml"
    assert "/actions/required_workflows/" in required["workflow_url"]


def test_an_etag_holds_only_for_its_token(github, repo, api, connect):
    held = {"if-none-match": api.get("/pulls").headers["etag"]}
    other = connect(repo.url, github.installation_token(repo.installation))
    assert [each.get("/pulls", headers=held).status_code for each in (api, other)] == [304, 200]


def test_one_list_lags_while_the_others_are_current(github, repo, pr, api):
    review, scan = pr.review(), repo.checks.post(pr.head, "scan", app_id=7)
    with github.lagging("reviews", "check_runs"):
        review.dismiss()
        scan.finish("failure")
        assert api.get("/pulls/1/reviews").json()[0]["state"] == "APPROVED"
        [listed] = api.get(f"/commits/{pr.head}/check-runs").json()["check_runs"]
        assert listed["conclusion"] == "success"
        assert "review_dismissed" in api.get("/issues/1/timeline").text
    assert api.get("/pulls/1/reviews").json()[0]["state"] == "DISMISSED"
    with pytest.raises(ScenarioError, match="No list is called 'review'"):
        github.freeze("review")


def test_only_matching_calls_are_slow(github, api):
    github.faults.delay(0.02, path="/pulls$")
    assert [github.faults.latency("GET", path) for path in ("/pulls", "/issues")] == [0.02, 0]
    assert api.get("/pulls").status_code == 200
