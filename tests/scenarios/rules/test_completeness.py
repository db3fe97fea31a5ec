"""Every job that should have run did run, and every skip has a reason."""

import pytest

from tests.support.scenarios import PASS, POLICY, START_A_RUN, matrix, section, workflow

ON_PUSH_ONLY = {"if": "github.event_name == 'push'"}
GRID = matrix(os=["linux", "mac"], py=["3.11", "3.12"])
LEGS = ["test (linux, 3.11)", "test (linux, 3.12)", "test (mac, 3.11)", "test (mac, 3.12)"]
COMPUTED = workflow(
    plan={}, test={"needs": "plan", **matrix(part="${{ fromJSON(needs.plan.outputs.parts) }}")}
)


def test_a_job_skipped_after_a_failure_blocks_naming_the_failure(open_pull, see):
    pull = open_pull(workflow(test={}, **{"deploy-check": {"needs": "test"}}))
    pull.run("ci.yml", {"test": "failure", "deploy-check": "skipped"})

    assert pull.github_allows_merge(["deploy-check"])
    see.blocked(
        pull,
        "Blocked: test in ci.yml failed",
        "**Next step:** Fix the failure and push",
        "`deploy-check` in `ci.yml` was skipped because `test` did not pass",
    )


@pytest.mark.parametrize(
    ("job", "why"),
    [
        ({"needs": "build"}, "it has no condition"),
        ({"if": "github.event_name == 'pull_request'"}, "== 'pull_request'` is true"),
    ],
)
def test_a_skip_without_a_cause_blocks(open_pull, see, job, why):
    pull = open_pull(workflow(build={}, test=job))
    pull.run("ci.yml", {"build": "success", "test": "skipped"})

    see.blocked(pull, "test in ci.yml was skipped but should have run", why, START_A_RUN)


def test_a_must_run_job_may_not_be_skipped_even_by_its_own_condition(open_pull, see):
    files = workflow(build={}, test={"if": "vars.RUN_TESTS"})
    pull = open_pull(files | {POLICY: "workflows: {must-run: ['ci.yml:test']}"})
    pull.run("ci.yml", {"build": "success", "test": "skipped"})
    see.blocked(pull, "test in ci.yml was skipped but must run", "`must-run`", "Meet the job's")

    pull.run("ci.yml", {"build": "success", "test": "success"})
    see.proven(pull, "2 jobs passed")


def test_a_skip_by_its_own_condition_or_a_need_is_not_required_nor_passed(open_pull, see):
    pull = open_pull(workflow(test={}, deploy=ON_PUSH_ONLY, announce={"needs": "deploy"}))
    pull.run("ci.yml", {"test": "success", "deploy": "skipped", "announce": "skipped"})

    check = see.proven(pull, "Proven: 1 job passed")
    assert "Its condition is `github.event_name == 'push'`" in section(check, "Not required")
    assert "It needs `deploy`, which did not run" in section(check, "Not required")
    assert "deploy" not in section(check, "Proven")
    assert "announce" not in section(check, "Proven")


def test_a_repository_with_no_workflow_and_no_policy_is_blocked(open_pull, see):
    pull = open_pull({"README.md": "A shop.\n"})

    see.blocked(pull, "nothing was verified", "Add a workflow", "`tests: none`")


def test_the_way_out_for_a_repository_without_tests_works(open_pull, see):
    pull = open_pull({"README.md": "A shop.\n"}, {POLICY: "tests: none"})
    see.blocked(pull, "Blocked")

    pull.review()
    see.neutral(pull, "Ungated", "It is not proven")


def test_a_run_in_which_every_job_was_skipped_verified_nothing(open_pull, see):
    pull = open_pull(workflow(test=ON_PUSH_ONLY))
    pull.run("ci.yml", {"test": "skipped"})

    see.blocked(pull, "nothing was verified", "Every expected job was skipped", "Meet the cond")


def test_a_job_that_does_not_exist_yet_is_waited_for(gate, open_pull, see):
    pull = open_pull(workflow(build={}, test={"needs": "build"}))
    run = pull.start_run("ci.yml", ["build"])
    run.finish_job("build")
    gate.advance(600)
    gate.sweep()
    see.waiting(pull, "ci.yml has not finished", "`test`")

    run.finish(PASS)
    see.proven(pull, "2 jobs passed")


def test_jobs_of_one_name_in_two_workflows_do_not_stand_in_for_each_other(open_pull, see):
    pull = open_pull(workflow("front.yml") | workflow("back.yml"))
    slow = pull.start_run("back.yml", ["test"])
    pull.run("front.yml", PASS)
    see.waiting(pull, "back.yml has not finished")

    slow.finish_job("test", "failure")
    see.blocked(pull, "test in back.yml failed")
    slow.finish()
    check = see.blocked(pull, "test in back.yml failed")
    assert "`test` in `front.yml` passed" in section(check, "Proven")


def test_a_missing_matrix_leg_is_named(open_pull, see):
    pull = open_pull(workflow(test=GRID))
    pull.run("ci.yml", dict.fromkeys(LEGS[:3], "success"))

    see.blocked(pull, "test (mac, 3.12) in ci.yml did not run", "re-run all jobs")


@pytest.mark.parametrize("name", ["test", "test on ${{ matrix.os }}"])
def test_a_matrix_skipped_by_its_condition_is_one_skip(open_pull, see, name):
    pull = open_pull(workflow(lint={}, test={"name": name, **GRID, **ON_PUSH_ONLY}))
    pull.run("ci.yml", {"lint": "success", name: "skipped"})

    check = see.proven(pull, "1 job passed")
    assert section(check, "Not required").count("was skipped") == 1


@pytest.mark.parametrize("name", ["test", "test on ${{ matrix.os }}"])
def test_a_matrix_skipped_without_a_cause_is_one_blocker(open_pull, see, name):
    pull = open_pull(workflow(lint={}, test={"name": name, **GRID}))
    pull.run("ci.yml", {"lint": "success", name: "skipped"})

    check = see.blocked(pull, "test in ci.yml was skipped but should have run")
    assert "more" not in check.title


def test_a_computed_matrix_needs_one_leg_and_every_leg_that_appeared(open_pull, see):
    pull = open_pull(COMPUTED)
    pull.run("ci.yml", {"plan": "success"})
    see.blocked(pull, "test in ci.yml did not run", "At least one leg")

    run = pull.run("ci.yml", {"plan": "success", "test (a)": "success", "test (b)": "failure"})
    see.blocked(pull, "test (b) in ci.yml failed")

    run.rerun_failed().finish()
    see.proven(pull, "3 jobs passed", "is not known in advance")


def test_a_call_that_cannot_be_read_needs_one_job_and_all_that_appeared(open_pull, see):
    pull = open_pull(workflow(lint={}, test={"uses": "other/hidden/.github/workflows/t.yml@v1"}))
    pull.run("ci.yml", {"lint": "success"})
    see.blocked(pull, "test in ci.yml did not run")

    jobs = {"lint": "success", "test / unit": "success", "test / browser": "failure"}
    run = pull.run("ci.yml", jobs)
    see.blocked(pull, "test / browser in ci.yml failed")

    run.rerun_failed().finish()
    see.proven(pull, "3 jobs passed", "is not known in advance")


@pytest.mark.parametrize("conclusion", ["startup_failure", "failure"])
def test_a_run_that_fails_without_jobs_blocks_at_once(open_pull, see, conclusion):
    pull = open_pull(workflow() | workflow("slow.yml"))
    pull.start_run("slow.yml", ["test"])
    pull.start_run("ci.yml").fail_to_start(conclusion)

    see.blocked(pull, "ci.yml failed to start", f"`{conclusion}`", "read GitHub's error")


def test_a_failure_is_allowed_only_in_the_leg_where_continue_on_error_holds(open_pull, see):
    job = {"continue-on-error": "${{ matrix.py == 'next' }}", **matrix(py=["stable", "next"])}
    pull = open_pull(workflow(test=job))
    results = {"test (stable)": "failure", "test (next)": "success"}
    pull.start_run("ci.yml").finish(results, conclusion="success")
    see.blocked(pull, "test (stable) in ci.yml failed")

    results = {"test (stable)": "success", "test (next)": "failure"}
    pull.start_run("ci.yml").finish(results, conclusion="success")
    check = see.proven(pull, "1 job passed")
    assert "`test (next)` in `ci.yml` failed, which is allowed" in section(check, "Not required")


def test_an_unknown_continue_on_error_holds_only_if_the_run_succeeded(open_pull, see):
    pull = open_pull(workflow(test={}, canary={"continue-on-error": "${{ vars.LENIENT }}"}))
    run = pull.start_run("ci.yml", ["test", "canary"])
    run.finish_job("canary", "failure")
    see.waiting(pull)
    run.finish()
    see.blocked(pull, "canary in ci.yml failed")

    run.rerun_failed().finish({"canary": "failure"}, conclusion="success")
    see.proven(pull, "1 job passed", "failed, which is allowed")


def test_a_local_reusable_workflow_owes_each_of_its_jobs(open_pull, see):
    called = workflow("tests.yml", on="workflow_call", unit={}, browser={})
    pull = open_pull(workflow(test={"uses": "./.github/workflows/tests.yml"}) | called)
    pull.run("ci.yml", {"test / unit": "success"})
    see.blocked(pull, "test / browser in ci.yml did not run")

    pull.run("ci.yml", {"test / unit": "success", "test / browser": "success"})
    see.proven(pull, "2 jobs passed")


def test_a_remote_reusable_workflow_is_read_at_the_commit_that_ran(gate, open_pull, see):
    shared = gate.repository(workflow("tests.yml", on="workflow_call", unit={}, browser={}))
    call = f"{shared.full_name}/.github/workflows/tests.yml@main"
    resolved = {"referenced_workflows": {call: shared.tip()}}
    pull = open_pull(workflow(test={"uses": call}))
    see.waiting(pull, "ci.yml", "`test / unit`, `test / browser`")

    pull.run("ci.yml", {"test / unit": "success"}, **resolved)
    see.blocked(pull, "test / browser in ci.yml did not run")

    run = pull.start_run("ci.yml", ["test / unit", "test / browser"], **resolved)
    shared.commit("main", workflow("tests.yml", on="workflow_call", unit={}, browser={}, new={}))
    run.finish()
    see.proven(pull, "2 jobs passed")
