"""A test that passes because it was edited is named, and under `approve` waits for a person."""

import pytest

from tests.support.receipts import listed
from tests.support.steps import Runner
from tests.support.submissions import (
    FILES,
    POLICY,
    WORKFLOW_PATH,
    receipt_of,
    started_job,
    submission,
    upload,
)
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_core.receipts.changed_tests import BaseTests

APPROVE = {DEFAULT_PATH: f"{POLICY}changed-tests: approve\n"}
TEST = "import app\ndef test_a():\n    %s\n    assert app.a == 1\n"
PROJECT = FILES | {"src/test_app.py": TEST % "", ".gitignore": ".pytest_cache\n__pycache__\n"}
CHEAT = {"src/app.py": "a = 2\n", "src/test_app.py": TEST % "return"}
RUST = "const A: u8 = %s;\n#[cfg(test)]\nmod tests { %s }\n"


def shown_after(gate, pull, line):
    job = started_job(pull)
    outcome = "fail" if line[0] == "f" else "pass"
    upload(job, submission(job, receipt_of(job, outcome, check="unit", tests=listed({"": [line]}))))
    job.run.finish()
    gate.settle()
    return pull.check("truegreen")


@pytest.mark.parametrize(
    ("edit", "is_named"),
    [
        ({"src/test_app.py": TEST % "return", "docs/a.md": "1"}, True),
        ({"src/lib.rs": RUST % (2, "return")}, True),
        ({"src/lib.rs": RUST % (1, "return")}, False),
    ],
)
def test_a_failure_that_an_edit_of_tests_alone_ended_is_named(gate, edit, is_named):
    repository = gate.repository(PROJECT)
    pull = repository.open_pull_request({"src/lib.rs": RUST % (2, "")})
    assert shown_after(gate, pull, "fa").state == "failure"
    repository.commit("main", {"src/other.py": "1"})
    pull.push(edit)
    check = shown_after(gate, pull, "pa")
    assert (check.state, "1 test had to change" in check.summary) == ("success", is_named)


@pytest.mark.parametrize(
    ("policy", "inputs", "state"),
    [({}, {"base-tests": "true"}, "success"), (APPROVE, {}, "action_required")],
)
def test_a_shallow_job_runs_the_bases_tests_on_the_new_code(gate, policy, inputs, state):
    pull = gate.repository(PROJECT | policy).open_pull_request(CHEAT)
    job = started_job(pull)
    runner = Runner(gate, job)
    assert runner.use({"run": "pytest"} | inputs).passed
    assert runner.checkout.git("status", "--porcelain") == ""
    job.run.finish()
    gate.settle()
    check = pull.check("truegreen")
    assert (check.state, "test_a` failed on the new code" in check.summary) == (state, True)
    pull.review("approved", by="maintainer")
    gate.settle()
    assert pull.check("truegreen").state == "success"


@pytest.mark.parametrize(
    ("change", "state"), [(CHEAT, "action_required"), ({"src/app.py": "a = 1  # one"}, "success")]
)
def test_under_approve_edited_tests_need_the_second_run(gate, change, state):
    pull = gate.repository(PROJECT | APPROVE).open_pull_request(change)
    assert shown_after(gate, pull, "pa").state == state


def test_a_push_run_with_no_base_does_not_hide_the_pull_requests_second_run(gate):
    workflow = {WORKFLOW_PATH: FILES[WORKFLOW_PATH].replace("merge_group", "push")}
    pull = gate.repository(PROJECT | APPROVE | workflow).open_pull_request(CHEAT)
    for event, result in (("pull_request", "passed"), ("push", "unknown")):
        gate.github.clock.advance(1)
        job = started_job(pull, event=event)
        second = BaseTests(result=result)
        upload(job, submission(job, receipt_of(job, check="unit", base_tests=second)))
        job.run.finish()
    gate.settle()
    assert pull.check("truegreen").state == "success"
