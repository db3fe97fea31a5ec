"""Evidence counts only for the commit, the attempt and the base that it was made for."""

import pytest

from tests.support.scenarios import (
    CODE,
    DOCS,
    FAIL,
    MORE_CODE,
    PASS,
    PAST_GRACE,
    POLICY,
    START_A_RUN,
    section,
    workflow,
)

UNLESS_LABELLED = workflow(
    on={"pull_request": {"types": ["opened", "synchronize", "labeled"]}},
    test={"if": "github.event.action != 'labeled'"},
)
WEAKER = workflow(test={"steps": [{"run": "true"}]})


def test_the_previous_heads_run_counts_for_that_head_only(gate, open_pull, see):
    pull = open_pull()
    old = pull.start_run("ci.yml", ["test"])
    pull.push(MORE_CODE)
    old.finish()
    see.waiting(pull, "ci.yml")

    gate.advance(PAST_GRACE)
    see.blocked(pull, "ci.yml never started")


def test_a_rerun_after_a_pass_withdraws_it_on_a_new_check_run(open_pull, see):
    pull = open_pull()
    run = pull.run("ci.yml", PASS)
    passed = see.proven(pull)

    run.rerun()
    assert see.waiting(pull, "running again (attempt 2)").id != passed.id
    assert not pull.github_allows_merge(["truegreen"])

    run.finish(FAIL)
    see.blocked(pull, "test in ci.yml failed", "in attempt 2")


def test_rerunning_the_failed_jobs_passes_and_keeps_the_others(open_pull, see):
    pull = open_pull(workflow(lint={}, test={}))
    run = pull.run("ci.yml", {"lint": "success", "test": "failure"})
    see.blocked(pull, "test in ci.yml failed")

    run.rerun_failed()
    see.waiting(pull, "attempt 2")
    run.finish()

    lint, test = section(see.proven(pull, "2 jobs passed"), "Proven").strip().splitlines()[:2]
    assert "`lint`" in lint and "attempt 1, carried over" in lint
    assert "`test`" in test and "attempt 2" in test


@pytest.mark.parametrize("jobs", [["test"], []], ids=["running", "queued"])
def test_a_cancelled_run_blocks_until_its_successor_decides(open_pull, see, jobs):
    pull = open_pull()
    pull.start_run("ci.yml", jobs).cancel()
    see.blocked(pull, "ci.yml did not finish", "cancelled", "**Next step:** Re-run")

    successor = pull.start_run("ci.yml", ["test"])
    see.waiting(pull)
    successor.finish()
    see.proven(pull)


def test_a_run_cancelled_by_its_successor_never_blocks(open_pull, see):
    pull = open_pull()
    first, second = pull.start_run("ci.yml", ["test"]), pull.start_run("ci.yml")
    first.cancel()
    see.waiting(pull)
    assert [check.state for check in pull.check_history()] == ["in_progress"]

    second.finish(FAIL)
    see.blocked(pull, "test in ci.yml failed")


def test_a_later_skip_does_not_replace_a_failure(gate, open_pull, see):
    pull = open_pull(UNLESS_LABELLED)
    pull.run("ci.yml", FAIL)
    gate.advance(60)
    pull.label("ready")
    pull.run("ci.yml", {"test": "skipped"})

    assert pull.github_allows_merge(["test"])
    see.blocked(pull, "test in ci.yml failed")


def test_a_later_skip_does_not_replace_a_pass(gate, open_pull, see):
    pull = open_pull(UNLESS_LABELLED)
    pull.run("ci.yml", PASS)
    gate.advance(60)
    pull.label("ready")
    pull.run("ci.yml", {"test": "skipped"})

    see.proven(pull, "1 job passed")


@pytest.mark.parametrize("new_attempt", [False, True])
def test_a_forks_run_waits_for_approval_and_no_push_run_is_expected(
    gate, open_pull, see, new_attempt
):
    pull = open_pull(workflow() | workflow("push.yml", on="push"), fork=True)
    run = pull.start_run("ci.yml", awaiting_approval=True)
    gate.advance(PAST_GRACE)
    see.waiting(pull, "waits for a maintainer's approval", "must approve the run")

    run.approve(["test"], new_attempt=new_attempt)
    gate.advance(20)
    assert "approval" not in see.waiting(pull).title
    run.finish()
    see.proven(pull, "1 job passed")


@pytest.mark.parametrize("heard_by", ["webhook", "timeline"])
def test_a_changed_base_makes_a_pass_stale_until_a_new_run(gate, open_pull, see, heard_by):
    pull = open_pull()
    pull.repository.create_branch("release")
    run = pull.run("ci.yml", PASS)
    see.proven(pull)

    gate.advance(10)
    if heard_by == "webhook":
        pull.change_base("release")
    else:
        with gate.github.webhooks.lost():
            pull.change_base("release")
        gate.sweep()
    see.blocked(pull, "ci.yml is stale: the base branch was changed", START_A_RUN)

    run.rerun().finish()
    see.blocked(pull, "is stale", "a re-run would do so again")

    pull.close()
    pull.reopen()
    pull.run("ci.yml", PASS)
    see.proven(pull)


def test_two_pull_requests_with_one_head_show_the_worse_verdict(gate, see):
    for_releases = workflow("release.yml", on={"pull_request": {"branches": ["release"]}})
    repository = gate.repository(workflow() | for_releases)
    repository.create_branch("release")
    to_main = repository.open_pull_request(CODE)
    to_main.run("ci.yml", PASS)
    see.proven(to_main)

    gate.advance(10)
    to_release = repository.open_pull_request(branch=to_main.branch, base="release")
    see.waiting(to_main)
    to_release.run("ci.yml", PASS)
    to_release.run("release.yml", FAIL)
    see.blocked(to_main, "test in release.yml failed", f"verdict of `#{to_release.number}`")

    to_release.close()
    see.proven(to_main)


def test_one_run_does_not_prove_a_branch_against_two_bases(gate, see):
    repository = gate.repository(workflow())
    repository.commit("release", DOCS)
    to_main = repository.open_pull_request(CODE)
    to_release = repository.open_pull_request(branch=to_main.branch, base="release")
    to_main.run("ci.yml", PASS)
    see.waiting(to_main)

    run = to_release.run("ci.yml", FAIL)
    see.blocked(to_main, "test in ci.yml failed")
    run.rerun().finish()
    see.proven(to_main)


def test_a_merge_group_is_judged_on_its_own_runs_pushes_included(open_pull, see):
    pull = open_pull(workflow() | workflow("push.yml", on="push", build={}))
    pull.run("ci.yml", PASS)
    pull.run("push.yml", {"build": "success"}, event="push")
    see.proven(pull)

    group = pull.repository.enqueue(pull)
    see.waiting(group)
    group.run("ci.yml", PASS)
    see.waiting(group, "push.yml")
    run = group.run("push.yml", {"build": "failure"}, event="push")
    see.blocked(group, "build in push.yml failed")
    run.rerun().finish()
    see.proven(group, "2 jobs passed")


def test_an_approval_carries_into_the_queue_and_to_the_group_behind(open_pull, see):
    pull = open_pull(change=WEAKER)
    pull.comment("/truegreen approve", by="maintainer")
    pull.run("ci.yml", PASS)
    see.proven(pull)

    behind = pull.repository.enqueue([pull, pull.repository.open_pull_request(DOCS)])
    behind.run("ci.yml", PASS)
    see.proven(behind, "1 job passed", "`maintainer` approved the change")


def test_an_override_does_not_carry_into_the_queue(open_pull, see):
    pull = open_pull(change=WEAKER)
    pull.comment("/truegreen override urgent", by="admin")
    see.neutral(pull, "Overridden")

    # The second group's own pull request changes no definition, but what it would merge does.
    behind = pull.repository.enqueue([pull, pull.repository.open_pull_request(DOCS)])
    for group in (pull.repository.merge_groups[0], behind):
        group.run("ci.yml", PASS)
        see.needs_approval(group, "An override does not carry into the queue")


def test_a_group_that_no_workflow_runs_for_is_blocked_at_once(open_pull, see):
    pull = open_pull(workflow(on="pull_request") | workflow("lint.yml", on="pull_request"))

    group = pull.repository.enqueue(pull)

    remedy = "Add `merge_group:` under `on:` in `ci.yml`, `lint.yml`"
    see.blocked(group, "no workflow runs in the merge queue", remedy)


def test_look_alikes_of_the_expected_job_prove_nothing(gate, open_pull, see):
    pull = open_pull(workflow(on=["pull_request", "workflow_dispatch", "pull_request_target"]))
    pull.run("ci.yml", PASS, event="workflow_dispatch")
    pull.run("ci.yml", PASS, event="pull_request_target")
    pull.repository.checks.post(pull.head, "test")
    pull.repository.checks.post_status(pull.head, "test")
    see.waiting(pull)

    gate.advance(PAST_GRACE)
    check = see.blocked(pull, "ci.yml never started")
    assert not section(check, "Proven")
    # A dispatched run's jobs are kept all the same, since its run receipts can count.
    assert [len(run.jobs) for run in gate.facts(pull).runs] == [1, 1]


def test_a_posted_check_run_does_not_fill_in_for_a_missing_job(open_pull, see):
    pull = open_pull(workflow(lint={}, test={}))
    run = pull.start_run("ci.yml", ["lint"])
    pull.repository.checks.post(pull.head, "test")
    run.finish()

    see.blocked(pull, "test in ci.yml did not run")


def test_the_policy_comes_from_the_base_and_not_from_the_pull_request(open_pull, see):
    pull = open_pull(workflow(lint={}, test={}), {POLICY: "mode: report"})
    pull.run("ci.yml", {"lint": "success", "test": "failure"})

    see.blocked(pull, "the gate no longer blocks any merge", "`test` in `ci.yml` failed")
