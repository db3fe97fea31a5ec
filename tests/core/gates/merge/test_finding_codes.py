"""Each situation is told under its own code, which links the check to the manual."""

import pytest

from tests.support.evidence import OTHER_DIGEST, evidence, producer
from tests.support.facts import CI, GRACE, HEAD, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.decisions import Request
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.evidence import CheckInputs
from truegreen_core.facts.runs import ExternalCheck
from truegreen_core.facts.subjects import EarlierPushRun, MemberVerdict, MergeGroup

PASS, FAIL = "success", "failure"
OTHER = ".github/workflows/other.yml"
EXTERNAL = "external: [{name: cover, app: 254}]"
IGNORE_BENCH = "workflows: {ignore: 'ci.yml:bench'}"
FILTERED = workflow(on="{pull_request: {paths: ['web/**']}}")


def codes(story, now=100):
    return {finding.code for finding in story.verdict(now).findings}


@pytest.mark.parametrize(
    ("conclusion", "now", "code"),
    [
        (PASS, 100, "external-passed"),
        (FAIL, 100, "external-failed"),
        (None, 100, "external-awaited"),
        (None, GRACE + 200, "external-missing"),
    ],
)
def test_an_external_check(conclusion, now, code):
    story = Story({CI: workflow(), POLICY: EXTERNAL}).run({"test": PASS})
    if conclusion:
        check = ExternalCheck(
            id=1, name="cover", app_id=254, status="completed", conclusion=conclusion
        )
        story.facts_fields = {"external_checks": (check,)}
    assert codes(story, now) == {"job-passed", code}


def test_a_change_that_every_workflow_filters_out():
    story = Story({CI: FILTERED, POLICY: EXTERNAL})
    assert codes(story, GRACE) == {"workflow-filtered", "external-not-required"}


@pytest.mark.parametrize(
    ("bench", "policy", "code"),
    [
        ("{}", IGNORE_BENCH, "job-ignored"),
        ("{continue-on-error: true}", None, "job-allowed-failure"),
    ],
)
def test_a_failure_that_does_not_block(bench, policy, code):
    story = Story({CI: workflow(f"test: {{}}\nbench: {bench}"), POLICY: policy})
    assert codes(story.run({"test": PASS, "bench": FAIL})) == {"job-passed", code}


def test_a_required_job_that_runs_beside_an_ignored_one():
    story = Story({CI: workflow("test: {}\nbench: {}"), POLICY: IGNORE_BENCH})
    assert "required-jobs-running" in codes(story.run({"test": None, "bench": None}))


def test_a_job_without_a_result_in_a_completed_run_without_a_conclusion():
    story = Story().run({"test": None}, status="completed")
    assert "job-running" in codes(story)


@pytest.mark.parametrize(
    ("on", "policy", "code"),
    [
        ("pull_request", "workflows: {ignore: other.yml}", "workflow-ignored"),
        ("{pull_request: {types: [opened]}}", None, "workflow-optional"),
    ],
)
def test_a_workflow_that_need_not_run(on, policy, code):
    story = Story({CI: workflow(), OTHER: workflow(on=on), POLICY: policy})
    assert codes(story.run({"test": PASS})) == {"job-passed", code}


def test_a_pull_request_target_run_that_failed_to_start():
    story = Story({CI: workflow(), OTHER: workflow(on="pull_request_target")}).run({"test": PASS})
    story.run(path=OTHER, event="pull_request_target", conclusion="startup_failure")
    assert codes(story) == {"job-passed", "run-refused"}


@pytest.mark.parametrize(
    ("changed", "code"), [("docs/a.md", "earlier-run-stands"), ("src/app.py", "stale-push-run")]
)
def test_an_earlier_push_run(changed, code):
    story = Story({CI: workflow(on="{push: {paths: ['src/**']}}")})
    run = story.run({"test": PASS}, event="push", head_sha="d" * 40).runs.pop()
    earlier = EarlierPushRun(run=run, changed_since=ChangedFiles(paths=(changed,)))
    story.pull["earlier_push_runs"] = (earlier,)
    assert codes(story) & {"earlier-run-stands", "stale-push-run"} == {code}


@pytest.mark.parametrize(
    ("state", "code"),
    [("blocked", "queued-pull-request-blocked"), ("waiting", "queued-pull-request-waiting")],
)
def test_a_queued_pull_request_that_is_no_longer_proven(state, code):
    story = Story({CI: workflow(on="merge_group")}).run({"test": PASS}, event="merge_group")
    group = MergeGroup(
        head_ref="gh-readonly-queue/main/pr-7",
        base_ref="main",
        seen_at=at(0),
        change=story.change,
        member_verdicts=(MemberVerdict(number=7, head_sha="d" * 40, state=state),),
    )
    assert {each.code for each in story.verdict(subjects=[group]).findings} == {"job-passed", code}


@pytest.mark.parametrize(
    ("policy", "outcome", "code"),
    [(None, "pass", "receipt-passed"), ("tests: none", "no_tests", "receipt-no-tests")],
)
def test_a_receipt_that_does_not_block(policy, outcome, code):
    jobs = "test: {steps: [{uses: acme/truegreen@v0}]}"
    story = Story({CI: workflow(jobs), POLICY: policy}).run({"test": PASS})
    (run,) = story.runs
    sent = evidence(outcome, head_sha=HEAD, producer=producer(run, run.jobs[0]))
    story.facts_fields = {"evidence": (sent,)}
    assert code in codes(story)
    assert blockers(story.verdict()) == []


def gated(merge_base):
    policy = "checks: {unit: {run: pytest}}\ngates: {merge: unit}"
    inputs = {"unit": CheckInputs(head=OTHER_DIGEST, merge_base=merge_base)}
    return Story({CI: workflow(), POLICY: policy}, inputs=inputs).run({"test": PASS})


def test_a_check_whose_inputs_did_not_change():
    assert codes(gated(OTHER_DIGEST)) == {"job-passed", "check-unaffected"}


def test_a_pass_on_other_inputs():
    story = gated("8" * 64)
    story.facts_fields = {"evidence": (evidence(),)}
    assert {"check-stale", "check-missing"} <= codes(story)


def test_a_workflow_before_and_after_it_starts():
    assert codes(Story()) == {"workflow-awaited"}
    assert codes(Story().run({"test": None})) == {"workflow-running"}


def test_an_approved_weakening():
    story = Story({CI: workflow("test: {}\nlint: {}")}, head={CI: workflow()}).run({"test": PASS})
    assert codes(story.approve()) == {"job-passed", "definition-approved"}


def test_a_requested_check_is_needed_though_unaffected():
    story = gated(OTHER_DIGEST)
    asker = {"user": "maintainer", "permission": "write", "head_sha": HEAD, "decided_at": at(50)}
    story.pull["requests"] = (Request(target="unit", reason="risky", **asker),)
    assert {"check-requested", "check-missing"} <= codes(story)
