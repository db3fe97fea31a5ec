"""Run receipts and named checks in the merge gate."""

import pytest

from tests.support.evidence import DIGEST, OTHER_DIGEST, evidence, producer
from tests.support.facts import CI, HEAD, POLICY, Story, blockers, workflow
from truegreen_core.facts.evidence import CheckInputs, RefusedReceipt, Reuse
from truegreen_core.verdict.verdict import State

PASS, FAIL = "success", "failure"
USES = "uses: acme/truegreen@v0"
GATED = "checks: {unit: {run: pytest}}\ngates: {merge: unit}"
AFFECTED = {"unit": CheckInputs(head="9" * 64, merge_base="8" * 64)}


def story(step=USES, policy=None, job="", **pull):
    return Story({CI: workflow(f"test: {{{job}steps: [{{{step}}}]}}"), POLICY: policy}, **pull)


def sent(told, outcome="pass", job=-1, step="first", **fields):
    run = told.runs[-1]
    new = evidence(
        outcome, head_sha=HEAD, producer=producer(run, run.jobs[job], step=step), **fields
    )
    told.facts_fields["evidence"] = (*told.facts_fields.get("evidence", ()), new)
    return told


@pytest.mark.parametrize(
    "outcome", ["zero_tests", "fail", "pass_dirty", "tree_changed", "no_tests"]
)
def test_a_red_receipt_blocks_a_green_job(outcome):
    verdict = sent(story().run({"test": PASS}), outcome).verdict()
    assert blockers(verdict) == ["receipt-not-green"]
    assert verdict.title == f"Blocked: `test` in `ci.yml` is green, but `unit` ended in `{outcome}`"


def test_a_failure_is_told_once_by_its_receipt_and_can_be_run_again():
    verdict = sent(story().run({"test": FAIL}), "fail").verdict()
    assert verdict.title == "Blocked: `unit` failed in `test` in `ci.yml`"
    assert verdict.runs_to_repeat == (1,)
    assert verdict.findings[0].remedy.endswith("If it was a fluke, re-run the job.")


def test_a_pass_is_shown_with_its_set_reference_and_confinement():
    verdict = sent(story().run({"test": PASS})).verdict()
    assert verdict.findings[0].found == (
        "3 passed; commit aaaaaaaaaaaa, tree 777777777777; unconfined."
    )


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (USES, ["receipt-missing"]),
        (f"{USES}, if: always()", ["receipt-missing"]),
        (f"{USES}, if: steps.a.outputs.b", []),
        (f"{USES}, with: {{mode: plan}}", []),
        ("uses: acme/other@v0", []),
    ],
)
def test_a_job_owes_a_receipt_for_each_certain_use_of_the_action(step, expected):
    assert blockers(story(step).run({"test": PASS}).verdict()) == expected


def test_a_local_action_that_wraps_the_action_owes_its_receipt():
    files = {
        CI: workflow("test: {steps: [{uses: ./wrap}]}"),
        "wrap/action.yml": f"runs: {{using: composite, steps: [{{{USES}}}]}}",
    }
    assert blockers(Story(files).run({"test": PASS}).verdict()) == ["receipt-missing"]


def test_one_steps_receipts_do_not_cover_for_another_step():
    told = sent(sent(story(f"{USES}}}, {{{USES}").run({"test": PASS})))
    assert blockers(told.verdict()) == ["receipt-missing"]
    assert sent(told, step="second").verdict().state is State.PROVEN


def test_a_refused_receipt_blocks_even_if_no_step_owed_it():
    told = story(f"{USES}, if: steps.a.outputs.b").run({"test": PASS})
    refusal = RefusedReceipt(run_id=1, attempt=1, artifact="a", code="c", cause="", remedy="")
    told.facts_fields = {"refused_receipts": (refusal,)}
    assert blockers(told.verdict()) == ["receipt-refused"]


def test_an_earlier_attempts_receipt_neither_blocks_nor_serves():
    told = sent(story().run({"test": FAIL}, {"test": PASS}), "fail", job=0)
    assert blockers(told.verdict()) == ["receipt-missing"]
    assert sent(told).verdict().state is State.PROVEN


def test_an_allowed_failures_receipt_is_allowed_too():
    files = {CI: workflow(f"a: {{}}\ntest: {{continue-on-error: true, steps: [{{{USES}}}]}}")}
    told = Story(files).run({"a": PASS, "test": FAIL}, conclusion=PASS)
    verdict = sent(told, "fail").verdict()
    assert (verdict.state, "receipt-allowed-failure" in verdict.codes) == (State.PROVEN, True)


def test_a_required_check_waits_for_the_runs_and_then_blocks():
    told = story("run: 'true'", GATED, inputs=AFFECTED)
    assert "check-awaited" in told.verdict().codes
    assert blockers(told.run({"test": PASS}).verdict()) == ["check-missing"]


def test_each_variant_needs_its_own_receipt():
    policy = "checks: {unit: {run: pytest, variants: [linux, mac]}}\ngates: {merge: unit}"
    told = story(policy=policy, inputs=AFFECTED).run({"test": PASS})
    sent(told, receipt={"variant": "linux"})
    assert told.verdict().title == "Blocked: check `unit` (`mac`) is not proven"
    sent(told, receipt={"variant": "mac"})
    assert told.verdict().title == "Proven: 1 job and 2 checks passed (6 tests)"


@pytest.mark.parametrize(
    ("originals", "state"),
    [
        (["pass"], State.PROVEN),
        (["pass", "fail"], State.BLOCKED),
        (["zero_tests"], State.BLOCKED),
        ([], State.BLOCKED),
    ],
)
def test_a_reuse_is_only_as_good_as_its_original(originals, state):
    told = story(policy=GATED, inputs={"unit": CheckInputs(head=OTHER_DIGEST)}).run({"test": PASS})
    run = told.runs[0]
    reuse = Reuse(
        check="unit",
        original="0" * 32,
        commit="e" * 40,
        head_sha=HEAD,
        inputs_digest=DIGEST,
        producer=producer(run, run.jobs[0]),
    )
    told.facts_fields = {"reuses": (reuse,), "evidence": tuple(map(evidence, originals))}
    verdict = told.verdict()
    assert verdict.state is state
    assert ("check-reused" in verdict.codes) is (state is State.PROVEN)


def test_a_dispatched_failure_over_a_dirty_tree_is_not_passed_over():
    told = story("run: 'true'", GATED, inputs={"unit": CheckInputs(head=DIGEST)})
    dirty = {"dirty": {"count": 1, "paths": ("VERSION",)}}
    dispatched = producer(event="workflow_dispatch")
    red = evidence("fail", dirty, head_sha=HEAD, inputs_digest=None, producer=dispatched)
    told.facts_fields = {"evidence": (evidence(), red)}
    assert blockers(told.run({"test": PASS}).verdict()) == ["check-failed"]


def test_a_trusted_local_receipt_is_verification_without_any_workflow():
    policy = "checks: {unit: {run: pytest, accept: local}}\ngates: {merge: unit}"
    told = Story({POLICY: policy}, inputs=AFFECTED)
    assert "`truegreen run unit && truegreen sync`" in told.verdict().findings[0].remedy
    told.facts_fields = {"evidence": (evidence(trust="local", user="author", head_sha=HEAD),)}
    verdict = told.verdict()
    assert verdict.state is State.PROVEN
    assert "self-reported by `author`" in verdict.findings[0].found
