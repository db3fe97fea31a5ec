"""One leg's pass does not cover a leg that left no receipt, or one with no input digest."""

import httpx
import pytest

from tests.support.scenarios import POLICY, workflow
from tests.support.submissions import post, receipt_of, reuse_of, submission
from truegreen_core.exchange.reuse import REUSE_ROUTE, Question, Wanted

LEGS = ["on a", "on b"]  # nothing in these names says that they are of one job
STEP = {"uses": "acme/truegreen@v1", "with": {"check": "unit"}}
TEST = {"steps": [STEP], "strategy": {"matrix": {"os": ["a", "b"]}}, "if": "vars.NEEDED"}
CHECKS = "checks: {unit: {run: pytest}}\ngates: {merge: [unit]}"
FILES = workflow(plan={}, test=TEST | {"name": "on ${{ matrix.os }}"}) | {POLICY: CHECKS}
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


def is_advised_to_reuse(gate, job, variant=None):
    wanted = [Wanted(check="unit", definition=passed(job).definition, variant=variant)]
    question = Question(
        job=submission(job).job, commit=job.run.trigger.sha, stage="merge", wanted=wanted
    )
    headers = {"Authorization": f"Bearer {gate.github.oidc.token(job, gate.url)}"}
    reply = httpx.post(
        gate.url + REUSE_ROUTE, content=question.model_dump_json(), headers=headers, trust_env=False
    )
    return reply.json()["advice"][0]["original"] is not None


def state_with_skips(gate, pull, *skipped):
    run = pull.start_run("ci.yml")
    run.start_job("plan").finish()
    for name in skipped:
        run.skip_job(name)
    run.finish()
    return gate.check(pull).state


def start_with_one_pass(gate, pull):
    run = pull.start_run("ci.yml")
    run.start_job("plan").finish()
    job = run.add_job(LEGS[0], key="test")
    job.start()
    original = passed(job)
    assert post(gate, job, submission(job, original)).is_success
    job.finish()
    return run, original


@pytest.mark.parametrize(
    ("ending", "is_overtaken"),
    [
        *((each, False) for each in (passed, dirty, killed, failed_before_the_step)),
        *((each, True) for each in (passed, failed_before_the_step, None)),
    ],
)
def test_an_empty_push_reuses_a_pass_only_if_every_leg_had_one(
    gate, open_pull, ending, is_overtaken
):
    pull = open_pull(FILES)
    first, original = start_with_one_pass(gate, pull)
    other = first.add_job(LEGS[1], key="test")
    if is_overtaken:
        gate.settle()
        pull.push({})
    if ending:  # else it is still queued
        finish(gate, other, ending)
        first.finish()
    gate.settle()
    if not is_overtaken:
        pull.push({})
    gate.settle()

    is_proven = ending is passed
    skipped = "on ${{ matrix.os }}"
    assert state_with_skips(gate, pull, skipped) == ("success" if is_proven else "failure")

    run = pull.start_run("ci.yml")
    plan = run.start_job("plan")
    assert is_advised_to_reuse(gate, plan) == is_proven
    claim = submission(plan, reuse_of(plan, original, variant=""))
    assert post(gate, plan, claim).is_success == is_proven
    jobs = [run.add_job(name, key="test") for name in LEGS]
    for job, may_reuse in zip(jobs, (True, is_proven), strict=True):
        job.start()
        assert is_advised_to_reuse(gate, job, "test") == may_reuse
    for job in jobs:
        assert post(gate, job, submission(job, passed(job))).is_success
    run.finish()
    assert gate.check(pull).state == "success"


@pytest.mark.parametrize(("needs", "state"), [("build", "failure"), ("plan", "success")])
def test_a_failed_job_bars_reuse_only_if_it_kept_a_leg_from_starting(gate, open_pull, needs, state):
    job = {"steps": [STEP], "if": "vars.NEEDED"}
    jobs = {"test": job | {"name": LEGS[0]}, "other": job | {"needs": needs}}
    pull = open_pull(workflow(plan={}, build={"if": "vars.NEEDED"}, **jobs) | {POLICY: CHECKS})
    first, _ = start_with_one_pass(gate, pull)
    first.start_job("build").finish("failure")
    first.skip_job("other")
    first.finish()
    gate.settle()
    pull.push({})

    assert state_with_skips(gate, pull, "build", LEGS[0], "other") == state
