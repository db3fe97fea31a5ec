"""A loss that excuses a failure on this head takes more than a review."""

import pytest

from tests.support.evidence import evidence
from tests.support.facts import CI, HEAD, POLICY, Story, blockers, workflow
from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.decisions import Team
from truegreen_core.policy.load import load_policy
from truegreen_core.verdict.check_run import render_check_run

BASE = {CI: workflow("test: {}\nlint: {}")}
EXCUSES = [
    {POLICY: "workflows: {ignore: 'ci.yml:lint'}"},
    {POLICY: "mode: report"},
    {CI: workflow("test: {}\nlint: {continue-on-error: true}")},
]


def reviewed(story):
    story.approve()
    story.pull["approvals"] = [
        each.model_copy(update={"via": "review"}) for each in story.pull["approvals"]
    ]
    return story


@pytest.mark.parametrize("head", EXCUSES)
def test_a_review_does_not_excuse_a_failed_job_and_the_comment_does(head):
    story = Story(BASE, head=head).run({"test": "success", "lint": "failure"})
    for verdict in (story.verdict(), reviewed(story).verdict()):
        check = render_check_run(verdict)
        assert not verdict.allows_merge
        assert "`lint` in `ci.yml` failed on this commit" in verdict.findings[0].remedy
        assert "approve" in [button.identifier for button in check.buttons]
    assert story.approve().verdict().allows_merge


@pytest.mark.parametrize("head", EXCUSES)
def test_a_review_is_enough_once_the_job_passes(head):
    attempts = ({"test": "success", "lint": result} for result in ("failure", "success"))
    assert reviewed(Story(BASE, head=head).run(*attempts)).verdict().allows_merge


@pytest.mark.parametrize("head", [EXCUSES[0], EXCUSES[2]])
def test_a_review_is_enough_where_the_failure_still_blocks(head):
    story = Story(BASE, head=head).run({"test": "failure", "lint": "success"})
    assert blockers(reviewed(story).verdict()) == ["job-failed"]


@pytest.mark.parametrize(("outcome", "merges"), [("fail", False), ("pass", True)])
def test_a_review_does_not_remove_a_check_that_failed(outcome, merges):
    base = {CI: workflow(), POLICY: "checks: {unit: {run: pytest}}\ngates: {merge: unit}"}
    story = Story(base, head={POLICY: "mode: enforce"}).run({"test": "success"})
    story.facts_fields["evidence"] = (evidence(outcome, head_sha=HEAD),)
    assert reviewed(story).verdict().allows_merge is merges
    assert story.approve().verdict().allows_merge


def test_a_team_that_cannot_be_read_is_named_beside_the_loss():
    team = Team(name="@acme/platform", problem="forbidden")
    story = Story(BASE | {POLICY: 'approvers: "@acme/platform"'}, head=EXCUSES[2], teams=(team,))
    assert {"definition-weakened", "approvers-unreadable"} <= story.approve().verdict().codes


def test_a_review_does_not_loosen_a_policy_that_only_reports_changes():
    policy = "definition-changes: report\n"
    story = Story(BASE | {POLICY: policy}, head={POLICY: policy + "mode: report"})
    assert not reviewed(story.run({"test": "success", "lint": "failure"})).verdict().allows_merge


@pytest.mark.parametrize("entry", ["acme/platform", "'@acme/Platform Team'", "a@example.com"])
def test_a_wrong_approver_is_refused_with_its_line_and_the_fix(entry):
    with pytest.raises(InvalidFileError) as refusal:
        load_policy(POLICY, f"approvers:\n  - lead\n  - {entry}")
    (problem,) = refusal.value.problems
    assert (problem.line, '"@acme/platform"' in problem.fix) == (3, True)
    assert load_policy(POLICY, 'approvers: ["@acme/platform"]').approvers == ("@acme/platform",)
