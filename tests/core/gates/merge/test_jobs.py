"""Expected jobs against executed ones."""

import pytest

from tests.support.facts import CI, POLICY, Story, at, blockers, workflow
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.gates.merge.decide import decide
from truegreen_core.verdict.verdict import State

PASS, FAIL, SKIP, CANCELLED = "success", "failure", "skipped", "cancelled"


def story(jobs, policy=None, **more):
    return Story({CI: workflow(jobs), POLICY: policy}, **more)


def test_a_passed_job_proves_the_commit():
    verdict = Story().run({"test": PASS}).verdict()
    assert (verdict.state, verdict.title) == (State.PROVEN, "Proven: 1 job passed")


def test_stored_facts_give_the_same_verdict():
    facts = Story().run({"test": FAIL}).facts()
    assert decide(CommitFacts.model_validate_json(facts.model_dump_json())) == decide(facts)


@pytest.mark.parametrize("conclusion", [FAIL, "timed_out", "neutral", "stale", "something_new"])
def test_only_success_passes(conclusion):
    assert blockers(Story().run({"test": conclusion}).verdict()) == ["job-failed"]


def test_a_failure_is_named_before_the_skip_that_it_caused():
    verdict = story("deploy: {needs: test}\ntest: {}").run({"test": FAIL, "deploy": SKIP}).verdict()
    assert blockers(verdict) == ["job-failed", "job-skipped-after-failure"]
    assert verdict.title == "Blocked: `test` in `ci.yml` failed, and 1 more"
    assert verdict.runs_to_repeat == (1,)


def test_a_failure_blocks_while_the_run_goes_on():
    verdict = story("a: {}\nb: {}").run({"a": FAIL, "b": None}).verdict()
    assert blockers(verdict) == ["job-failed"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("github.event_name == 'pull_request'", ["job-skipped-without-cause"]),
        ("always()", ["job-skipped-without-cause"]),
        ("github.base_ref == 'main'", ["job-skipped-without-cause"]),
        ("github.ref == 'refs/heads/main'", []),
        ("failure()", []),
        ("needs.a.outputs.changed == 'true'", []),
        ("contains(github.event.pull_request.labels.*.name, 'full')", []),
    ],
)
def test_a_skip_needs_a_condition_that_can_be_false(condition, expected):
    jobs = f'a: {{}}\nb: {{needs: a, if: "{condition}"}}'
    assert blockers(story(jobs).run({"a": PASS, "b": SKIP}).verdict()) == expected


def test_a_skip_follows_through_needs():
    jobs = "a: {}\nb: {if: false}\nc: {needs: b}"
    verdict = story(jobs).run({"a": PASS, "b": SKIP, "c": SKIP}).verdict()
    assert verdict.state is State.PROVEN
    assert [f.found for f in verdict.findings if f.code == "job-skipped"] == [
        "Its condition is `false`.",
        "It needs `b`, which did not run.",
    ]


def test_an_ignored_failure_does_not_excuse_the_jobs_that_need_it():
    told = story("a: {}\nbench: {}\ntest: {needs: bench}", "workflows: {ignore: 'ci.yml:bench'}")
    verdict = told.run({"a": PASS, "bench": FAIL, "test": SKIP}).verdict()
    assert blockers(verdict) == ["job-skipped-after-failure"]


def test_an_ignored_job_is_not_waited_for():
    told = story("a: {}\nbench: {}", "workflows: {ignore: 'ci.yml:bench'}")
    assert told.run({"a": PASS, "bench": None}).verdict().state is State.PROVEN


def test_a_job_still_to_come_is_waited_for_beside_an_ignored_one():
    told = story("a: {}\nbench: {}\nb: {needs: a}", "workflows: {ignore: 'ci.yml:bench'}")
    assert told.run({"a": PASS, "bench": None}).verdict().state is State.WAITING


def test_the_ignore_line_keeps_the_entries_that_are_there():
    verdict = story("bench: {}", "workflows: {ignore: x.yml}").run({"bench": FAIL}).verdict()
    assert '`ignore: ["x.yml", "ci.yml:bench"]`' in verdict.findings[0].remedy


def test_must_run_beats_the_jobs_own_condition():
    told = story("a: {}\nb: {if: false}", "workflows: {must-run: 'ci.yml:b'}")
    assert blockers(told.run({"a": PASS, "b": SKIP}).verdict()) == ["job-must-run"]


def test_a_missing_leg_is_named():
    told = story("test: {strategy: {matrix: {os: [linux, mac]}}}").run({"test (linux)": PASS})
    assert told.verdict().title == "Blocked: `test (mac)` in `ci.yml` did not run"


@pytest.mark.parametrize(
    ("legs", "expected"),
    [([PASS, PASS], []), ([PASS], ["job-missing"]), ([PASS, FAIL], ["job-failed"])],
)
def test_legs_that_share_a_name_are_counted(legs, expected):
    jobs = "t: {name: '${{ matrix.os }}', strategy: {matrix: {os: [linux], py: [1, 2]}}}"
    assert blockers(story(jobs).run([("linux", each) for each in legs]).verdict()) == expected


def test_exclusive_jobs_may_share_a_name():
    jobs = "a: {name: test, if: false}\nb: {name: test}"
    assert story(jobs).run([("test", SKIP), ("test", PASS)]).verdict().state is State.PROVEN


def test_a_shared_name_cannot_hide_a_failure_behind_a_tolerant_job():
    jobs = "a: {name: test, continue-on-error: true}\nb: {name: test}"
    assert blockers(story(jobs).run([("test", PASS), ("test", FAIL)]).verdict()) == ["job-failed"]


@pytest.mark.parametrize(
    ("legs", "expected"),
    [
        ({"test (x)": PASS, "test (y)": PASS}, []),
        ({"test (x)": PASS, "test (y)": FAIL}, ["job-failed"]),
        ({"test": SKIP}, ["job-skipped-without-cause"]),
        ({}, ["job-missing"]),
    ],
)
def test_a_computed_matrix_needs_one_leg_and_all_that_appeared(legs, expected):
    matrix = "'${{ fromJSON(needs.plan.outputs.m) }}'"
    jobs = f"plan: {{}}\ntest: {{needs: plan, strategy: {{matrix: {matrix}}}}}"
    assert blockers(story(jobs).run({"plan": PASS, **legs}).verdict()) == expected


@pytest.mark.parametrize(
    ("tolerance", "run", "expected"),
    [
        ("true", PASS, []),
        ("false", PASS, ["job-failed"]),
        ("'${{ vars.SOFT }}'", PASS, []),
        ("'${{ vars.SOFT }}'", FAIL, ["job-failed"]),
    ],
)
def test_continue_on_error(tolerance, run, expected):
    told = story(f"a: {{}}\nb: {{continue-on-error: {tolerance}}}")
    assert blockers(told.run({"a": PASS, "b": FAIL}, conclusion=run).verdict()) == expected


def test_an_allowed_failure_alone_verifies_nothing():
    told = story("a: {continue-on-error: true}").run({"a": FAIL}, conclusion=PASS)
    assert blockers(told.verdict()) == ["nothing-verified"]


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        ({"call / x": PASS, "call / y": SKIP}, []),
        ({"call / y": SKIP}, ["job-missing"]),
        ({"call / x": SKIP, "call / y": SKIP}, ["job-skipped-without-cause"]),
        ({"call": SKIP}, ["job-skipped-without-cause"]),
    ],
)
def test_a_called_workflows_jobs_are_each_required(inner, expected):
    files = {
        CI: workflow("a: {}\ncall: {uses: ./.github/workflows/inner.yml}"),
        ".github/workflows/inner.yml": workflow("x: {}\ny: {if: false}", on="workflow_call"),
    }
    assert blockers(Story(files).run({"a": PASS, **inner}).verdict()) == expected


def test_an_unreadable_called_workflow_is_judged_by_what_appeared():
    told = story("call: {uses: acme/ci/.github/workflows/x.yml@v1}")
    verdict = told.run({"call / x": PASS, "call / y": SKIP}).verdict()
    assert verdict.state is State.PROVEN
    assert "legs-unknown" in verdict.codes


def test_a_job_that_no_file_explains_blocks_by_failing():
    assert blockers(Story().run({"test": PASS, "other": FAIL}).verdict()) == ["job-failed"]


def test_a_job_that_only_a_failure_starts_is_forgotten_after_a_good_rerun():
    told = story("test: {}\nalert: {needs: test, if: failure()}")
    told.run({"test": FAIL, "alert": FAIL}, {"test": PASS, "alert": SKIP})
    assert told.verdict().state is State.PROVEN


def test_a_rerun_that_skips_by_chance_undoes_no_failure():
    told = story("a: {}\ntest: {if: vars.RUN}")
    told.run({"a": PASS, "test": FAIL}, {"a": PASS, "test": SKIP})
    assert blockers(told.verdict()) == ["job-failed"]


@pytest.mark.parametrize(
    "condition", ["!github.event.pull_request.draft", "!github.event.pull_request.draft && vars.X"]
)
@pytest.mark.parametrize(("ready_at", "stale"), [(50, True), (10, True), (5, False)])
def test_a_skip_from_the_time_as_a_draft_goes_stale(condition, ready_at, stale):
    told = story(f'a: {{}}\ntest: {{if: "{condition}"}}', draft_toggled_at=(at(ready_at),))
    verdict = told.run({"a": PASS, "test": SKIP}).verdict()
    assert ("stale-draft-skip" in blockers(verdict)) is stale


def test_a_cancelled_job_is_not_replaced_by_a_skip():
    told = story("a: {}\ntest: {if: \"github.event.action != 'labeled'\"}")
    told.run({"a": PASS, "test": CANCELLED}).run({"a": PASS, "test": SKIP})
    assert blockers(told.verdict()) == ["job-unfinished"]
