"""When nothing is required, what an approval covers, and whether a remedy can be followed."""

import pytest

from tests.support.facts import CI, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.subjects import MergeGroup
from truegreen_core.verdict.verdict import State

OTHER = ".github/workflows/other.yml"
ACTION = ".github/actions/test/action.yml"
FORK = {"head_repository_id": 2, "head_repository": "author/shop"}


def in_queue(story, now=100):
    group = MergeGroup(
        head_ref="gh-readonly-queue/main/pr-7-abc",
        base_ref="main",
        seen_at=at(0),
        change=story.change,
    )
    return story.verdict(now, subjects=(group,))


def finding(verdict, code):
    return next(each for each in verdict.findings if each.code == code)


def test_another_workflows_filter_does_not_excuse_a_queue_that_runs_nothing():
    docs = workflow(on="{push: {paths: ['docs/**']}}")
    verdict = in_queue(Story({CI: workflow(), OTHER: docs}))
    assert blockers(verdict) == ["no-merge-queue-workflow"]
    assert "other.yml" not in finding(verdict, "no-merge-queue-workflow").remedy

    filtered = workflow(on="{pull_request: {paths: ['lib/**']}}")
    assert in_queue(Story({CI: filtered, OTHER: docs})).state is State.PROVEN


def test_another_workflows_filter_does_not_excuse_a_fork_that_runs_nothing():
    docs = workflow(on="{pull_request: {paths: ['docs/**']}}")
    verdict = Story({CI: workflow(on="push"), OTHER: docs}, **FORK).verdict()
    assert blockers(verdict) == ["nothing-verified"]

    for on in ("{push: {paths: ['lib/**']}}", "{push: {branches: [main]}}"):
        story = Story({CI: workflow(on=on), OTHER: docs}, head_ref="main", **FORK)
        assert story.verdict().state is State.PROVEN


@pytest.mark.parametrize(
    ("job", "path", "text", "name"),
    [
        (
            "steps: [{uses: ./.github/actions/test}]",
            ACTION,
            "runs: {using: composite, steps: [{run: COMMAND, shell: bash}]}",
            "test",
        ),
        (
            f"uses: ./{OTHER}",
            OTHER,
            workflow("unit: {steps: [{run: COMMAND}]}", on="workflow_call"),
            "test / unit",
        ),
    ],
)
def test_an_approval_covers_the_new_files_that_the_workflow_uses(job, path, text, name):
    def moved_into_new_file(command):
        head = {CI: workflow(f"test: {{{job}}}"), path: text.replace("COMMAND", command)}
        base = {CI: workflow("test: {steps: [{run: pytest}]}")}
        return Story(base, head=head).run({name: "success"})

    seen = moved_into_new_file("pytest").approve()
    assert seen.verdict().state is State.PROVEN
    emptied = moved_into_new_file("exit 0").approve(files=seen.change.head.files)
    assert blockers(emptied.verdict()) == ["definition-weakened"]


@pytest.mark.parametrize(
    "jobs", [None, {"test": "skipped"}, {"test": "cancelled"}, {"x": "success"}]
)
def test_a_merge_group_is_told_to_queue_again(jobs):
    story = Story({CI: workflow(on="merge_group")})
    if jobs:
        story.run(jobs, event="merge_group")
    [blocker] = [each for each in in_queue(story, now=400).findings if each.blocks]
    assert "to the merge queue again" in blocker.remedy
    assert not any(words in blocker.remedy.lower() for words in ("reopen", "re-run"))


def test_a_merge_group_is_not_offered_an_override():
    story = Story({CI: workflow("test: {if: false}", on="merge_group")})
    verdict = in_queue(story.run({"test": "skipped"}, event="merge_group"))
    assert "override" not in finding(verdict, "nothing-verified").remedy


def test_a_job_that_waits_for_an_environment_says_so():
    story = Story({CI: workflow("test: {}\npreview: {environment: staging}")})
    story.run({"test": "success", "preview": None}, status="waiting")
    [run] = story.runs
    held = run.jobs[1].model_copy(update={"status": "waiting"})
    story.runs = [run.model_copy(update={"jobs": (run.jobs[0], held)})]

    verdict = story.verdict()
    assert verdict.state is State.WAITING
    assert "`preview` in `ci.yml` waits for its environment" in verdict.title
    assert '["ci.yml:preview"]' in finding(verdict, "job-awaiting-environment").remedy


@pytest.mark.parametrize(
    ("entry", "is_noted"),
    [
        ("ci.yml:tests", True),
        ("cl.yml", True),
        ("ci.yml:call/typo", True),
        ("ci.yml:test", False),
        ("*.yml:te*", False),
        ("ci.yml:call/unit", False),
        ("ci.yml:remote/anything", False),
    ],
)
def test_a_must_run_entry_that_names_no_job_is_noted(entry, is_noted):
    jobs = f"test: {{}}\ncall: {{uses: ./{OTHER}}}\nremote: {{uses: a/b/{OTHER}@v1}}"
    files = {
        CI: workflow(jobs),
        OTHER: workflow("unit: {}", on="workflow_call"),
        POLICY: f"version: 1\nworkflows: {{must-run: ['{entry}']}}",
    }
    ran = dict.fromkeys(("test", "call / unit", "remote / anything"), "success")
    verdict = Story(files).run(ran).verdict()
    assert verdict.state is State.PROVEN
    assert ("must-run-unmatched" in verdict.codes) == is_noted


@pytest.mark.parametrize("now", [workflow(on="release"), None])
def test_an_old_branch_is_told_to_take_the_bases_repair(now):
    story = Story({CI: workflow(), OTHER: "on: ["}, tip={OTHER: now}).run({"test": "success"})
    assert "merge the base" in finding(story.verdict(), "workflow-invalid").remedy


def test_a_skip_marker_on_an_old_branch_does_not_evade_a_workflow_that_the_base_gained():
    docs = workflow(on="{pull_request: {paths: ['docs/**']}}")
    story = Story({OTHER: docs}, tip={CI: workflow()})
    assert story.verdict(now=400).state is State.PROVEN

    story.facts_fields["head_message"] = "Rewrite the cart [skip ci]"
    assert blockers(story.verdict(now=400)) == ["workflow-never-started"]
