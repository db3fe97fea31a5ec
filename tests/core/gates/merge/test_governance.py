"""A change cannot judge itself."""

import pytest

from tests.support.facts import CI, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.subjects import MergeGroup, QueuedPullRequest
from truegreen_core.verdict.verdict import State

PASS, FAIL = "success", "failure"
TWO_JOBS = {CI: workflow("test: {}\nlint: {}", on="[pull_request, merge_group]")}
ONE_JOB = {CI: workflow("lint: {}", on="[pull_request, merge_group]")}


def dropping_a_job():
    return Story(TWO_JOBS, head=ONE_JOB).run({"lint": PASS})


@pytest.mark.parametrize(
    ("user", "permission", "state"),
    [
        ("maintainer", "write", State.PROVEN),
        ("author", "admin", State.PROVEN),
        ("Author", "write", State.BLOCKED),
        ("visitor", "read", State.BLOCKED),
    ],
)
def test_who_may_approve_a_weakening(user, permission, state):
    verdict = dropping_a_job().approve(user, permission).verdict()
    assert verdict.state is state
    assert ("command-refused" in verdict.codes) is (state is State.BLOCKED)


def test_an_approval_is_bound_to_the_content():
    verdict = dropping_a_job().approve(files={CI: "e" * 40}).verdict()
    assert blockers(verdict) == ["definition-weakened"]


@pytest.mark.parametrize(
    "loosening", ["mode: report", "workflows: {ignore: ci.yml}", "tests: none"]
)
def test_a_loosened_policy_applies_only_once_approved(loosening):
    story = Story(head={POLICY: loosening}).run({"test": FAIL})
    assert blockers(story.verdict()) == ["definition-weakened", "job-failed"]
    assert "definition-weakened" not in story.approve().verdict().codes


def test_reported_definition_changes_still_cannot_loosen_their_own_policy():
    base = {CI: workflow(), POLICY: "definition-changes: report"}
    story = Story(base, head={POLICY: "definition-changes: report\nmode: report"})
    verdict = story.run({"test": FAIL}).verdict()
    assert (verdict.state, blockers(verdict)) == (State.BLOCKED, ["job-failed"])


def test_a_broken_policy_blocks_all_but_its_approved_repair():
    base = {CI: workflow(), POLICY: "mdoe: report"}
    assert blockers(Story(base).run({"test": PASS}).verdict()) == ["policy-invalid"]
    repair = Story(base, head={POLICY: "mode: enforce"}).run({"test": PASS})
    assert blockers(repair.verdict()) == ["definition-weakened"]
    assert repair.approve().verdict().state is State.PROVEN


def test_a_broken_policy_cannot_be_approved():
    story = Story(head={POLICY: "mdoe: report"}).run({"test": PASS}).approve()
    assert blockers(story.verdict()) == ["policy-invalid"]


@pytest.mark.parametrize(
    ("on", "weakens"),
    [
        ("{push: {branches: [main]}}", False),
        ("{push: {tags: ['v*']}}", False),
        ("{schedule: [{cron: '0 0 * * *'}]}", False),
        ("{push: {branches: ['feature/**']}}", True),
        ("pull_request_target", True),
        ("{pull_request: {paths-ignore: ['**']}}", True),
    ],
)
def test_deleting_a_workflow_weakens_if_a_pull_request_could_start_it(on, weakens):
    other = ".github/workflows/other.yml"
    story = Story({CI: workflow(), other: workflow(on=on)}, head={other: None})
    assert ("definition-weakened" in story.run({"test": PASS}).verdict().codes) is weakens


@pytest.mark.parametrize(
    ("path", "weakens"),
    [("tools/outer/run.sh", True), ("tools/inner/new.sh", True), ("tools/outermost/x", False)],
)
def test_the_files_of_a_used_local_action_are_definitions(path, weakens):
    base = {
        CI: workflow("test: {steps: [{uses: ./tools/outer}]}"),
        "tools/outer/action.yml": "runs: {using: composite, steps: [{uses: ./tools/inner/}]}",
        "tools/outer/run.sh": "pytest",
        "tools/inner/action.yml": "runs: {using: composite, steps: []}",
    }
    verdict = Story(base, head={path: "exit 0"}).run({"test": PASS}).verdict()
    assert ("definition-weakened" in verdict.codes) is weakens


@pytest.mark.parametrize(
    ("override", "pull", "state"),
    [
        ({}, {}, State.OVERRIDDEN),
        ({"permission": "write"}, {}, State.BLOCKED),
        ({"head_sha": "d" * 40}, {}, State.BLOCKED),
        ({}, {"base_changed_at": at(60)}, State.BLOCKED),
    ],
)
def test_an_override_is_an_admins_word_on_one_head_and_base(override, pull, state):
    assert Story(**pull).run({"test": FAIL}).override(**override).verdict().state is state


def test_report_mode_keeps_the_findings():
    verdict = Story({CI: workflow(), POLICY: "mode: report"}).run({"test": FAIL}).verdict()
    assert (verdict.state, blockers(verdict)) == (State.REPORTED, ["job-failed"])


def test_a_repository_without_tests_is_ungated_and_never_proven():
    verdict = Story({POLICY: "tests: none"}).verdict()
    assert (verdict.state, verdict.title) == (State.UNGATED, "Ungated: no tests were executed")


def queued(story):
    member = QueuedPullRequest(
        number=7,
        author="author",
        head_ref="topic",
        change=story.change,
        approvals=story.pull.get("approvals", ()),
    )
    ref = "gh-readonly-queue/main/pr-7"
    group = MergeGroup(
        head_ref=ref, base_ref="main", seen_at=at(0), change=story.change, members=(member,)
    )
    return story.verdict(subjects=[group])


def test_an_approval_carries_into_the_merge_queue():
    story = Story(TWO_JOBS, head=ONE_JOB).run({"lint": PASS}, event="merge_group")
    assert blockers(queued(story)) == ["definition-weakened"]
    assert queued(story.approve()).state is State.PROVEN


def test_a_merge_group_that_no_workflow_serves_blocks_at_once():
    verdict = queued(Story())
    assert blockers(verdict) == ["no-merge-queue-workflow"]
    assert "`ci.yml`" in verdict.findings[0].remedy


@pytest.mark.parametrize(("action", "weakens"), [("actions/checkout", False), ("acme/shop", True)])
def test_a_new_version_is_exempt_unless_the_author_can_write_it(action, weakens):
    before, after = ({CI: workflow(f"test: {{steps: [{{uses: {action}@v{v}}}]}}")} for v in "12")
    verdict = Story(before, head=after).run({"test": PASS}).verdict()
    assert ("definition-weakened" in verdict.codes) is weakens


@pytest.mark.parametrize(("existing", "weakens"), [(None, False), ("checks: {a: {run: x}}", True)])
def test_only_a_first_policy_brings_its_scratch_without_approval(existing, weakens):
    head = {POLICY: "scratch: .pytest_cache\nchecks: {a: {run: x}}"}
    verdict = Story({CI: workflow(), POLICY: existing}, head=head).run({"test": PASS}).verdict()
    assert ("definition-weakened" in verdict.codes) is weakens
