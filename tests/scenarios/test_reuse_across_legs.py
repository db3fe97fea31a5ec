"""One leg's pass does not cover a leg that left no receipt, or one with no input digest."""

import httpx
import pytest

from tests.support.scenarios import POLICY, workflow
from tests.support.submissions import post, receipt_of, submission
from truegreen_core.exchange.reuse import REUSE_ROUTE, Question, Wanted

LEGS = ["test (a)", "test (b)"]
STEP = {"uses": "acme/truegreen@v1", "with": {"check": "unit"}}
TEST = {"steps": [STEP], "strategy": {"matrix": {"os": ["a", "b"]}}, "if": "vars.NEEDED"}
CHECKS = "checks: {unit: {run: pytest}}\ngates: {merge: [unit]}"
FILES = workflow(plan={}, test=TEST) | {POLICY: CHECKS}
UNBOUND = dict.fromkeys(["commit", "tree_before", "tree_after", "inputs_digest", "tests"])


def passed(job):
    return receipt_of(job, check="unit")


def dirty(job):
    edited = {"tree_before": "1" * 40, "tree_after": "1" * 40}
    return receipt_of(job, "fail", check="unit", dirty={"count": 1, "paths": ["a"]}, **edited)


def killed(job):
    return receipt_of(job, "error", cause="killed", returncode=137, **UNBOUND)


def failed_before_the_step(job):
    return None


def finish(gate, job, ending):
    job.start()
    if receipt := ending(job):
        reply = post(gate, job, submission(job, receipt))
        assert reply.is_success, reply.text
    job.finish("success" if ending is passed else "failure")


def is_left_out_of_the_plan(gate, job):
    wanted = [Wanted(check="unit", definition=passed(job).definition)]
    question = Question(
        job=submission(job).job, commit=job.run.trigger.sha, stage="merge", wanted=wanted
    )
    headers = {"Authorization": f"Bearer {gate.github.oidc.token(job, gate.url)}"}
    reply = httpx.post(
        gate.url + REUSE_ROUTE, content=question.model_dump_json(), headers=headers, trust_env=False
    )
    return reply.json()["advice"][0]["original"] is not None


@pytest.mark.parametrize("ending", [passed, dirty, killed, failed_before_the_step])
def test_an_empty_push_reuses_a_pass_only_if_every_leg_had_one(gate, open_pull, ending):
    pull = open_pull(FILES)
    first = pull.start_run("ci.yml")
    first.start_job("plan").finish()
    finish(gate, first.add_job(LEGS[0], key="test"), passed)
    finish(gate, first.add_job(LEGS[1], key="test"), ending)
    first.finish()
    gate.settle()
    pull.push({})
    gate.settle()

    run = pull.start_run("ci.yml")
    run.start_job("plan").finish()
    run.skip_job("test")
    run.finish()
    assert gate.check(pull).state == ("success" if ending is passed else "failure")

    run = pull.start_run("ci.yml")
    assert is_left_out_of_the_plan(gate, run.start_job("plan")) == (ending is passed)
    for name in LEGS:
        finish(gate, run.add_job(name, key="test"), passed)
    run.finish()
    assert gate.check(pull).state == "success"
