"""The ways in which a deploying job spells that it takes other code."""

import json

import pytest

from tests.support.facts import CI, HEAD, POLICY, Story, at, blockers
from truegreen_core.facts.stages import LateGate, Lineage, StageFacts
from truegreen_core.gates.stages.shipping import verdict_for_run
from truegreen_core.verdict.verdict import State, Verdict

DEFAULT_BRANCH = "${{ github.event.repository.default_branch }}"
RELEASE = "${{ github.event.release.%s }}"
ENV = {"CHOSEN": "${{ inputs.version }}", "PAGES": "gh-pages", "TRUNK": "main"}
CHECKOUT_ON_PUSH = {"uses": "actions/checkout@v4", "if": "github.event_name == 'push'"}


def action(uses, **inputs):
    return {"uses": f"{uses}@v4", "with": inputs}


@pytest.mark.parametrize(
    ("event", "step", "is_rejected"),
    [
        ("issue_comment", {"run": "git checkout --detach FETCH_HEAD"}, True),
        ("issue_comment", {"run": "git -C app checkout -B ship origin/topic"}, True),
        ("issue_comment", {"run": "git pull origin pull/7/head"}, True),
        ("issue_comment", {"run": "git checkout -- . && git checkout -b notes"}, False),
        ("workflow_run", action("actions/github-script", script="a.downloadArtifact(x)"), True),
        ("workflow_run", action("actions/github-script", script="a.createComment(x)"), False),
        ("workflow_dispatch", action("actions/checkout", ref="${{ env.CHOSEN }}"), True),
        ("workflow_dispatch", action("actions/checkout", ref="${{ env.PAGES }}"), False),
        ("workflow_dispatch", {"run": "git checkout ${{ inputs.version }}"}, True),
        ("workflow_dispatch", {"run": 'git checkout "$CHOSEN"'}, True),
        ("workflow_dispatch", {"run": 'git checkout "$V"', "env": {"V": ENV["CHOSEN"]}}, True),
        ("workflow_dispatch", {"run": "git checkout $PAGES\necho $CHOSEN"}, False),
        ("workflow_dispatch", {"run": "git checkout -b release-$CHOSEN"}, False),
        ("release", action("actions/checkout", ref="main"), True),
        ("push", action("actions/checkout", ref="refs/heads/main"), True),
        ("push", action("actions/checkout", ref=DEFAULT_BRANCH), True),
        ("push", action("actions/checkout", ref="${{ env.TRUNK }}"), True),
        ("push", action("actions/checkout", ref="main", repository="${{github.repository}}"), True),
        ("release", action("actions/checkout", ref=RELEASE % "target_commitish"), True),
        ("release", action("actions/checkout", ref=RELEASE % "tag_name"), False),
        ("release", [CHECKOUT_ON_PUSH, action("actions/checkout", ref="main")], True),
        ("push", action("actions/checkout", ref="main", repository="acme/charts"), False),
        ("push", [action("actions/checkout"), action("actions/checkout", ref="main")], False),
    ],
)
def test_a_run_that_takes_other_code_is_rejected(event, step, is_rejected):
    steps = step if isinstance(step, list) else [step]
    assert rejections(event, steps) == ["deployed-commit-unknown"] * is_rejected


@pytest.mark.parametrize(
    ("field", "head_branch", "is_rejected"),
    [
        ("ref", "main", True),
        ("ref_name", "main", True),
        ("ref", "v1", False),
        ("sha", "main", False),
    ],
)
def test_the_runs_own_ref_is_the_tip_of_its_branch(field, head_branch, is_rejected):
    steps = [action("actions/checkout", ref="${{ github." + field + " }}")]
    found = rejections("push", steps, head_branch=head_branch)
    assert found == ["deployed-commit-unknown"] * is_rejected


def rejections(event, steps, **fields):
    jobs = {"deploy": {"environment": "production", "env": ENV, "steps": steps}}
    told = Story({CI: f"on: {event}\njobs: {json.dumps(jobs)}", POLICY: "version: 1"})
    (run,), own = told.run({"deploy": None}, event=event, **fields).runs, told.change.head
    facts = StageFacts(
        gate=LateGate.DEPLOYMENT,
        head_sha=HEAD,
        lineage=Lineage(branch="main", tip=own, merge_base=own, commit=own),
        now=at(0),
        asked_at=at(0),
        start_grace_seconds=0,
        sources=told.sources,
    )
    verdict = verdict_for_run(run, facts, Verdict(state=State.PROVEN, title="Proven"))
    return blockers(verdict)
