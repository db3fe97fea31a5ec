"""`mode: wait` against the real App, by its route and by its check run."""

import io
import json
from pathlib import Path

import pytest

from tests.support.composite import Machine, Result
from tests.support.scenarios import POLICY
from tests.support.stages import files, merge_proven, policy, run_on
from truegreen_action.step.main import main
from truegreen_core.verdict.check_run import CHECK_NAME, RELEASE_CHECK_NAME


@pytest.fixture
def repo(gate):
    return gate.repository(files())


def waiting_job(gate, repo):
    repo.tag("v1")
    job = repo.start_run("release.yml", ["gate"], ref="v1").job("gate")
    gate.settle()
    return job


def wait(job, env=None, **inputs):
    """In this process, which is much quicker than through action.yml."""
    variables, log = job.environment(), io.BytesIO()
    variables |= {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
    variables |= {"INPUT_MODE": "wait", "TRUEGREEN_STEP_TOKEN": variables["GITHUB_TOKEN"]}
    result = Result(passed=main(variables | (env or {}), log) == 0)
    result.read_log(log.getvalue().decode().splitlines(keepends=True))
    outputs = Path(variables["GITHUB_OUTPUT"]).read_text("utf-8")
    result.outputs = dict(line.split("=", 1) for line in outputs.splitlines())
    return result


def test_the_action_passes_a_proven_release_without_a_checkout(gate, repo, tmp_path):
    merge_proven(gate, repo)
    machine = Machine(waiting_job(gate, repo), tmp_path, checkout=False)
    result = machine.use({"mode": "wait", "stage": "release", "app-url": gate.url})
    assert (result.passed, result.outputs["state"], result.uploads) == (True, "proven", {})
    assert "`unit` is reused" in result.summary


def test_a_block_fails_the_step_and_says_what_is_lacking(gate, repo):
    job = waiting_job(gate, repo)
    gate.advance(301)
    result = wait(job, app_url=gate.url)
    assert (result.passed, result.outputs) == (False, {"state": "blocked"})
    assert "`check: unit`" in result.messages("error")[0]


def test_no_verdict_in_time_fails_the_step(gate, repo):
    result = wait(waiting_job(gate, repo), app_url=gate.url, timeout="1s")
    assert (result.passed, result.outputs) == (False, {"state": "waiting"})
    assert "No verdict within 1 s" in result.messages("error")[0]
    assert "`unit` has no receipt yet" in result.log


@pytest.mark.parametrize(
    ("text", "state", "passes"),
    [
        ("tests: none\nchecks: {lint: {run: ruff check, kind: lint}}", "ungated", True),
        ("mode: report\n" + policy(gates="")[POLICY], "reported", False),
    ],
)
def test_of_the_unproven_states_only_ungated_passes_by_either_way(gate, text, state, passes):
    job = waiting_job(gate, gate.repository(files({POLICY: text})))
    by_check = wait(job, {"TRUEGREEN_APP_ID": str(gate.github.app.id)})
    for result in (by_check, wait(job, app_url=gate.url)):
        assert (result.passed, result.outputs) == (passes, {"state": state})


def test_without_an_address_only_the_check_of_the_app_in_the_ruleset_counts(gate, repo):
    job = waiting_job(gate, repo)
    repo.checks.post("v1", RELEASE_CHECK_NAME, "success", app_id=15368)
    unpinned = wait(job)
    assert not unpinned.passed
    assert "Set `app-url`" in unpinned.messages("error")[0]
    repo.rules.require(CHECK_NAME, app_id=gate.github.app.id)
    assert wait(job, timeout="1s").outputs == {"state": "waiting"}
    run_on(repo, "v1")
    gate.settle()
    assert wait(job).passed


def test_it_reads_a_deployments_own_verdict(gate):
    smoke = "  smoke: {run: pytest smoke, post-deploy: true}"
    repo = gate.repository(files(policy(more=smoke, gates="deployment: [unit, smoke]")))
    merge_proven(gate, repo)
    job = waiting_job(gate, repo)
    job.run.request_deployment()
    gate.advance(301)
    assert wait(job, app_url=gate.url, stage="deployment").passed
    result = wait(job, app_url=gate.url, stage="post-deploy")
    assert result.outputs == {"state": "blocked"}
    assert "`smoke` is not proven" in result.log


@pytest.mark.parametrize(
    ("env", "inputs", "phrase"),
    [
        ({}, {"stage": "task"}, "no verdict for the task stage"),
        ({}, {"run": "pytest"}, "runs nothing"),
        ({}, {"stage": "deployment"}, "has no check run to read"),
        ({"TRUEGREEN_COMMIT": "main"}, {}, "not a commit's full id"),
        ({"TRUEGREEN_APP_ID": "truegreen"}, {}, "Give the App's number"),
    ],
)
def test_bad_input_names_its_cause(gate, repo, env, inputs, phrase):
    result = wait(repo.start_run("release.yml", ["gate"]).job("gate"), env, **inputs)
    assert not result.passed
    assert phrase in result.messages("error")[0]


@pytest.mark.parametrize(
    "event", [{"workflow_run": {"head_sha": "7" * 40}}, {"issue": {"pull_request": {"url": "u"}}}]
)
def test_an_event_about_other_code_has_to_name_the_commit(gate, repo, tmp_path, event):
    merge_proven(gate, repo)
    (tmp_path / "event.json").write_text(json.dumps(event))
    job, env = waiting_job(gate, repo), {"GITHUB_EVENT_PATH": str(tmp_path / "event.json")}
    result = wait(job, env, app_url=gate.url)
    assert not result.passed
    assert "Set `TRUEGREEN_COMMIT`" in result.messages("error")[0]
    assert wait(job, env | {"TRUEGREEN_COMMIT": repo.tip()}, app_url=gate.url).passed
