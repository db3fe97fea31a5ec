"""When evidence proves a check, and when it does not."""

from dataclasses import replace

import pytest

from tests.support.evidence import DIGEST, OTHER_DIGEST, UNIT, evidence, producer
from tests.support.facts import HEAD, at
from truegreen_core.facts.decisions import Request
from truegreen_core.facts.evidence import CheckInputs
from truegreen_core.planning.acceptance import Asker, Need
from truegreen_core.planning.plan import plan_stage
from truegreen_core.planning.standing import assess
from truegreen_core.policy.load import load_policy
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.receipt import Environment

ASKER = Asker(Stage.MERGE, at(100), frozenset([7]), lambda each: each.head_sha == HEAD)
NEED = Need("unit", UNIT, DIGEST)
INHERITED = {"inherited": {"count": 1, "paths": ("old.go",)}}


def standing(*known, need=NEED, asker=ASKER):
    found = assess(need, known, asker)
    return found.state, found.reason


def needing(**check):
    return replace(NEED, check=UNIT.model_copy(update=check))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ("proven", "reused")),
        ({"head_sha": HEAD, "inputs_digest": OTHER_DIGEST}, ("proven", "executed")),
        ({"inputs_digest": OTHER_DIGEST}, ("stale", "inputs-changed")),
        ({"inputs_digest": None}, ("stale", "inputs-changed")),
        ({"receipt": {"definition": "3" * 64}}, ("stale", "definition-changed")),
        ({"receipt": {"check": "other"}}, ("missing", "never-run")),
        ({"head_sha": HEAD, "receipt": {"tree_before": None}}, ("missing", "never-run")),
        ({"pulls": (8,)}, ("missing", "never-run")),
        ({"pulls": (8,), "shared": True}, ("proven", "reused")),
        ({"receipt": INHERITED}, ("proven", "reused")),
        ({"receipt": INHERITED, "pulls": (8,), "shared": True}, ("missing", "never-run")),
        ({"trust": "fork"}, ("proven", "reused")),
        ({"trust": "fork", "pulls": (8,), "shared": True}, ("missing", "never-run")),
        ({"trust": "local"}, ("missing", "untrusted")),
    ],
)
def test_one_fact_about_a_pass(fields, expected):
    assert standing(evidence(**fields)) == expected


@pytest.mark.parametrize("outcome", ["pass_dirty", "zero_tests", "uncounted", "error", "fail"])
def test_only_an_executed_pass_is_reused(outcome):
    assert standing(evidence(outcome))[0] != "proven"


@pytest.mark.parametrize(
    ("need", "expected"),
    [
        (needing(max_age=50.0), ("stale", "expired")),
        (needing(max_age=500.0), ("proven", "reused")),
        (needing(workflow="release.yml"), ("missing", "other-workflow")),
        (needing(confinement=("container",)), ("stale", "confinement")),
        (replace(NEED, variant="windows"), ("missing", "never-run")),
        (replace(NEED, digest=None), ("stale", "inputs-changed")),
        (replace(NEED, environment=Environment(platform="mac")), ("stale", "platform-changed")),
        (
            replace(NEED, environment=Environment(toolchain={"go": "2"})),
            ("stale", "toolchain-changed"),
        ),
        (replace(NEED, environment=Environment(env={"X": None})), ("stale", "env-changed")),
    ],
)
def test_one_term_of_the_check(need, expected):
    assert standing(evidence(), need=need) == expected


def test_a_post_deploy_check_serves_only_its_deployment():
    need = needing(post_deploy=True)
    ran = evidence(receipt={"definition": need.check.definition}, deployment="live/1")
    assert standing(ran, need=need, asker=replace(ASKER, deployment="live/1"))[0] == "proven"
    assert standing(ran, need=need, asker=replace(ASKER, deployment="live/2"))[0] == "missing"


def test_a_failure_on_the_same_inputs_bars_reuse_in_either_order():
    assert standing(evidence(), evidence("fail")) == ("missing", "flaky")
    assert standing(evidence("fail"), evidence()) == ("missing", "flaky")


@pytest.mark.parametrize("stranger", [{"pulls": (8,)}, {"trust": "local"}])
def test_a_failure_that_could_not_serve_bars_nothing(stranger):
    assert standing(evidence(), evidence("fail", **stranger)) == ("proven", "reused")


def test_on_its_own_commit_each_jobs_latest_attempt_decides():
    first = evidence("fail", head_sha=HEAD)
    again = evidence(head_sha=HEAD, producer=producer(attempt=2))
    elsewhere = evidence(head_sha=HEAD, producer=producer(job_name="other"))
    assert standing(first, again) == ("proven", "executed")
    assert standing(first, elsewhere) == ("failed", "not-green")


@pytest.mark.parametrize(("earlier", "later"), [("pass", "fail"), ("fail", "pass")])
def test_a_newer_run_decides_over_an_older_runs_second_attempt(earlier, later):
    old = evidence(earlier, head_sha=HEAD, producer=producer(attempt=2))
    new = evidence(later, head_sha=HEAD, producer=producer(run_id=910, job_id=911))
    assert assess(NEED, [old, new], ASKER).evidence == new


def test_a_pass_hides_no_failure_of_the_same_attempt():
    twice = evidence("fail", head_sha=HEAD), evidence(head_sha=HEAD)
    assert standing(*twice) == ("failed", "not-green")


@pytest.mark.parametrize(
    ("stage", "committed", "state"),
    [("task", False, "proven"), ("review", False, "missing"), ("review", True, "proven")],
)
def test_a_dirty_pass_meets_the_task_gate_until_it_is_committed(stage, committed, state):
    need, asker = replace(NEED, is_committed=committed), replace(ASKER, stage=Stage(stage))
    assert standing(evidence("pass_dirty", trust="local"), need=need, asker=asker)[0] == state


POLICY = load_policy(
    "truegreen.yml",
    "checks:\n  unit: {run: pytest}\n  slow: {run: make slow, cost: broad, proves: Survives load}",
)
UNCHANGED = dict.fromkeys(POLICY.checks, CheckInputs(head=DIGEST, merge_base=DIGEST))


def lacking(stage, *requests):
    plan = plan_stage(POLICY, UNCHANGED, (), replace(ASKER, stage=Stage(stage)), requests)
    return [each.need.name for each in plan.lacking] + [each.target for each in plan.uncovered]


def request(target, user="maintainer", permission="write", second=0, withdrawn=False):
    return Request(
        user=user,
        permission=permission,
        head_sha=HEAD,
        decided_at=at(second),
        target=target,
        reason="risk",
        withdrawn=withdrawn,
    )


def test_only_the_later_stages_need_unaffected_checks():
    assert (lacking("task"), lacking("review")) == ([], [])
    assert lacking("completion") == ["unit", "slow"]


def test_a_request_adds_a_check_by_name_or_by_property():
    assert lacking("review", request("unit"), request("survives  load")) == ["unit", "slow"]
    assert lacking("review", request("Is fast")) == ["Is fast"]
    assert lacking("review", request("unit", permission="read")) == []


def test_only_its_reviewer_withdraws_a_request():
    assert lacking("review", request("unit"), request("unit", second=1, withdrawn=True)) == []
    by_another = request("unit", user="admin", permission="admin", second=1, withdrawn=True)
    assert lacking("review", request("unit"), by_another) == ["unit"]
