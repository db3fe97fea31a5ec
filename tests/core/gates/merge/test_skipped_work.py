"""Work that was skipped, replayed or left unfinished is not a result."""

import json

import pytest

from tests.support.facts import CI, GRACE, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.runs import Step
from truegreen_core.verdict.verdict import State

PASS, FAIL, SKIP, CANCELLED = "success", "failure", "skipped", "cancelled"
CALLED = ".github/workflows/called.yml"
ON_LABELS = "{pull_request: {types: [opened, synchronize, reopened, labeled, unlabeled]}}"
NOT_ON_A_LABEL = "github.event.action != 'labeled'"
UNLESS_WAIVED = "!contains(github.event.pull_request.labels.*.name, 'waived')"
DRAFT = "${{ github.event.pull_request.draft }}"
MUST_RUN = "workflows: {must-run: 'ci.yml:test'}"


def story(jobs, on="pull_request", policy=None, called=None, **pull):
    """`lint` has no condition, so that something is always verified."""
    text = f"on: {on}\njobs: {json.dumps({'lint': {}, **jobs})}"
    return Story({CI: text, POLICY: policy, CALLED: called}, **pull)


def ran(told, *attempts, steps=None, **fields):
    """A run in which `lint` passes. `steps` are those of `test` in the last attempt."""
    told.run(*({"lint": PASS, **attempt} for attempt in attempts), **fields)
    if steps is not None:
        run = told.runs.pop()
        listed = {"Set up job": PASS, **steps, "Complete job": PASS}
        update = {"steps": tuple(Step(name=n, conclusion=c) for n, c in listed.items())}
        jobs = [
            job.model_copy(update=update)
            if (job.name, job.attempt) == ("test", run.attempt)
            else job
            for job in run.jobs
        ]
        told.runs.append(run.model_copy(update={"jobs": tuple(jobs)}))
    return told


def finding(verdict, code):
    return next(each for each in verdict.findings if each.code == code)


def step(condition):
    return {"steps": [{"run": "make", "if": condition}]}


@pytest.mark.parametrize(
    ("steps", "title"),
    [
        ({"Run make": SKIP}, "1 job"),
        ({"Pre Run a/b@v1": PASS, "Run a/b@v1": SKIP, "Post Run a/b@v1": SKIP}, "1 job"),
        ({"Initialize containers": PASS, "Run make": SKIP, "Stop containers": PASS}, "1 job"),
        ({"Build a/b@v1": PASS, "Pull ghcr.io/a/b:1": PASS, "Run make": SKIP}, "1 job"),
        ({}, "2 jobs"),
        ({"Find changes": PASS, "Run make": SKIP}, "2 jobs"),
        ({"Build docs": PASS, "Run make": SKIP}, "2 jobs"),
        ({"Post comment": PASS, "Run make": SKIP}, "2 jobs"),
    ],
)
def test_a_green_job_is_proof_only_if_a_step_of_its_own_ran(steps, title):
    told = ran(story({"test": step("vars.X")}), {"test": PASS}, steps=steps)
    assert told.verdict().title == f"Proven: {title} passed"


@pytest.mark.parametrize(
    ("condition", "policy", "expected"),
    [
        ("vars.X", None, []),
        ("vars.X", MUST_RUN, ["job-must-run"]),
        ("github.event_name == 'pull_request'", None, ["job-skipped-without-cause"]),
        ("contains(needs.*.result, 'failure')", MUST_RUN, []),
    ],
)
def test_a_job_whose_steps_were_all_skipped_needs_a_reason(condition, policy, expected):
    jobs = {"test": {"needs": "lint", **step(condition)}, "after": {"needs": "test"}}
    told = story(jobs, policy=policy)
    ran(told, {"test": PASS, "after": PASS}, steps={"Run make": SKIP})
    assert blockers(told.verdict()) == expected


@pytest.mark.parametrize("checkout", [SKIP, PASS])
def test_skipping_the_step_that_failed_undoes_no_failure(checkout):
    told = story({"test": step(NOT_ON_A_LABEL)}, ON_LABELS)
    ran(told, {"test": FAIL}, steps={"Checkout": PASS, "Run make": FAIL})
    ran(told, {"test": PASS}, steps={"Checkout": checkout, "Run make": SKIP})
    assert blockers(told.verdict()) == ["job-failed"]
    ran(told, {"test": PASS}, steps={"Checkout": PASS, "Run make": PASS})
    assert told.verdict().state is State.PROVEN


@pytest.mark.parametrize("by_rerun", [False, True])
def test_a_summary_with_nothing_left_to_report_undoes_its_failure(by_rerun):
    summary = {"needs": "unit", "if": "always()", **step("contains(needs.*.result, 'failure')")}
    told = story({"unit": {}, "test": summary})
    red, green = {"unit": FAIL, "test": FAIL}, {"unit": PASS, "test": PASS}
    attempts = (red, green) if by_rerun else (green,)
    ran(told if by_rerun else ran(told, red), *attempts, steps={"Run make": SKIP})
    assert told.verdict().state is State.PROVEN


def detector(output="${{ steps.look.outputs.go }}", **fields):
    look = {"id": "look", "run": "./look"} | fields.pop("look", {})
    return {"outputs": {"go": output, "draft": DRAFT}, "steps": [look], **fields}


IF_GO = {"needs": "changes", "if": "needs.changes.outputs.go == 'true'"}


@pytest.mark.parametrize(
    ("changes", "is_stale"),
    [
        (detector("${{ !github.event.pull_request.draft }}"), True),
        (detector(look={"run": f"./look {DRAFT}"}), True),
        (detector(look={"env": {"EARLY": DRAFT}}), True),
        (detector(look={"run": "./look $EARLY"}, env={"EARLY": DRAFT}), True),
        (detector(look={"run": "gh pr view --json isDraft"}), True),
        (detector(env={"UNUSED": DRAFT}), False),
        (detector(), False),
    ],
)
def test_a_skip_by_a_draft_flag_that_was_handed_on_goes_stale(changes, is_stale):
    told = story({"changes": changes, "test": IF_GO}, draft_toggled_at=(at(15),))
    ran(told, {"changes": PASS, "test": SKIP})
    assert blockers(told.verdict()) == ["stale-draft-skip"] * is_stale
    assert ran(told, {"changes": PASS, "test": SKIP}).verdict().state is State.PROVEN


def test_the_draft_flag_is_followed_into_and_out_of_a_called_workflow():
    called = """
    on:
      workflow_call:
        inputs: {early: {type: boolean}}
        outputs: {go: {value: '${{ jobs.look.outputs.go }}'}}
    jobs: {look: {outputs: {go: '${{ !inputs.early }}'}}}
    """
    jobs = {"changes": {"uses": f"./{CALLED}", "with": {"early": DRAFT}}, "test": IF_GO}
    told = story(jobs, called=called, draft_toggled_at=(at(15),))
    ran(told, {"changes / look": PASS, "test": SKIP})
    assert blockers(told.verdict()) == ["stale-draft-skip"]


@pytest.mark.parametrize("checkout", [SKIP, PASS])
@pytest.mark.parametrize(
    ("condition", "is_stale"), [("!github.event.pull_request.draft", True), ("vars.X", False)]
)
def test_a_step_that_was_skipped_for_a_draft_goes_stale(checkout, condition, is_stale):
    told = story({"test": step(condition)}, draft_toggled_at=(at(15),))
    ran(told, {"test": PASS}, steps={"Checkout": checkout, "Run make": SKIP})
    assert blockers(told.verdict()) == ["stale-draft-skip"] * is_stale
    assert ran(told, {"test": PASS}, steps={"Run make": PASS}).verdict().state is State.PROVEN


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (IF_GO, ["job-skipped-after-failure"]),
        (IF_GO | {"continue-on-error": True}, []),
        (IF_GO | {"if": "vars.X"}, []),
        (IF_GO | {"if": "github.event_name == 'push' && needs.changes.outputs.go"}, []),
    ],
)
def test_the_output_of_a_job_that_was_allowed_to_fail_excuses_no_skip(test, expected):
    jobs = {"changes": detector(**{"continue-on-error": True}), "test": test}
    broken = {"changes": FAIL, "test": SKIP}
    assert blockers(ran(story(jobs), broken, conclusion=PASS).verdict()) == expected
    assert ran(story(jobs), broken, {"changes": PASS, "test": SKIP}).verdict().state is State.PROVEN


@pytest.mark.parametrize("first", [{}, {"lint": CANCELLED, "test": SKIP}])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (NOT_ON_A_LABEL, ["job-unfinished"]),
        (f"{NOT_ON_A_LABEL} && vars.X", ["job-unfinished"]),
        ("github.event.label.name == 'preview'", []),
        ("github.actor != 'dependabot[bot]'", []),
        ("vars.X", []),
    ],
)
def test_a_labels_run_may_not_skip_what_the_run_that_it_cancelled_owed(first, condition, expected):
    told = story({"test": {"needs": "lint", "if": condition}}, ON_LABELS)
    ran(told.run(first, conclusion=CANCELLED), {"test": SKIP})
    assert blockers(told.verdict()) == expected


def test_a_labels_run_does_not_stand_in_for_a_run_that_never_started():
    told = ran(story({"test": {"if": NOT_ON_A_LABEL}}, ON_LABELS), {"test": SKIP})
    assert told.verdict().state is State.WAITING
    assert blockers(told.verdict(now=GRACE)) == ["job-skipped-without-cause"]


@pytest.mark.parametrize(
    ("test", "policy", "is_waived"),
    [
        ({"if": UNLESS_WAIVED}, None, True),
        ({"if": UNLESS_WAIVED}, MUST_RUN, False),
        ({"if": f"{UNLESS_WAIVED} && {NOT_ON_A_LABEL}"}, None, False),
        ({"if": UNLESS_WAIVED, "needs": "first"}, None, False),
        ({"if": "github.event.label.name != 'waived'"}, None, False),
        ({"if": "vars.X"}, None, False),
    ],
)
def test_only_the_pull_requests_labels_waive_a_failure(test, policy, is_waived):
    told = story({"first": {"if": NOT_ON_A_LABEL}, "test": test}, ON_LABELS, policy)
    ran(ran(told, {"first": PASS, "test": FAIL}), {"first": SKIP, "test": SKIP})
    assert blockers(told.verdict()) == ([] if is_waived else ["job-failed"])
    assert ("job-failure-waived" in told.verdict().codes) is is_waived
    assert blockers(ran(told, {"first": PASS, "test": FAIL}).verdict()) == ["job-failed"]


def test_a_label_waives_a_failure_by_skipping_the_jobs_only_step():
    told = ran(story({"test": step(UNLESS_WAIVED)}, ON_LABELS), {"test": FAIL})
    verdict = ran(told, {"test": PASS}, steps={"Run make": SKIP}).verdict()
    assert verdict.title == "Proven: 1 job passed"


COMPUTED = {"test": {"needs": "lint", "strategy": {"matrix": "${{ fromJSON(vars.M) }}"}}}
BOTH = {"test (1)": PASS, "test (2)": PASS}


@pytest.mark.parametrize("again", [{"test (1)": PASS}, {}])
def test_a_rerun_may_not_lose_a_leg_of_a_computed_matrix(again):
    told = ran(story(COMPUTED), BOTH, again)
    assert set(blockers(told.verdict())) == {"job-missing"}
    assert ran(story(COMPUTED), BOTH, again, BOTH).verdict().state is State.PROVEN
    assert ran(told, {"test (1)": PASS}).verdict().state is State.PROVEN


def test_a_list_of_only_the_repeated_legs_loses_none():
    told = story(COMPUTED).run({"lint": PASS, **BOTH, "test (2)": FAIL}, {"test (2)": PASS})
    assert told.verdict().state is State.PROVEN


def legs(condition, versions, **job):
    matrix = {"strategy": {"matrix": {"v": versions}}}
    return {"if": condition, "name": "test ${{ matrix.v }}", **matrix, **job}


@pytest.mark.parametrize("is_call", [False, True])
@pytest.mark.parametrize(
    ("versions", "state"), [([3], State.PROVEN), ([1, 2, 3], State.PROVEN), ([1, 3], State.BLOCKED)]
)
def test_legs_that_two_jobs_name_alike_go_to_the_job_that_ran(is_call, versions, state):
    call = {"uses": f"./{CALLED}"} if is_call else {}
    jobs = {"quick": legs("!vars.ALL", [3], **call), "full": legs("vars.ALL", [1, 2, 3], **call)}
    told = story(jobs, called=workflow("build: {}", on="workflow_call"))
    passed = {f"test {v}" + " / build" * is_call: PASS for v in versions}
    assert ran(told, {"test ${{ matrix.v }}": SKIP, **passed}).verdict().state is state


def test_of_two_jobs_with_one_name_the_one_with_a_condition_was_skipped():
    told = story({"other": {"name": "test", "if": "vars.X"}, "test": {}})
    told.run([("lint", PASS), ("test", PASS), ("test", SKIP)])
    assert told.verdict().state is State.PROVEN


def test_a_namesakes_pass_does_not_cover_for_a_job_that_must_run():
    def verdict(other):
        jobs = {"test": {"if": "vars.X"}, "other": {"name": other, "if": "!vars.X"}}
        listed = [("lint", PASS), ("test", PASS), (other, SKIP)]
        return story(jobs, policy=MUST_RUN).run(listed).verdict()

    assert "give it a `name`" in finding(verdict("test"), "job-must-run").remedy
    assert verdict("other").state is State.PROVEN


def test_a_known_condition_says_which_of_two_jobs_ran():
    jobs = {"quick": legs("false", [3]), "full": legs("true", [1, 2, 3])}
    verdict = ran(story(jobs), {"test ${{ matrix.v }}": SKIP, "test 3": PASS}).verdict()
    assert blockers(verdict) == ["job-missing"] * 2


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (IF_GO | {"if": "needs.changes.outputs.code == 'true'"}, "`code`, which `changes` lacks"),
        (IF_GO | {"needs": "lint"}, "`changes`, which it does not need"),
        (IF_GO | {"if": "needs.changes.outputs.code || vars.X"}, None),
        (IF_GO | {"if": "needs.changes.outputs.GO"}, None),
        (IF_GO | {"if": "false"}, None),
    ],
)
def test_a_condition_on_an_output_that_is_not_there_is_noted(test, cause):
    told = ran(story({"changes": detector(), "test": test}), {"changes": PASS, "test": SKIP})
    notes = [each.found for each in told.verdict().findings if each.code == "job-never-runs"]
    assert told.verdict().state is State.PROVEN
    assert [cause in note for note in notes] == ([True] if cause else [])


@pytest.mark.parametrize(
    ("condition", "is_noted"), [("inputs.all == 'true'", True), ("inputs.all == false", False)]
)
def test_a_boolean_input_that_is_compared_with_text_is_noted(condition, is_noted):
    on = "{workflow_call: {inputs: {all: {type: boolean}}}}"
    called = workflow(f'test: {{if: "{condition}"}}', on)
    told = story({"call": {"uses": f"./{CALLED}", "with": {"all": True}}}, called=called)
    assert ("job-never-runs" in ran(told, {"call / test": SKIP}).verdict().codes) is is_noted


def test_a_skip_that_came_through_another_job_names_where_it_began():
    jobs = {
        "image": {"if": "vars.X"},
        "build": {"needs": "image", "if": "always()"},
        "test": {"needs": "build", "if": "needs.build.result == 'success'"},
    }
    verdict = ran(story(jobs), {"image": SKIP, "build": PASS, "test": SKIP}).verdict()
    [reason] = [each.found for each in verdict.findings if "`test`" in each.headline]
    assert "it needs `image`, which did not run" in reason


@pytest.mark.parametrize(
    ("on", "remedy"),
    [
        ("pull_request", "push a commit (an empty one will do), or close and reopen"),
        ("{pull_request: {types: [opened, synchronize]}}", "push a commit (an empty one will do)."),
        ("push", "push a commit (an empty one will do)."),
        ("{push: {paths: ['src/**']}}", "push a change that its path filter matches."),
    ],
)
def test_a_remedy_offers_only_what_starts_the_workflow(on, remedy):
    assert remedy in finding(story({}, on).verdict(now=GRACE), "workflow-never-started").remedy
