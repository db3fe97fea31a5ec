"""The Action asks the App before it runs a check, and the gate judges what it left out."""

import json

import pytest

from tests.support.canned_server import canned_server, refusal
from tests.support.composite import Machine
from tests.support.scenarios import POLICY, workflow
from tests.support.steps import Runner, executed, reused
from tests.support.submissions import post, receipt_of, submission
from truegreen_action.step.modes import run as run_mode

UNIT = {"check": "unit"}
JOB = {"steps": [{"uses": "acme/truegreen@v0", "with": UNIT}]}
EDIT = {"src/a.txt": "2"}


def project(gates=("unit",), **keys):
    unit = {"run": 'test -z "$BREAK"', "kind": "build", "inputs": ["src/**"], **keys}
    policy = {"no-impact": ["docs/**"], "checks": {"unit": unit}, "gates": {"merge": gates}}
    ci = json.dumps({"on": ["pull_request", "merge_group"], "jobs": {"test": JOB}})
    return {
        **workflow(),
        ".github/workflows/ci.yml": ci,
        POLICY: json.dumps(policy),
        "src/a.txt": "1",
    }


@pytest.fixture
def start(gate):
    def start(subject, name="test", **options):
        gate.settle()
        job = subject.start_run("ci.yml", **options).add_job(name, key="test")
        job.start()
        return job

    return start


@pytest.fixture
def ci(gate, start):
    """A whole run with one step."""

    def ci(subject, inputs=UNIT, **options):
        job = start(subject)
        result = Runner(gate, job, **options).use(inputs)
        job.run.finish({"test": "success" if result.passed else "failure"})
        return result

    return ci


@pytest.fixture
def proven(open_pull, ci):
    """A pull request whose new head has the inputs on which `unit` has passed."""
    pull = open_pull(project(env=["FLAVOUR"]), EDIT)
    assert executed(ci(pull)) == ["unit"]
    pull.push({"docs/a.md": "a"})
    return pull


def test_a_merge_group_reuses_the_tree_that_is_proven(gate, open_pull, start, ci, tmp_path):
    pull = open_pull(project(), EDIT)
    original = ci(pull).outputs["receipt-id"]
    group = pull.repository.enqueue([pull])
    job = start(group)
    machine = Machine(job, tmp_path)
    machine.variables["BREAK"] = "it would fail if it ran"
    result = machine.use(UNIT | {"app-url": gate.url})
    job.run.finish()

    link = f"{gate.url}/repos/{pull.repository.id}/evidence/{original}"
    assert (result.passed, executed(result), reused(result)) == (True, [], {"unit": original})
    assert (result.outputs["outcome"], result.outputs["receipt-id"]) == ("pass", original)
    check = gate.check(group)
    assert check.state == "success"
    for text in (result.log, result.summary, check.text):
        assert link in text
        assert "is reused, which saved" in text


def test_a_skipped_job_leaves_nothing_to_reuse(gate, open_pull, ci):
    pull = open_pull(project(), EDIT)
    pull.run("ci.yml", {"test": "skipped"})
    assert executed(ci(pull.repository.enqueue([pull]))) == ["unit"]


def test_a_pass_that_failed_later_is_not_reused(proven, ci):
    assert not ci(proven, UNIT | {"reuse": "false"}, BREAK="1").passed
    result = ci(proven.repository.enqueue([proven]))
    assert executed(result) == ["unit"]
    assert "both passed and failed" in result.log


def test_a_fork_always_runs_and_serves_no_merge_group(gate, open_pull, ci):
    pull = open_pull(project(), EDIT, fork=True, author="outsider")
    assert executed(ci(pull)) == ["unit"]
    pull.push({"docs/a.md": "a"})
    assert executed(ci(pull)) == ["unit"]
    assert gate.check(pull).state == "success"
    assert executed(ci(pull.repository.enqueue([pull]))) == ["unit"]


@pytest.mark.parametrize("gates", [["unit"], []], ids=["in the gate", "outside it"])
def test_the_button_repeats_a_job_whose_reuse_was_withdrawn(gate, open_pull, start, ci, gates):
    pull = open_pull(project(gates), EDIT)
    first = start(pull)
    original = Runner(gate, first).use(UNIT).outputs["receipt-id"]
    pull.push({"docs/a.md": "a"})
    job = start(pull)
    assert reused(Runner(gate, job).use(UNIT)) == {"unit": original}
    job.run.finish()
    assert gate.check(pull).state == "success"
    assert original in gate.check(pull).text

    assert not Runner(gate, first, BREAK="1").use(UNIT).passed
    assert gate.check(pull).state in ("failure", "action_required")
    gate.github.clock.advance(2)
    gate.check(pull).press("run", by="maintainer")
    gate.settle()

    again = job.run.job("test")
    assert again.attempt == 2
    again.start()
    assert executed(Runner(gate, again).use(UNIT)) == ["unit"]
    job.run.finish()
    assert gate.check(pull).state == "success"


def test_each_doubt_means_running(gate, proven, start):
    def attempt(inputs=UNIT, files=None, name="test", event="pull_request", **options):
        runner = Runner(gate, start(proven, name, event=event), **options)
        runner.checkout.write(files or {})
        return json.loads(runner.use(inputs).outputs["reused"])

    assert attempt()
    assert not attempt(FLAVOUR="other")
    assert not attempt(matrix={"os": "other"})
    assert not attempt(name="other caller / test")
    assert not attempt(files={"docs/b.md": "uncommitted"})
    assert not attempt({"run": "true", "kind": "build"})
    assert not attempt(GITHUB_EVENT_NAME="schedule")
    with canned_server(*[refusal(404, "route-unknown")] * 2) as down:
        assert not attempt(UNIT | {"app-url": down.url})


def test_a_job_of_the_same_name_in_another_workflow_is_another_job(gate, open_pull, ci):
    files = project()
    pull = open_pull(files | {".github/workflows/old.yml": files[".github/workflows/ci.yml"]}, EDIT)
    assert executed(ci(pull)) == ["unit"]
    job = pull.start_run("old.yml").start_job("test")
    assert executed(Runner(gate, job).use(UNIT)) == ["unit"]


def test_a_check_that_a_pull_request_adds_is_affected_whatever_its_inputs(gate, open_pull):
    def policy(*names):
        checks = {name: {"run": "true", "kind": "build", "inputs": ["src/**"]} for name in names}
        written = {"no-impact": [".github/*"], "checks": checks, "gates": {"merge": names}}
        return {POLICY: json.dumps(written)}

    pull = open_pull(workflow() | policy("unit"), policy("unit", "new"))
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).title == "Blocked: check new is not proven"


def test_a_post_deploy_check_is_never_reused(open_pull, ci):
    pull = open_pull(project([], **{"post-deploy": True}), EDIT)
    assert [executed(ci(pull)) for _ in range(2)] == [["unit"], ["unit"]]


def test_a_job_that_repeats_a_check_runs_it(gate, proven, start):
    runner = Runner(gate, start(proven))
    assert [executed(runner.use(UNIT)) for _ in range(2)] == [[], ["unit"]]


def test_a_reuse_that_the_app_then_refuses_is_run(gate, proven, start, monkeypatch):
    rival, job, find_reuses = start(proven), start(proven), run_mode.find_reuses

    def contradicted(*arguments):
        (found,) = find_reuses(*arguments)
        failure = receipt_of(rival, "fail", check="unit", environment=found.claim.environment)
        assert post(gate, rival, submission(rival, failure)).status_code == 200
        return [found]

    monkeypatch.setattr(run_mode, "find_reuses", contradicted)
    result = Runner(gate, job).use(UNIT)
    assert (result.passed, executed(result), reused(result)) == (True, ["unit"], {})
    assert result.outputs["delivery"] == "direct"


def test_the_jobs_of_one_run_read_it_once(gate, open_pull):
    pull = open_pull(project(), EDIT)
    run = pull.start_run("ci.yml", ["a", "b", "c"])
    for job in map(run.job, "abc"):
        assert post(gate, job, submission(job, receipt_of(job))).status_code == 200
    assert len([each for each in gate.github.calls if each.path.endswith(f"/runs/{run.id}")]) == 1


def test_a_running_check_is_listed_without_its_token_in_the_log(gate, open_pull, start):
    pull = open_pull(project(run='sh -c "$WATCH"'), EDIT)
    route = f"{gate.url}/api/v1/repos/{pull.repository.full_name}/running"
    script = (
        "import os, time, httpx\n"
        "headers = {'Authorization': 'Bearer ' + os.environ['READER']}\n"
        f"while 'unit' not in httpx.get({route!r}, headers=headers, trust_env=False).text:\n"
        "    time.sleep(0.1)\n"
    )
    watching = {"WATCH": 'python -c "$SCRIPT"', "SCRIPT": script}
    runner = Runner(gate, start(pull), READER=gate.github.user_token("author"), **watching)
    result = runner.use(UNIT | {"timeout": "30s"})
    assert result.passed
    assert "eyJ" not in result.log
