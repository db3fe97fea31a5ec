"""One 404 about a sender's run or commits neither fails the step nor loses a receipt."""

import json

import pytest

from tests.support.scenarios import POLICY
from tests.support.steps import Runner
from tests.support.submissions import (
    FILES,
    post,
    receipt_of,
    run_check,
    started_job,
    submission,
    tree_of,
)

CHECKS = {"checks": {"unit": {"run": "true", "kind": "build"}}, "gates": {"merge": ["unit"]}}


@pytest.mark.parametrize("route", ["direct", "artifact"])
@pytest.mark.parametrize("about", ["run", "jobs", "commit", "comparison"])
def test_one_404_is_no_refusal(gate, about, route):
    repo = gate.repository(FILES | {POLICY: json.dumps(CHECKS)})
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"})
    job, tested_on = pull.start_run("ci.yml").start_job("test"), repo.tip("main")
    repo.commit("main", {"docs/a.md": "a"})
    runner = Runner(gate, job)
    gate.settle()
    paths = {
        "run": f"/runs/{job.run.id}$",
        "jobs": f"/runs/{job.run.id}/jobs",
        "commit": f"/git/commits/{job.run.trigger.sha}",
        "comparison": f"/compare/{repo.tip('main')}...{tested_on}",
    }
    gate.github.faults.inject(404, path=paths[about])

    inputs = {"check": "unit", "reuse": "false"} | ({"app-url": ""} if route == "artifact" else {})
    assert runner.use(inputs).passed
    job.run.finish()
    gate.settle()
    gate.advance(130)
    assert gate.check(pull).state == "success"


def test_a_failure_is_not_stored_without_its_input_digest(gate):
    repo = gate.repository(FILES)
    repo.commit("main", {"src/app.py": "a = 3\n"})
    job = started_job(repo)
    gate.settle()
    sent = submission(job, receipt_of(job, "fail", check="unit"))
    tree = tree_of(repo, job.run.trigger.sha)
    gate.github.faults.inject(404, path=f"/git/trees/{tree}", times=None)
    assert post(gate, job, sent).status_code == 503
    gate.github.faults.clear()
    assert post(gate, job, sent).status_code == 200


def test_a_receipt_is_taken_from_a_twin_whose_webhook_has_not_come(gate):
    repo = gate.repository(FILES)
    repo.commit("next", {"src/next.py": "a = 1\n"})
    first = repo.open_pull_request({"src/app.py": "a = 2\n"})
    gate.settle()
    with gate.github.webhooks.lost():
        job = started_job(repo.open_pull_request(branch=first.branch, base="next"))
    assert post(gate, job, submission(job, receipt_of(job, check="unit"))).status_code == 200


def test_one_404_about_an_unannounced_pull_requests_base_is_no_refusal(gate):
    repo = gate.repository(FILES)
    with gate.github.webhooks.lost():
        job = started_job(repo.open_pull_request({"src/app.py": "a = 2\n"}))
    sent = submission(job, receipt_of(job, check="unit"))
    gate.github.faults.inject(404, path="/git/ref/heads/main$")
    assert post(gate, job, sent).status_code == 503
    assert post(gate, job, sent).status_code == 200


def test_a_twins_artifact_counts_once_the_twin_is_known(gate):
    repo = gate.repository(FILES)
    repo.commit("next", {"src/next.py": "a = 1\n"})
    first = repo.open_pull_request({"src/app.py": "a = 2\n"})
    run_check(first)
    gate.advance(2)
    with gate.github.webhooks.lost():
        twin = repo.open_pull_request(branch=first.branch, base="next")
    run_check(twin)
    gate.sweep()
    assert gate.check(twin).state == "success"
