"""Everyday events that must reach the check: drafts, re-runs, external checks, policy edits."""

import re

import pytest

from tests.support.scenarios import (
    DOCS,
    FAIL,
    PASS,
    PAST_GRACE,
    POLICY,
    START_A_RUN,
    matrix,
    workflow,
)

ON_LINUX_AND_MAC = matrix(os=["linux", "mac"])
NOT_FOR_DRAFTS = {"if": "${{ !github.event.pull_request.draft }}"}
COVERAGE = {POLICY: "external: [{name: codecov/patch, app: 254}]"}


def test_a_skip_for_a_draft_is_stale_once_it_is_ready(gate, open_pull, see):
    pull = open_pull(workflow(lint={}, test=NOT_FOR_DRAFTS), draft=True)
    run = pull.run("ci.yml", {"lint": "success", "test": "skipped"})
    see.proven(pull, "1 job passed")

    gate.advance(10)
    pull.mark_ready()
    see.blocked(pull, "test in ci.yml is stale", START_A_RUN, "`ready_for_review`")
    run.rerun().finish({"test": "skipped"})
    see.blocked(pull, "test in ci.yml is stale")

    pull.run("ci.yml", {"lint": "success", "test": "success"})
    see.proven(pull, "2 jobs passed")


def test_a_timeline_that_lags_hides_no_stale_skip(gate, open_pull, see):
    condition = {"if": "!github.event.pull_request.draft && vars.TESTS"}
    pull = open_pull(workflow(lint={}, test=condition), draft=True)
    pull.run("ci.yml", {"lint": "success", "test": "skipped"})
    see.proven(pull)

    gate.advance(10)
    gate.github.webhooks.hold()
    pull.mark_ready()
    pull.events.pop()
    gate.github.webhooks.release()
    see.blocked(pull, "test in ci.yml is stale")


def test_a_workflow_that_starts_on_readiness_is_waited_for(gate, open_pull, see):
    on = {"pull_request": {"types": ["opened", "synchronize", "ready_for_review"]}}
    pull = open_pull(workflow(on=on, lint={}, test=NOT_FOR_DRAFTS), draft=True)
    pull.run("ci.yml", {"lint": "success", "test": "skipped"})
    see.proven(pull)

    gate.advance(PAST_GRACE)
    pull.mark_ready()
    see.waiting(pull)
    pull.run("ci.yml", {"lint": "success", "test": "success"})
    see.proven(pull, "2 jobs passed")


def test_a_push_twin_is_not_waited_for_and_blocks_only_by_failing(open_pull, see):
    pull = open_pull(workflow(on=["push", "pull_request"]))
    twin = pull.run("ci.yml", PASS, event="push")
    see.waiting(pull)

    twin.rerun()
    pull.run("ci.yml", PASS)
    see.proven(pull, "1 job passed")
    twin.cancel()
    see.proven(pull, "1 job passed")

    twin.rerun().finish(FAIL)
    see.blocked(pull, "test in ci.yml failed", "`push`")
    twin.rerun()
    see.waiting(pull)
    twin.cancel()
    see.blocked(pull, "test in ci.yml did not finish")
    twin.rerun().finish()
    see.proven(pull, "1 job passed")


def paste_ignore_line(pull, check):
    line = re.search(r"`(ignore: [^`]+)` under `workflows:`", check.summary)[1]
    pull.repository.commit("main", {POLICY: f"workflows:\n  {line}\n"})


def test_a_failed_benchmark_prints_the_line_that_exempts_it(open_pull, see):
    files = workflow(test={}, bench={"name": "Speed", **ON_LINUX_AND_MAC})
    pull = open_pull(files | {POLICY: "workflows: {ignore: [old.yml]}"})
    pull.run("ci.yml", PASS | {"Speed (linux)": "success", "Speed (mac)": "failure"})
    check = see.blocked(pull, "Speed (mac) in ci.yml failed", '["old.yml", "ci.yml:bench"]')

    paste_ignore_line(pull, check)
    see.proven(pull, "1 job passed", "is ignored")


@pytest.mark.parametrize("event", ["pull_request_target", "pull_request_review"])
def test_a_failed_labeller_prints_the_line_that_exempts_it(open_pull, see, event):
    pull = open_pull(workflow() | workflow("labeler.yml", on=event, label={}))
    pull.run("labeler.yml", {"label": "failure"}, event=event)
    pull.run("ci.yml", PASS)
    check = see.blocked(pull, "label in labeler.yml failed", 'ignore: ["labeler.yml:label"]')

    paste_ignore_line(pull, check)
    see.proven(pull, "1 job passed")


def test_an_ignored_job_that_is_still_running_does_not_hold_the_gate(gate, open_pull, see):
    pull = open_pull(workflow(test={}, bench={}) | {POLICY: "workflows: {ignore: [ci.yml:bench]}"})
    run = pull.start_run("ci.yml", ["test", "bench"])
    gate.advance(20)
    gate.advance(600)
    see.waiting(pull)

    run.finish_job("test")
    gate.advance(61)
    see.proven(pull, "1 job passed")

    run.finish({"bench": "failure"})
    see.proven(pull, "1 job passed")


def test_an_external_check_has_a_grace_period_after_the_last_run(gate, open_pull, see):
    pull = open_pull(workflow() | COVERAGE)
    checks = pull.repository.checks
    run = pull.start_run("ci.yml", ["test"])
    gate.advance(900)
    run.finish()
    checks.post(pull.head, "codecov/patch", app_id=999)
    checks.post_status(pull.head, "codecov/patch")
    gate.advance(200)
    see.waiting(pull, "codecov/patch has no result yet")

    gate.advance(101)
    see.blocked(pull, "codecov/patch never arrived", "App 254", "Re-run the job that reports")
    checks.post(pull.head, "codecov/patch", "failure", app_id=254)
    see.blocked(pull, "codecov/patch did not pass")
    checks.post(pull.head, "codecov/patch", app_id=254)
    see.proven(pull, "1 job and 1 check passed")


def test_a_full_matrix_fits_the_check_with_every_blocker_named(gate, open_pull, see):
    shards = [f"{number:03}-{'界' * 40}" for number in range(256)]
    pull = open_pull(workflow(test=matrix(shard=shards)))
    with gate.github.webhooks.lost():
        run = pull.run("ci.yml", {f"test ({shard})": "failure" for shard in shards})
    gate.sweep()
    see.blocked(pull, "and 255 more", *(f"`test ({shard})`" for shard in shards))

    with gate.github.webhooks.lost():
        run.rerun().finish()
    gate.sweep()
    see.proven(pull, "256 jobs passed")


def test_a_push_to_the_base_costs_no_evaluation_unless_it_changes_definitions(gate, open_pull, see):
    pull = open_pull(workflow())
    pull.run("ci.yml", PASS)
    see.proven(pull)
    gate.github.calls.clear()
    pull.repository.commit("main", DOCS)
    gate.settle()
    assert not gate.github.calls.matching("/timeline$")

    pull.repository.commit("main", {POLICY: "version: 1\nmode: sometimes\n"})
    see.blocked(pull, "the policy is broken")
