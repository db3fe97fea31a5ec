"""Which workflows are owed, and which runs count."""

import pytest

from tests.support.facts import CI, GRACE, HEAD, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.runs import ExternalCheck
from truegreen_core.facts.subjects import EarlierPushRun, PullRequest
from truegreen_core.gates.merge.extra_facts import earlier_push_runs_wanted
from truegreen_core.gates.merge.scope import scopes_of
from truegreen_core.verdict.verdict import State

PASS, FAIL, SKIP, CANCELLED = "success", "failure", "skipped", "cancelled"
OTHER = ".github/workflows/other.yml"
LATE = GRACE + 200


def test_a_missing_run_is_awaited_until_the_grace_period_ends():
    assert Story().verdict().recheck_at == at(GRACE)
    assert blockers(Story().verdict(now=GRACE)) == ["workflow-never-started"]


@pytest.mark.parametrize(
    ("facts", "pull", "cause"),
    [
        ({"head_message": "Tidy [skip ci]"}, {}, "[skip ci]"),
        ({"head_message": "Tidy\n\nskip-checks: true\n"}, {}, "[skip ci]"),
        ({"disabled_workflows": (CI,)}, {}, "disabled"),
        ({}, {"has_conflict": True}, "conflict"),
    ],
)
def test_the_likely_cause_of_silence_is_given(facts, pull, cause):
    story = Story(**pull)
    story.facts_fields = facts
    assert cause in story.verdict(now=LATE).findings[0].found


@pytest.mark.parametrize(
    ("on", "state"),
    [
        ("{pull_request: {paths: ['docs/**']}}", State.PROVEN),
        ("{pull_request: {branches: [stable]}}", State.PROVEN),
        ("{push: {paths: ['docs/**']}}", State.PROVEN),
        ("{push: {branches: [main]}}", State.BLOCKED),
        ("{pull_request: {types: [labeled]}}", State.BLOCKED),
        ("workflow_dispatch", State.BLOCKED),
    ],
)
def test_nothing_is_required_only_where_a_filter_says_so(on, state):
    assert Story({CI: workflow(on=on)}).verdict().state is state


def test_a_pull_request_cannot_bring_its_own_filter():
    story = Story({}, head={CI: workflow(on="{pull_request: {paths: ['none/**']}}")})
    assert blockers(story.verdict()) == ["nothing-verified"]


def test_a_cut_file_list_proves_no_filter_unmatched():
    files = {CI: workflow(on="{pull_request: {paths: ['docs/**']}}")}
    verdict = Story(files, changed=ChangedFiles(paths=("a",), complete=False)).verdict(now=LATE)
    assert "uncertain" in verdict.findings[0].found


@pytest.mark.parametrize(
    "stranger",
    [
        {"event": "workflow_dispatch"},
        {"event": "pull_request_target"},
        {"event": "push"},
        {"head_sha": "d" * 40},
        {"head_branch": "another"},
        {"head_repository_id": 99},
        {"created_at": at(-5)},
        {"path": OTHER},
    ],
)
def test_a_green_run_of_something_else_proves_nothing(stranger):
    verdict = Story().run({"test": PASS}, **stranger).verdict(now=LATE)
    assert blockers(verdict) == ["workflow-never-started"]


@pytest.mark.parametrize(
    ("runs", "state"),
    [
        ([FAIL, PASS], State.PROVEN),
        ([PASS, FAIL], State.BLOCKED),
        ([CANCELLED, PASS], State.PROVEN),
        ([PASS, CANCELLED], State.BLOCKED),
        ([FAIL, None], State.WAITING),
        ([PASS, None], State.WAITING),
        ([None, PASS], State.WAITING),
        ([FAIL, SKIP], State.BLOCKED),
        ([PASS, SKIP], State.PROVEN),
    ],
)
def test_the_latest_execution_decides(runs, state):
    story = Story({CI: workflow("test: {if: vars.X}")})
    for conclusion in runs:
        story.run({"test": conclusion})
    assert story.verdict().state is state


@pytest.mark.parametrize("conclusion", ["startup_failure", FAIL, "something_new"])
def test_a_run_without_jobs_that_did_not_succeed_blocks_at_once(conclusion):
    assert blockers(Story().run(conclusion=conclusion).verdict()) == ["run-failed"]


def test_a_failed_run_whose_jobs_all_passed_blocks():
    assert blockers(Story().run({"test": PASS}, conclusion=FAIL).verdict()) == ["run-failed"]


def test_a_new_attempt_waits_before_it_has_jobs():
    story = Story().run({"test": PASS}, {}, status="queued", conclusion=None)
    assert story.verdict().state is State.WAITING


def test_jobs_that_a_partial_rerun_leaves_out_keep_their_receipts():
    story = Story({CI: workflow("a: {}\nb: {}")}).run({"a": PASS, "b": FAIL}, {"b": PASS})
    assert [finding.found for finding in story.verdict().findings] == [
        "Commit `aaaaaaa`, attempt 1, carried over.",
        "Commit `aaaaaaa`, attempt 2.",
    ]


def test_a_run_deleted_before_its_end_was_read_blocks():
    story = Story().run({"test": PASS}).run(status="in_progress", conclusion=None, deleted=True)
    assert blockers(story.verdict()) == ["run-unfinished"]


def test_a_forks_run_waits_for_approval_past_the_grace_period():
    story = Story(head_repository_id=2).run(conclusion="action_required")
    assert story.verdict(now=LATE).codes == {"run-awaiting-approval"}


@pytest.mark.parametrize(
    ("twin", "state"),
    [(None, State.PROVEN), (CANCELLED, State.PROVEN), (FAIL, State.BLOCKED)],
)
def test_the_push_twin_blocks_only_by_failing(twin, state):
    story = Story({CI: workflow(on="[push, pull_request]")}).run({"test": PASS})
    assert story.run({"test": twin}, event="push").verdict().state is state


@pytest.mark.parametrize(("twin", "state"), [(None, State.WAITING), (PASS, State.PROVEN)])
def test_the_push_twin_is_required_when_it_does_all_the_work(twin, state):
    files = {CI: workflow("test: {if: \"github.event_name == 'push'\"}", "[push, pull_request]")}
    story = Story(files).run({"test": SKIP}).run({"test": twin}, event="push")
    assert story.verdict().state is state


@pytest.mark.parametrize(
    ("earlier", "since", "state"),
    [
        (PASS, "docs/a.md", State.PROVEN),
        (FAIL, "docs/a.md", State.BLOCKED),
        (PASS, "src/app.py", State.WAITING),
    ],
)
def test_an_earlier_push_run_stands_while_its_files_do(earlier, since, state):
    story = Story({CI: workflow(on="{push: {paths: ['src/**']}}")})
    facts = story.facts()
    assert earlier_push_runs_wanted(scopes_of(facts)[0]) == (CI,)
    run = story.run({"test": earlier}, event="push", head_sha="d" * 40).runs.pop()
    changed = ChangedFiles(paths=(since,))
    story.pull["earlier_push_runs"] = (EarlierPushRun(run=run, changed_since=changed),)
    assert story.verdict().state is state


def test_a_changed_base_needs_a_new_run_and_not_a_rerun():
    story = Story(base_changed_at=at(15)).run({"test": PASS}, {"test": PASS}, started_at=at(20))
    assert blockers(story.verdict()) == ["stale-base"]
    assert story.run({"test": PASS}).verdict().state is State.PROVEN


def test_two_pull_requests_from_one_branch_cannot_cover_for_each_other():
    story = Story().run({"test": FAIL}).run({"test": PASS})
    both = [PullRequest(**story.pull), PullRequest(**story.pull | {"number": 8, "base_ref": "dev"})]
    verdict = story.verdict(subjects=both)
    assert blockers(verdict) == ["job-failed"]
    assert "shared-head" in verdict.codes


@pytest.mark.parametrize(
    "ran", [{"test": PASS, "old": PASS}, {"Tests": PASS, "new": PASS}], ids=["before", "after"]
)
def test_jobs_that_the_base_changed_meanwhile_do_not_block(ran):
    base = {CI: workflow("test: {}\nold: {}")}
    tip = {CI: workflow("test: {name: Tests}\nnew: {}"), OTHER: workflow()}
    verdict = Story(base, tip=tip).run(ran).verdict()
    assert verdict.state is State.PROVEN
    assert "base-moved" in verdict.codes


def test_what_both_versions_share_and_what_the_head_adds_are_required():
    story = Story(
        head={CI: workflow("test: {}\nmine: {}")}, tip={CI: workflow("test: {}\ntheirs: {}")}
    )
    verdict = story.run({"theirs": PASS}).verdict()
    assert [finding.headline for finding in verdict.findings if finding.blocks] == [
        "`test` in `ci.yml` did not run",
        "`mine` in `ci.yml` did not run",
    ]


def test_a_workflow_that_the_base_renamed_must_run_under_one_name():
    filtered = {".github/workflows/docs.yml": workflow(on="{pull_request: {paths: [docs]}}")}
    story = Story({CI: workflow(), **filtered}, tip={CI: None, OTHER: workflow()})
    assert story.verdict().state is State.WAITING
    assert blockers(story.verdict(now=LATE)) == ["nothing-verified"]
    assert story.run({"test": PASS}, path=OTHER).verdict().state is State.PROVEN


def test_a_broken_workflow_blocks_with_its_line():
    verdict = Story(head={OTHER: "on: pull_request\njobs:\n  a: {needs: b}\n"}).verdict()
    assert verdict.title == f"Blocked: `{OTHER}:3` cannot be read"


@pytest.mark.parametrize(
    ("app", "conclusion", "now", "state"),
    [
        (254, PASS, 100, State.PROVEN),
        (254, "neutral", 100, State.BLOCKED),
        (15368, PASS, 100, State.WAITING),
        (15368, PASS, LATE, State.BLOCKED),
    ],
)
def test_an_external_check_counts_only_from_its_app(app, conclusion, now, state):
    story = Story({CI: workflow(), POLICY: "external: [{name: cover, app: 254}]"})
    check = ExternalCheck(id=1, name="cover", app_id=app, status="completed", conclusion=conclusion)
    story.facts_fields = {"external_checks": (check,)}
    assert story.run({"test": PASS}, head_sha=HEAD).verdict(now).state is state
