"""What a cancelled run leaves behind, as under `concurrency` with `cancel-in-progress`."""

import pytest

from tests.support.facts import CI, Story, blockers, workflow
from truegreen_core.verdict.verdict import State

SUMMARY = "test: {}\nall-green: {needs: test, if: always()}"
BOTH_PASS = {"test": "success", "all-green": "success"}
CALLED = ".github/workflows/called.yml"
LEGS = {"test (a)": "success", "test (b)": "success"}


def with_twin(jobs, **fields):
    story = Story({CI: workflow(SUMMARY, on="[push, pull_request]")})
    return story.run(jobs, event="push", **fields).run(BOTH_PASS).verdict()


def test_a_summary_job_that_reports_a_cancelled_twin_does_not_block():
    verdict = with_twin({"test": "cancelled", "all-green": "failure"}, conclusion="cancelled")
    assert verdict.state is State.PROVEN


@pytest.mark.parametrize("test", ["failure", "success"])
def test_a_failure_of_its_own_blocks_in_a_cancelled_twin(test):
    verdict = with_twin({"test": test, "all-green": "failure"}, conclusion="cancelled")
    assert "job-failed" in blockers(verdict)


def test_a_cancelled_run_with_a_summary_job_is_told_as_unfinished():
    story = Story({CI: workflow(SUMMARY)})
    story.run({"test": "cancelled", "all-green": "failure"}, conclusion="cancelled")
    assert blockers(story.verdict()) == ["job-unfinished"] * 2


@pytest.mark.parametrize("by_rerun", [False, True])
@pytest.mark.parametrize(
    ("job", "cancelled_as", "then"),
    [
        ("strategy: {matrix: {os: [a, b]}}", "test", LEGS),
        (
            "name: 'test (${{ matrix.os }})', strategy: {matrix: '${{ fromJSON(vars.M) }}'}",
            "test (${{ matrix.os }})",
            LEGS,
        ),
        (f"uses: ./{CALLED}", "test", {"test / unit": "success"}),
        ("if: needs.changes.outputs.code", "test", {"test": "skipped"}),
        ("if: github.event.action != 'labeled', strategy: {matrix: {os: [a, b]}}", "test", LEGS),
    ],
)
def test_a_job_cancelled_before_its_turn_is_left_to_the_successor(
    job, cancelled_as, then, by_rerun
):
    story = Story(
        {
            CI: workflow(f"changes: {{}}\ntest: {{needs: changes, {job}}}"),
            CALLED: workflow("unit: {}", on="workflow_call"),
        }
    )
    first, second = {"changes": "cancelled", cancelled_as: "cancelled"}, {"changes": "success"}
    assert set(blockers(story.run(first).verdict())) >= {"job-unfinished"}
    if by_rerun:
        story.runs.clear()
        story.run(first, second | then)
    else:
        story.run(second | then)
    assert story.verdict().state is State.PROVEN


@pytest.mark.parametrize(
    ("condition", "build"),
    [("github.event.action != 'labeled'", "cancelled"), ("needs.build.outputs.go", "success")],
)
def test_a_run_that_may_skip_for_another_reason_does_not_excuse_the_cancelled_job(condition, build):
    story = Story({CI: workflow(f'build: {{}}\ntest: {{needs: build, if: "{condition}"}}')})
    story.run({"build": build, "test": "cancelled"}).run({"build": "success", "test": "skipped"})
    assert blockers(story.verdict()) == ["job-unfinished"]
