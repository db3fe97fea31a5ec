"""What a release needs of its gate's checks."""

import pytest

from tests.support.evidence import DIGEST, evidence, producer
from tests.support.facts import CI, HEAD, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.stages import LateGate, Lineage, StageFacts
from truegreen_core.gates.stages.rules import decide_stage


def release(story, **fields):
    own = story.change.head
    facts = StageFacts(
        gate=LateGate.RELEASE,
        head_sha=HEAD,
        lineage=Lineage(branch="main", tip=own, merge_base=own, commit=own),
        now=at(100),
        asked_at=at(0),
        start_grace_seconds=0,
        sources=story.sources,
        runs=story.runs,
        **fields,
    )
    return decide_stage(facts)


def test_a_gate_with_no_checks_proves_nothing():
    verdict = release(Story({CI: workflow(), POLICY: "version: 1"}))
    assert {each.code for each in verdict.findings} == {"gate-empty", "policy-source"}
    assert blockers(verdict) == ["gate-empty"]


@pytest.mark.parametrize(
    ("other", "expected"), [("failure", ["check-unproven-by-job"]), ("skipped", [])]
)
def test_one_jobs_pass_does_not_cover_for_another_that_runs_the_check(other, expected):
    job = "{steps: [{uses: acme/truegreen@v0, with: {check: unit}}]}"
    policy = "checks: {unit: {run: pytest}}\ngates: {release: unit}"
    story = Story({CI: workflow(f"a: {job}\nb: {job}", "push"), POLICY: policy})
    (run,) = story.run({"a": "success", "b": other}, event="push").runs
    passed = evidence(head_sha=HEAD, pulls=(), producer=producer(run, run.jobs[0]))
    assert blockers(release(story, digests={"unit": DIGEST}, evidence=(passed,))) == expected
