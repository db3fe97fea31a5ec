"""The rules say why each check is required, reused or not required, and what would unblock it."""

import pytest

from tests.support.evidence import DIGEST, evidence, producer
from tests.support.facts import CI, HEAD, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.decisions import RefusedCommand, Request
from truegreen_core.facts.evidence import CheckInputs, Reuse
from truegreen_core.planning.requests import last_words
from truegreen_core.verdict.check_run import render_check_run
from truegreen_core.verdict.findings import Dispatch

UNIT = "test: {steps: [{uses: acme/truegreen@v0, with: {check: unit}}]}"
GATED = "checks: {unit: {run: pytest, inputs: [src/**]}}\ngates: {merge: unit}"
AFFECTED = {"unit": CheckInputs(head=DIGEST, merge_base="8" * 64)}


def request(user="maintainer", second=1, **fields):
    defaults = {"permission": "write", "target": "unit", "reason": "It is risky"}
    return Request(user=user, head_sha=HEAD, decided_at=at(second), **defaults | fields)


def about_unit(verdict):
    return [each for each in verdict.findings if each.check == "unit"]


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ((CI,), f"file `{CI}` counts for every check"),
        (("src/a.py", "src/b.py"), "files `src/a.py`, `src/b.py` are among its inputs."),
        (("Makefile",), "file `Makefile` is claimed by no check"),
    ],
)
def test_a_check_is_required_by_the_files_that_changed(changed, cause):
    story = Story({CI: workflow(), POLICY: GATED}, changed=changed, inputs=AFFECTED)
    verdict = story.run({"test": "success"}).verdict()
    [why] = about_unit(verdict)[-1].why
    assert why.startswith(f"The merge gate lists it, and the changed {cause}")
    assert why in render_check_run(verdict).summary


@pytest.mark.parametrize("target", ["unit", "Unit"])
def test_a_requested_check_is_required_by_whoever_asked(target):
    files = {CI: workflow(), POLICY: "checks: {unit: {run: pytest}}"}
    verdict = Story(files, requests=(request(target=target),)).run({"test": "success"}).verdict()
    assert blockers(verdict) == ["check-missing"]
    assert about_unit(verdict)[-1].why == (f"`maintainer` requires `{target}`: `It is risky`.",)


def test_a_reused_check_that_the_change_does_not_affect_is_told_once_with_its_origin():
    unaffected = {"unit": CheckInputs(head=DIGEST, merge_base=DIGEST)}
    story = Story({CI: workflow(UNIT), POLICY: GATED}, inputs=unaffected).run({"test": "success"})
    original, run = evidence(pulls=(9,), shared=True), story.runs[0]
    reuse = Reuse(
        check="unit",
        original=original.receipt.id,
        commit=HEAD,
        head_sha=HEAD,
        inputs_digest=DIGEST,
        producer=producer(run, run.jobs[0]),
    )
    story.facts_fields = {"evidence": (original,), "reuses": (reuse,)}

    [finding] = about_unit(story.verdict())

    assert finding.found.startswith("It passed for #9 on 1 Jan 2026, with the same definition and")
    assert finding.why[0] == "The change touches none of its inputs."


@pytest.mark.parametrize(("ran_on", "code"), [(HEAD, "check-passed"), ("d" * 40, "check-reused")])
def test_a_pass_on_this_commit_is_no_reuse_while_another_job_runs_again(ran_on, code):
    story = Story({CI: workflow(f"{UNIT}\nlint: {{}}"), POLICY: GATED}, inputs=AFFECTED)
    run = story.run({"test": "success", "lint": "failure"}, {"lint": None}).runs[0]
    sender = producer(run, run.jobs[0], job_id=999)
    story.facts_fields = {"evidence": (evidence(head_sha=ran_on, producer=sender),)}
    assert [each.code for each in about_unit(story.verdict())] == [code]


def test_a_failed_check_is_never_to_be_ignored_and_its_next_step_unblocks():
    story = Story({CI: workflow(UNIT), POLICY: GATED}, inputs=AFFECTED)
    run = story.run({"test": "failure"}).runs[0]
    failure = evidence("fail", head_sha=HEAD, producer=producer(run, run.jobs[0]))
    story.facts_fields = {"evidence": (failure,)}
    [blocker] = (each for each in story.verdict().findings if each.blocks)
    assert blocker.remedy == "Fix the failure and push. If it was a fluke, re-run the job."
    assert HEAD[:7] not in blocker.found

    story.runs.clear()
    run = story.run({"test": "failure"}, {"test": "success"}, id=run.id).runs[0]
    again = evidence(head_sha=HEAD, producer=producer(run, run.jobs[1]))
    story.facts_fields = {"evidence": (failure, again)}
    assert story.verdict().allows_merge


def test_a_dispatched_check_that_failed_can_be_dispatched_again():
    files = {
        CI: workflow(),
        ".github/workflows/slow.yml": workflow(UNIT, on="workflow_dispatch"),
        POLICY: "checks: {unit: {run: pytest, workflow: slow.yml}}",
    }
    story = Story(files, requests=(request(),), inputs=AFFECTED).run({"test": "success"})
    slow = {"workflow": ".github/workflows/slow.yml", "event": "workflow_dispatch"}
    failure = evidence("fail", head_sha=HEAD, producer=producer(**slow))
    story.facts_fields = {"evidence": (failure,)}
    assert story.verdict().starts("unit") == (Dispatch(workflow="slow.yml", ref="topic"),)

    again = evidence(head_sha=HEAD, producer=producer(**slow, run_id=902, job_id=903))
    story.facts_fields = {"evidence": (failure, again)}
    assert story.verdict().allows_merge


@pytest.mark.parametrize(("permission", "is_lifted"), [("admin", True), ("write", False)])
def test_only_an_admin_withdraws_anothers_request(permission, is_lifted):
    withdrawal = request("other", 2, permission=permission, withdrawn=True, of_everyone=True)
    words = last_words([request(), withdrawal])
    assert words[0].withdrawn == is_lifted
    assert last_words(words)[0] == words[0]  # the command line is sent these, and reads them again
    assert not last_words([request(), withdrawal, request(second=3)])[0].withdrawn


@pytest.mark.parametrize(("started", "is_noted"), [(10, True), (60, False)])
def test_a_refused_start_is_noted_until_a_later_one_works(started, is_noted):
    who = {"user": "maintainer", "permission": "write", "head_sha": HEAD, "decided_at": at(50)}
    story = Story(refused_commands=(RefusedCommand(**who, command="rerun", cause="Refused."),))
    story.run({"test": "failure"}, {"test": "success"}, started_at=at(started))
    assert ("command-refused" in story.verdict().codes) == is_noted
