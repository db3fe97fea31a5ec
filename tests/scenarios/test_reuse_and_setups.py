"""A pass serves only a run whose workflow gives the check the same steps and variables."""

import hashlib
import json

import pytest

from tests.support.scenarios import POLICY
from tests.support.stages import release_check
from tests.support.steps import PLANNED, Runner, executed, reused, run_planned
from tests.support.submissions import post, submission
from truegreen_core.exchange.submission import ReuseClaim

UNIT = {"check": "unit"}
EDIT = {"src/a.txt": "2"}
IN_THE_QUEUE = "${{ github.event_name == 'merge_group' }}"
SECRET = {"DATABASE": "${{ secrets.DATABASE }}"}


def policy(run="true", **keys):
    unit = {"run": run, "kind": "build", **keys}
    written = {"no-impact": ["docs/**"], "checks": {"unit": unit}, "gates": {"merge": ["unit"]}}
    return {POLICY: json.dumps(written), "src/a.txt": "1"}


def project(env=None, **keys):
    step = {"uses": "acme/truegreen@v0", "with": UNIT, "env": env or {}}
    on = {"pull_request": None, "merge_group": None, "push": {"branches": ["main"]}}
    ci = {"on": on, "jobs": {"test": {"steps": [step]}}}
    return {".github/workflows/ci.yml": json.dumps(ci), **policy(**keys)}


@pytest.fixture
def ci(gate):
    def ci(subject, event=None, **variables):
        gate.settle()
        job = subject.start_run("ci.yml", **({"event": event} if event else {})).start_job("test")
        result = Runner(gate, job, **variables).use(UNIT)
        job.run.finish({"test": "success" if result.passed else "failure"})
        return result

    return ci


def test_a_queue_that_sets_another_variable_runs_the_check(gate, open_pull, ci):
    pull = open_pull(project({"FULL": IN_THE_QUEUE}, run='test "$FULL" = false'), EDIT)
    assert ci(pull, FULL="false").passed
    pull.push({"docs/a.md": "a"})
    assert executed(ci(pull, FULL="false")) == []
    assert gate.check(pull).state == "success"

    group = pull.repository.enqueue([pull])
    assert executed(ci(group, FULL="true")) == ["unit"]
    assert gate.check(group).state == "failure"


def test_a_claim_that_compared_no_setup_is_refused(gate, open_pull, ci):
    pull = open_pull(project({"FULL": IN_THE_QUEUE}), EDIT)
    original = ci(pull).outputs["receipt-id"]
    group = pull.repository.enqueue([pull])
    gate.settle()
    job = group.start_run("ci.yml").start_job("test")
    claim = ReuseClaim(check="unit", variant="test", original=original, commit=job.run.trigger.sha)
    assert "setup-changed" in post(gate, job, submission(job, claim)).json()["error"]["cause"]


@pytest.mark.parametrize(("on_the_pull", "ran"), [("", ["unit"]), ("hunter2", [])])
def test_a_secret_is_compared_only_by_whether_it_is_set(gate, open_pull, ci, on_the_pull, ran):
    pull = open_pull(project(SECRET), EDIT)
    ci(pull, DATABASE=on_the_pull)
    group = pull.repository.enqueue([pull])
    assert executed(ci(group, DATABASE="rotated")) == ran
    assert gate.check(group).state == "success"


def test_a_declared_secret_leaves_no_hash(gate, open_pull, ci):
    pull = open_pull(project(SECRET) | policy(env=["DATABASE"]), EDIT)
    ci(pull, DATABASE="hunter2")
    (stored,) = gate.facts(pull).evidence
    assert stored.receipt.environment.env["DATABASE"]
    assert hashlib.sha256(b"DATABASE=hunter2").hexdigest() not in stored.model_dump_json()


@pytest.mark.parametrize(
    ("script", "ran"),
    [("git log -1", ["unit"]), ("git ls-files", []), ("git init -q $R && git -C $R tag", [])],
)
def test_a_script_that_reads_the_checkouts_history_runs_again(open_pull, ci, tmp_path, script, ran):
    pull = open_pull(project(run="sh lint.sh") | {"lint.sh": script}, EDIT)
    assert ci(pull, R=str(tmp_path / "own")).passed
    pull.push({"docs/a.md": "a"})
    assert executed(ci(pull)) == ran


@pytest.mark.parametrize(("value", "ran"), [(IN_THE_QUEUE, ["unit"]), ("always", [])])
def test_a_plan_lists_a_check_whose_job_would_differ(gate, open_pull, value, ran):
    planned = PLANNED.replace("    strategy:", f"    env:\n      FULL: {value}\n    strategy:")
    pull = open_pull({".github/workflows/planned.yml": planned, **policy()}, EDIT)
    assert run_planned(gate, pull)[1] == ["unit"]
    group = pull.repository.enqueue([pull])
    assert run_planned(gate, group)[1] == ran
    assert gate.check(group).state == "success"


@pytest.mark.parametrize(("value", "state"), [(IN_THE_QUEUE, "failure"), ("always", "success")])
def test_a_gate_with_no_job_to_compare_takes_only_a_constant_pass(
    gate, open_pull, ci, value, state
):
    files = project({"FULL": value})
    workflow = json.loads(files[".github/workflows/ci.yml"]) | {"on": "pull_request"}
    other = json.dumps({"on": "merge_group", "jobs": {"lint": {"steps": [{"run": "make"}]}}})
    workflows = {".github/workflows/ci.yml": json.dumps(workflow), ".github/workflows/q.yml": other}
    pull = open_pull(files | workflows, EDIT)
    ci(pull)
    group = pull.repository.enqueue([pull])
    group.run("q.yml", {"lint": "success"})
    assert gate.check(group).state == state

    group.merge()
    pull.repository.tag("v1")
    gate.settle()
    gate.advance(400)
    release_check(gate, pull.repository, "v1", state)


def test_a_release_takes_the_pass_that_the_default_branchs_job_reused(gate, open_pull, ci):
    pull = open_pull(project({"NIGHTLY": "${{ github.event_name == 'schedule' }}"}), EDIT)
    original = ci(pull).outputs["receipt-id"]
    pull.merge()
    assert reused(ci(pull.repository, "push")) == {"unit": original}
    pull.repository.tag("v1")
    release_check(gate, pull.repository, "v1", "success")
