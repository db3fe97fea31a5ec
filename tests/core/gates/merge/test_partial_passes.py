"""A green job that left out some of its work, or left it to another run."""

import json

import pytest

from tests.support.facts import CI, GRACE, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.runs import Step
from truegreen_core.verdict.verdict import State

PASS, FAIL, SKIP, CANCELLED = "success", "failure", "skipped", "cancelled"
ON_LABELS = "{pull_request: {types: [opened, synchronize, labeled]}}"
BOTH = "[push, pull_request]"
NOT_ON_A_LABEL = "github.event.action != 'labeled'"
READY = "!github.event.pull_request.draft"
ON_PUSH = "github.event_name == 'push'"
RAN = {"Run ./build": PASS, "Run ./test": PASS, "Run ./alert": SKIP}
LEFT_OUT = RAN | {"Run ./test": SKIP}
MARKED_READY = {"draft_toggled_at": (at(15),)}


def story(jobs, on="pull_request", top="", **pull):
    return Story({CI: f"{top}on: {on}\njobs: {json.dumps({'lint': {}, **jobs})}"}, **pull)


def job(condition=None, step=(), **fields):
    test = {"run": "./test\n./more", "if": condition, **dict(step)}
    return {"steps": [{"run": "./build"}, test, {"run": "./alert", "if": "failure()"}], **fields}


def ran(told, results, steps=(), **fields):
    """`steps` are those of `test`."""
    run = told.run({"lint": PASS, **results}, **fields).runs.pop()
    listed = {"steps": tuple(Step(name=n, conclusion=c) for n, c in dict(steps).items())}
    jobs = [each.model_copy(update=listed) if each.name == "test" else each for each in run.jobs]
    told.runs.append(run.model_copy(update={"jobs": tuple(jobs)}))
    return told


@pytest.mark.parametrize(
    ("detector", "steps", "expected"),
    [(FAIL, LEFT_OUT, ["job-skipped-after-failure"]), (FAIL, RAN, []), (PASS, LEFT_OUT, [])],
)
def test_a_failed_detector_excuses_no_skipped_step(detector, steps, expected):
    test = job("needs.changes.outputs.go != 'false'", needs="changes")
    told = story({"changes": {"continue-on-error": True, "outputs": {"go": "x"}}, "test": test})
    ran(told, {"changes": detector, "test": PASS}, steps, conclusion=PASS)
    assert blockers(told.verdict()) == expected


@pytest.mark.parametrize(
    ("result", "steps", "expected"),
    [
        (CANCELLED, LEFT_OUT | {"Run ./build": CANCELLED}, ["job-unfinished"]),
        (CANCELLED, {}, ["job-unfinished"]),
        (FAIL, LEFT_OUT | {"Run ./build": FAIL}, ["job-skipped-without-cause"]),
        (PASS, RAN, []),
    ],
)
def test_a_labels_run_may_not_skip_a_step_that_no_run_reached(result, steps, expected):
    told = ran(story({"test": job(NOT_ON_A_LABEL)}, ON_LABELS), {"test": result}, steps)
    assert blockers(ran(told, {"test": PASS}, LEFT_OUT).verdict(now=GRACE)) == expected
    assert ran(told, {"test": PASS}, RAN).verdict(now=GRACE).state is State.PROVEN


def test_a_step_that_only_a_label_starts_is_not_owed():
    told = story({"test": job("github.event.label.name == 'preview'")}, ON_LABELS)
    ran(ran(told, {"test": CANCELLED}), {"test": PASS}, LEFT_OUT)
    assert told.verdict(now=GRACE).state is State.PROVEN


@pytest.mark.parametrize(
    ("step", "name"),
    [({}, "Run ./test"), ({"name": "Unit"}, "Unit"), ({"name": "On ${{ runner.os }}"}, "On Linux")],
)
@pytest.mark.parametrize("result", [PASS, SKIP])
def test_a_draft_goes_stale_only_if_the_step_that_reads_the_flag_was_skipped(step, name, result):
    told = story({"test": job(f"{READY} || vars.ALWAYS", step)}, **MARKED_READY)
    ran(told, {"test": PASS}, {"Run ./build": PASS, name: result, "Run ./alert": SKIP})
    assert blockers(told.verdict()) == ["stale-draft-skip"] * (result == SKIP)


def test_a_labels_run_that_skips_the_job_does_not_renew_a_drafts_pass():
    told = story({"test": job(READY, **{"if": NOT_ON_A_LABEL})}, ON_LABELS, **MARKED_READY)
    ran(ran(told, {"test": PASS}, LEFT_OUT), {"test": SKIP})
    assert blockers(told.verdict()) == ["stale-draft-skip"]


@pytest.mark.parametrize(
    ("test", "is_stale"),
    [
        (job(step={"env": {"FULL": f"${{{{ {READY} }}}}"}}), True),
        (job(env={"FULL": f"${{{{ {READY} }}}}"}), True),
        (job(step={"run": f"./test ${{{{ {READY} && '--all' || '' }}}}"}), True),
        (job(step={"run": "gh release create --draft ${{ github.sha }}"}), False),
    ],
)
def test_a_pass_goes_stale_if_its_command_was_given_the_draft_flag(test, is_stale):
    told = ran(story({"test": test}, **MARKED_READY), {"test": PASS}, RAN)
    assert blockers(told.verdict()) == ["stale-draft-skip"] * is_stale
    assert ran(told, {"test": PASS}, RAN).verdict().state is State.PROVEN


@pytest.mark.parametrize("name", ["FULL", "OTHER"])
def test_the_draft_flag_is_followed_through_a_variable_that_a_step_sets(name):
    test = job("env.FULL != 'no'")
    test["steps"].insert(0, {"run": f'echo "{name}=no" >> $GITHUB_ENV', "if": READY[1:]})
    told = ran(story({"test": test}, **MARKED_READY), {"test": PASS}, LEFT_OUT)
    assert blockers(told.verdict()) == ["stale-draft-skip"] * (name == "FULL")


@pytest.mark.parametrize("output", [f"${{{{ {READY} }}}}", "x"])
def test_legs_that_were_computed_from_the_draft_flag_go_stale(output):
    test = {"needs": "plan", "strategy": {"matrix": "${{ fromJSON(needs.plan.outputs.legs) }}"}}
    told = story({"plan": {"outputs": {"legs": output}}, "test": test}, **MARKED_READY)
    ran(told, {"plan": PASS, "test (1)": PASS})
    assert blockers(told.verdict()) == ["stale-draft-skip"] * (output != "x")


@pytest.mark.parametrize(("twin", "state"), [(CANCELLED, State.BLOCKED), (PASS, State.PROVEN)])
def test_a_job_whose_steps_run_only_in_the_twin_is_required_there(twin, state):
    told = story({"test": {"steps": [{"run": "./test", "if": ON_PUSH}]}}, BOTH)
    ran(ran(told, {"test": PASS}, {"Run ./test": SKIP}), {"test": twin}, event="push")
    assert told.verdict().state is state


@pytest.mark.parametrize(("condition", "state"), [(ON_PUSH, State.WAITING), (None, State.PROVEN)])
def test_a_twin_that_has_a_step_of_its_own_is_awaited(condition, state):
    told = ran(story({"test": job(condition)}, BOTH), {"test": PASS})
    assert ran(told, {"test": None}, event="push").verdict().state is state


def test_a_twin_stands_in_although_its_summary_had_nothing_to_report():
    step = {"run": "exit 1", "if": "contains(needs.*.result, 'failure')"}
    summary = {"needs": "lint", "if": "always()", "steps": [step]}
    told = story(
        {"test": summary}, BOTH, "concurrency: ${{ github.head_ref || github.ref_name }}\n"
    )
    told.run({"lint": CANCELLED, "test": CANCELLED})
    ran(told, {"test": PASS}, {"Run exit 1": SKIP}, event="push")
    assert told.verdict().state is State.PROVEN


def test_tests_that_were_cancelled_under_pull_request_target_block_until_they_finish():
    other = {"path": ".github/workflows/other.yml", "event": "pull_request_target"}
    told = Story({CI: workflow("lint: {}"), other["path"]: workflow(on=other["event"])})
    told.run({"lint": PASS}).run({"test": CANCELLED}, **other)
    assert blockers(told.verdict()) == ["job-unfinished"]
    assert told.run({"test": PASS}, **other).verdict().state is State.PROVEN


@pytest.mark.parametrize("twin", [CANCELLED, PASS])
@pytest.mark.parametrize(
    ("step", "is_owed"),
    [
        ({"run": "./ci"}, True),
        ({"uses": "acme/deploy-and-verify@v1"}, True),
        ({"uses": "./.github/actions/deploy"}, True),
        ({"run": "pytest -q\ntwine upload dist/*"}, True),
        ({"run": "make deploy check"}, True),
        ({"run": "./deploy-check.sh"}, True),
        ({"run": "npm publish --dry-run"}, True),
        ({"run": "./deploy $(./ci)"}, True),
        ({"run": "echo FULL=1 >> $GITHUB_ENV"}, True),
        ({"run": "./ci", "if": f"{ON_PUSH} || vars.FULL"}, True),
        ({"run": "./ci", "if": "github.ref == 'refs/heads/main'"}, False),
        ({"run": "./ci", "if": f"{ON_PUSH} && failure()"}, False),
        ({"run": "./ci", "if": None}, False),
        ({"run": "./ci $GITHUB_EVENT_NAME", "if": None}, True),
        ({"run": "./ci", "env": {"FULL": f"${{{{ {ON_PUSH} }}}}"}, "if": None}, True),
        ({"run": "cd site && ./ship latest"}, False),
        ({"run": "./deploy staging"}, False),
        ({"run": "./tests/deploy.sh"}, True),
        ({"run": "cd e2e && ./upload"}, True),
        ({"run": "./deploy --verify"}, True),
        ({"name": "Smoke test", "run": "make deploy"}, True),
        ({"run": "twine upload --repository testpypi dist/*"}, False),
        ({"run": "docker build ."}, True),
        ({"uses": "docker/login-action@v3"}, False),
        ({"uses": "actions/cache@v4"}, False),
        ({"uses": "aws-actions/configure-aws-credentials@v4"}, True),
        ({"uses": "actions/upload-artifact@v4"}, False),
        ({"uses": "codecov/codecov-action@v5"}, False),
    ],
)
def test_a_twin_is_required_for_a_step_of_its_own_that_may_verify(step, is_owed, twin):
    told = story({"test": {"steps": [{"run": "./build"}, {"if": ON_PUSH, **step}]}}, BOTH)
    ran(ran(told, {"test": PASS}), {"test": twin}, event="push")
    assert blockers(told.verdict()) == ["job-unfinished"] * (is_owed and twin == CANCELLED)


@pytest.mark.parametrize(
    ("commands", "policy", "is_owed"),
    [
        (["./ci"], None, True),
        (["./ci", "./deploy"], None, True),
        (["npm ci"], None, True),
        (["npm ci", "npm run deploy"], None, False),
        (["./deploy"], "workflows: {must-run: ['ci.yml:extra']}", True),
    ],
)
def test_a_cancelled_twin_owes_a_job_of_its_own_unless_it_only_delivers(commands, policy, is_owed):
    steps = [{"uses": "actions/checkout@v4"}, *({"run": each} for each in commands)]
    jobs = json.dumps({"lint": {}, "extra": {"if": ON_PUSH, "steps": steps}})
    told = Story({CI: f"on: {BOTH}\njobs: {jobs}", POLICY: policy})
    ran(ran(told, {"extra": SKIP}), {"extra": CANCELLED}, event="push")
    assert ("job-unfinished" in blockers(told.verdict())) is is_owed
    assert (told.verdict().state is State.PROVEN) is not is_owed


@pytest.mark.parametrize(("twin", "expected"), [(CANCELLED, ["job-unfinished"]), (PASS, [])])
def test_a_twin_is_required_for_a_leg_that_only_it_has(twin, expected):
    exclude = [{"os": "${{ github.event_name == 'pull_request' && 'mac' || 'none' }}"}]
    matrix = {"os": ["linux", "mac"], "exclude": exclude}
    told = story({"test": job(strategy={"matrix": matrix})}, BOTH)
    ran(told, {"test (linux)": PASS})
    ran(told, {"test (linux)": PASS, "test (mac)": twin}, event="push")
    assert blockers(told.verdict()) == expected


@pytest.mark.parametrize(
    ("command", "state"), [("./ci", State.BLOCKED), ("gh pr comment -b Done", State.PROVEN)]
)
def test_a_twin_does_not_stand_in_for_a_step_that_it_never_runs(command, state):
    test = job("github.event_name == 'pull_request'", {"run": command})
    told = story({"test": test}, BOTH, "concurrency: ${{ github.head_ref || github.ref_name }}\n")
    told.run({"lint": CANCELLED, "test": CANCELLED})
    assert ran(told, {"test": PASS}, event="push").verdict().state is state
    assert ran(told, {"test": PASS}).verdict().state is State.PROVEN


def test_a_job_that_is_named_for_tests_is_owed_whatever_its_script_is_called():
    told = story({"e2e": {"if": ON_PUSH, "steps": [{"run": "./deploy"}]}}, BOTH)
    ran(ran(told, {"e2e": SKIP}), {"e2e": CANCELLED}, event="push")
    assert blockers(told.verdict()) == ["job-unfinished"]


@pytest.mark.parametrize(("place", "expected"), [(0, ["job-unfinished"]), (1, [])])
def test_a_delivery_does_not_excuse_a_variable_that_the_tests_get_only_on_a_push(place, expected):
    steps = [{"run": "./ci"}, {"if": ON_PUSH, "run": "npm publish"}]
    steps.insert(place, {"if": ON_PUSH, "run": "echo FULL=1 >> $GITHUB_ENV"})
    told = story({"test": {"steps": steps}}, BOTH)
    ran(ran(told, {"test": PASS}), {"test": CANCELLED}, event="push")
    assert blockers(told.verdict()) == expected


@pytest.mark.parametrize("loser", ["push", "pull_request"])
def test_runs_that_cancel_each_other_and_are_both_needed_are_told_how_to_stop(loser):
    def played(group, *attempts):
        test = job(f"github.event_name == '{loser}'", {"run": "docker build ."})
        told = story({"test": test}, BOTH, f"concurrency: {group}\n")
        for event in ("pull_request", "push"):
            results = attempts if event == loser else [PASS]
            told.run(*({"lint": each, "test": each} for each in results), event=event)
        return told.verdict()

    shared, addition = "${{ github.head_ref || github.ref_name }}", "${{ github.event_name }}"

    def is_advised(group):
        remedies = [each.remedy for each in played(group, CANCELLED).findings if each.blocks]
        assert remedies
        return all(f"add `{addition}` to their concurrency group" in each for each in remedies)

    assert is_advised(shared)
    assert not is_advised(shared + addition)
    assert played(shared, CANCELLED, PASS).state is State.PROVEN
    assert played(shared + addition, PASS).state is State.PROVEN
