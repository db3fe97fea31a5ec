"""Runs, re-runs and check runs mislead in the ways that GitHub's do."""

import pytest

from truegreen_simulator.errors import ScenarioError

BUTTON = {"label": "Again", "description": "Run it again", "identifier": "again"}


def test_an_old_run_shows_the_new_head_in_its_pull_requests(pr, api):
    old, run = pr.head, pr.start_run("ci.yml", ["test"])
    pr.push({"more": "1"})
    shown = api.get(f"/actions/runs/{run.id}").json()
    assert (shown["head_sha"], shown["pull_requests"][0]["head"]["sha"]) == (old, pr.head)
    assert api.get(f"/actions/runs?head_sha={pr.head}").json()["total_count"] == 0


def test_a_fork_is_hard_to_trace_and_awaits_approval(repo, api):
    pr = repo.open_pull_request({"a": "1"}, fork=True)
    run = pr.start_run("ci.yml", awaiting_approval=True)
    shown = api.get("/actions/runs?status=action_required").json()["workflow_runs"][0]
    assert (shown["status"], shown["pull_requests"]) == ("completed", [])
    assert api.get(f"/commits/{pr.head}/pulls").json() == []
    assert len(api.get(f"/pulls?head=contributor:{pr.branch}").json()) == 1
    assert run.approve(["test"]).finish().conclusion == "success"


def test_a_partial_rerun_carries_jobs_over_and_repeats_dependants(repo, pr, api):
    run = pr.start_run("ci.yml", ["lint", "test"])
    run.add_job("deploy", needs=["test"])
    run.finish({"test": "failure", "deploy": "skipped"})
    assert api.post(f"/actions/runs/{run.id}/rerun-failed-jobs").status_code == 201
    old_lint, old_test, _, lint, test, deploy = api.get(
        f"/actions/runs/{run.id}/jobs?filter=all"
    ).json()["jobs"]
    assert lint["id"] != old_lint["id"]
    assert lint["started_at"] == old_lint["started_at"] < lint["created_at"]
    assert (test["status"], deploy["status"], run.status) == ("queued",) * 3
    assert [each.kind for each in repo.actions.requests] == ["rerun-failed-jobs"]
    assert api.post(f"/actions/runs/{run.id}/rerun").status_code == 403
    run.finish()
    assert api.post(f"/actions/jobs/{old_test['id']}/rerun").status_code == 403
    assert old_test["conclusion"] == "failure"
    run.delete()
    assert api.get(f"/actions/runs/{run.id}/jobs").status_code == 404


def test_dispatch_takes_a_branch_and_not_a_commit(repo, api):
    url = "/actions/workflows/ci.yml/dispatches"
    assert api.post(url, json={"ref": repo.tip()}).status_code == 422
    assert api.post(url, json={"ref": "main", "inputs": {"check": "unit"}}).status_code == 204
    [request] = repo.actions.requests
    assert (request.inputs, request.run.status) == ({"check": "unit"}, "queued")


def test_github_alone_lets_a_skip_through_and_waits_for_what_never_ran(pr):
    pr.run("ci.yml", {"test": "failure", "gate": "skipped"})
    pr.run("other.yml", {"manual": "success"}, event="workflow_dispatch")
    allowed = [
        name for name in ("test", "gate", "manual", "absent") if pr.github_allows_merge([name])
    ]
    assert allowed == ["gate"]


def test_a_pinned_check_ignores_other_sources(github, repo, pr):
    repo.rules.require("gate", app_id=github.app.id)
    repo.checks.post(pr.head, "gate")
    assert not pr.github_allows_merge()
    repo.checks.post(pr.head, "gate", "neutral", app_id=github.app.id)
    assert pr.github_allows_merge()


def test_a_completed_check_run_cannot_reopen(pr, api):
    made = api.post(
        "/check-runs", json={"name": "gate", "head_sha": pr.head, "conclusion": "success"}
    )
    assert api.patch(made.json()["url"], json={"status": "in_progress"}).status_code == 200
    assert pr.check().state == "success"
    with pytest.raises(ScenarioError, match="no button"):
        pr.check().press("again")
    api.post("/check-runs", json={"name": "gate", "head_sha": pr.head, "status": "in_progress"})
    assert [each.state for each in pr.check_history()] == ["success", "in_progress"]
    assert api.get(f"/commits/{pr.head}/check-runs").json()["total_count"] == 1


@pytest.mark.parametrize(
    "change",
    [
        {"output": {"title": "t", "summary": "é" * 32768}},
        {"output": {"summary": "s"}},
        {"status": "completed"},
        {"status": "waiting"},
        {"conclusion": "stale"},
        {"details_url": None},
        {"head_sha": "0" * 40},
        {"actions": [BUTTON] * 4},
        {"actions": [BUTTON | {"label": "x" * 21}]},
    ],
)
def test_a_check_run_beyond_the_limits_is_refused(pr, api, change):
    largest = {"title": "t", "summary": "x" * 65535}
    valid = {"name": "gate", "head_sha": pr.head, "output": largest, "actions": [BUTTON] * 3}
    assert api.post("/check-runs", json=valid | change).status_code == 422
    assert api.post("/check-runs", json=valid).status_code == 201
    assert len(pr.check_history()) == 1


def test_a_deployment_records_notes_and_one_decision(github, repo, api):
    run = repo.start_run("deploy.yml", ["deploy"])
    deployment = run.request_deployment("production")
    url = github.webhooks.emitted[-1].payload["deployment_callback_url"]
    note = {"environment_name": "production", "comment": "Not proven"}
    answers = (note, note | {"state": "rejected"}, note | {"state": "approved"})
    assert [api.post(url, json=each).status_code for each in answers] == [204, 204, 422]
    assert (deployment.state, run.conclusion) == ("rejected", "failure")
