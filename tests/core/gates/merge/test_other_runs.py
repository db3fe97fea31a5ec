"""What a workflow's other runs mean: its `push` twin, its other events, and its older runs."""

import pytest

from tests.support.facts import CI, GRACE, POLICY, Story, at, blockers, workflow
from truegreen_core.gates.merge.extra_facts import earlier_push_runs_wanted
from truegreen_core.gates.merge.scope import scopes_of
from truegreen_core.verdict.verdict import State

PASS, FAIL, SKIP, CANCELLED = "success", "failure", "skipped", "cancelled"
OTHER = ".github/workflows/other.yml"
BOTH = "[push, pull_request]"
IN_TWIN = "lint: {}\ntest: {if: \"github.event_name == 'push'\"}"
SHARED = (
    "concurrency: {group: '${{ github.workflow }}-${{ github.head_ref || github.ref_name }}'}\n"
)


@pytest.mark.parametrize(
    ("twin", "state"),
    [
        ({"lint": PASS, "test": PASS}, State.PROVEN),
        ({"lint": CANCELLED, "test": PASS}, State.PROVEN),
        ({"lint": PASS, "test": None}, State.WAITING),
        ({"lint": PASS, "test": CANCELLED}, State.BLOCKED),
        (None, State.BLOCKED),
    ],
)
def test_a_job_that_runs_only_in_the_twin_is_required_there(twin, state):
    story = Story({CI: workflow(IN_TWIN, BOTH)}).run({"lint": PASS, "test": SKIP})
    if twin:
        story.run(twin, event="push")
    assert story.verdict(now=GRACE).state is state


@pytest.mark.parametrize(("first", "state"), [(PASS, State.BLOCKED), (CANCELLED, State.PROVEN)])
def test_a_job_that_an_output_left_to_the_twin_must_finish_there(first, state):
    jobs = "first: {}\ntest: {needs: first, if: needs.first.outputs.duplicate != 'true'}"
    story = Story({CI: workflow(jobs, BOTH)}).run({"first": first, "test": CANCELLED}, event="push")
    assert story.run({"first": PASS, "test": SKIP}).verdict().state is state


def test_a_job_that_neither_run_starts_asks_nothing_of_the_twin():
    jobs = "lint: {}\ndeploy: {if: \"github.ref == 'refs/heads/main'\"}"
    story = Story({CI: workflow(jobs, BOTH)}).run({"lint": PASS, "deploy": SKIP})
    assert story.verdict(now=GRACE).state is State.PROVEN


@pytest.mark.parametrize(("jobs", "wanted"), [(IN_TWIN, (CI,)), ("test: {}", ())])
def test_a_filtered_twins_earlier_run_is_read_only_if_it_owes_a_job(jobs, wanted):
    facts = Story({CI: workflow(jobs, "{push: {paths: ['src/**']}, pull_request: {}}")}).facts()
    assert earlier_push_runs_wanted(scopes_of(facts)[0]) == wanted


@pytest.mark.parametrize(
    ("group", "job", "twin", "state"),
    [
        (SHARED, "{}", PASS, State.PROVEN),
        (SHARED, "{}", None, State.WAITING),
        (SHARED, "{}", FAIL, State.BLOCKED),
        (SHARED, "{if: \"github.event_name == 'pull_request'\"}", SKIP, State.BLOCKED),
        ("concurrency: '${{ github.ref }}'\n", "{}", PASS, State.BLOCKED),
        ("", "{}", PASS, State.BLOCKED),
    ],
)
def test_a_twin_that_cancels_the_run_stands_in_if_it_ran_every_job(group, job, twin, state):
    story = Story({CI: group + workflow(f"lint: {{}}\ntest: {job}", BOTH)})
    story.run({"lint": CANCELLED, "test": CANCELLED})
    verdict = story.run({"lint": PASS, "test": twin}, event="push").verdict()
    assert verdict.state is state
    assert ("push-run-stands-in" in verdict.codes) is (state is not State.BLOCKED)


def test_a_twin_stands_in_for_no_failure_and_no_later_cancellation():
    files = {CI: SHARED + workflow(on=BOTH)}
    failed = Story(files).run({"test": FAIL}).run({"test": CANCELLED})
    assert failed.run({"test": PASS}, event="push").verdict().state is State.BLOCKED
    later = Story(files).run({"test": PASS}, event="push").run({"test": CANCELLED})
    assert later.verdict().state is State.BLOCKED


@pytest.mark.parametrize("event", ["pull_request_target", "pull_request_review"])
@pytest.mark.parametrize(
    ("policy", "result", "state"),
    [
        (None, None, State.WAITING),
        (None, PASS, State.PROVEN),
        (None, FAIL, State.BLOCKED),
        ("workflows: {ignore: 'other.yml:test'}", None, State.PROVEN),
    ],
)
def test_a_run_that_has_started_and_could_block_is_awaited(event, policy, result, state):
    story = Story({CI: workflow(), OTHER: workflow(on=event), POLICY: policy}).run({"test": PASS})
    assert story.run({"test": result}, path=OTHER, event=event).verdict().state is state


def test_removing_a_label_lifts_the_job_that_fails_while_it_is_there():
    hold = "hold: {if: \"contains(github.event.pull_request.labels.*.name, 'hold')\"}"
    story = Story({CI: workflow(), OTHER: workflow(hold, "pull_request_target")}).run(
        {"test": PASS}
    )
    for result, expected in ((FAIL, ["job-failed"]), (SKIP, [])):
        story.run({"hold": result}, path=OTHER, event="pull_request_target")
        assert blockers(story.verdict()) == expected
    assert "job-failure-waived" in story.verdict().codes


def rerun_late(story, *attempts):
    """The oldest run, whose last attempt starts after every other run has ended."""
    run = story.run(*attempts, created_at=at(1), started_at=at(90)).runs.pop()
    late = {"started_at": at(90), "completed_at": at(91)}
    jobs = [job.model_copy(update=late) if job.attempt > 1 else job for job in run.jobs]
    story.runs.append(run.model_copy(update={"jobs": tuple(jobs)}))
    return story.verdict()


@pytest.mark.parametrize(
    ("newer", "older", "state"),
    [
        ([FAIL], PASS, State.BLOCKED),
        ([PASS], FAIL, State.PROVEN),
        ([CANCELLED], PASS, State.PROVEN),
        ([FAIL, CANCELLED], PASS, State.BLOCKED),
    ],
)
def test_a_rerun_replaces_only_the_result_of_its_own_run(newer, older, state):
    story = Story().run(*({"test": each} for each in newer))
    assert rerun_late(story, {"test": older}, {"test": older}).state is state


def test_a_rerun_of_an_older_run_does_not_replace_a_failure_to_start():
    story = Story().run(conclusion="startup_failure")
    assert blockers(rerun_late(story, {"test": PASS}, {"test": PASS})) == ["run-failed"]


@pytest.mark.parametrize("event", ["pull_request", "push"])
@pytest.mark.parametrize("file", ["ci.yml", "other.yml"])
@pytest.mark.parametrize("must_run", [True, False])
def test_a_job_that_the_base_gained_blocks_an_older_branch_if_it_must_run(event, file, must_run):
    jobs = "test: {}\naudit: {}" if file == "ci.yml" else "audit: {}"
    policy = f"workflows: {{must-run: '{file}:audit'}}" if must_run else None
    tip = {f".github/workflows/{file}": workflow(jobs, event), POLICY: policy}
    story = Story({CI: workflow(on=event)}, tip=tip).run({"test": PASS}, event=event)
    verdict = story.verdict(now=GRACE)
    assert blockers(verdict) == ["job-must-run"] * must_run
    assert "must-run-unmatched" not in verdict.codes


@pytest.mark.parametrize(("audit", "expected"), [(PASS, []), (SKIP, ["job-must-run"])])
def test_a_run_that_has_the_gained_job_needs_no_update(audit, expected):
    policy = "workflows: {must-run: 'ci.yml:audit'}"
    tip = {CI: workflow("test: {}\naudit: {if: vars.X}"), POLICY: policy}
    assert blockers(Story(tip=tip).run({"test": PASS, "audit": audit}).verdict()) == expected


@pytest.mark.parametrize(
    ("step", "expected"), [("uses: acme/truegreen@v1", ["receipt-missing"]), ("run: make", [])]
)
def test_the_actions_step_inside_parallel_owes_a_receipt(step, expected):
    jobs = f"test: {{steps: [{{parallel: [{{run: make lint}}, {{{step}}}]}}]}}"
    assert blockers(Story({CI: workflow(jobs)}).run({"test": PASS}).verdict()) == expected
