"""Overrides and the re-run button: who may use them, and how far they reach."""

import pytest

from tests.support.scenarios import FAIL, MORE_CODE, PASS, POLICY, workflow


def test_an_admins_override_passes_one_head_as_unproven(gate, open_pull, see):
    pull = open_pull()
    pull.run("ci.yml", FAIL)
    pull.comment("/truegreen override the runners are down", by="maintainer")
    see.blocked(pull, "test in ci.yml failed", "Only an admin may override")
    pull.comment("/truegreen override", by="admin")
    see.blocked(pull, "test in ci.yml failed", "It needs a reason")

    pull.comment("/truegreen override the runners are down", by="admin")
    see.neutral(
        pull,
        "Overridden by admin: the runners are down",
        "It is not proven",
        "`test` in `ci.yml` failed",
    )
    recorded = [entry.event for entry in gate.ledger(pull.repository)]
    assert any(e.get("user") == "admin" and "are down" in e.get("reason", "") for e in recorded)

    pull.push(MORE_CODE)
    see.waiting(pull)


def test_an_override_ends_when_the_base_is_changed(gate, open_pull, see):
    pull = open_pull()
    pull.repository.create_branch("release")
    pull.run("ci.yml", FAIL)
    pull.comment("/truegreen override a known flake", by="admin")
    see.neutral(pull, "Overridden")

    gate.advance(5)
    pull.change_base("release")
    see.blocked(pull, "is stale")


@pytest.mark.parametrize(("rule", "by"), [("write", "visitor"), ("none", "admin")])
def test_the_policy_says_who_may_override(open_pull, see, rule, by):
    pull = open_pull(workflow() | {POLICY: f"override: {rule}"})
    pull.comment("/truegreen override in a hurry", by=by)
    see.waiting(pull, "ci.yml", "had no effect")

    pull.comment("/truegreen override in a hurry", by="maintainer")
    if rule == "write":
        see.neutral(pull, "Overridden by maintainer")
    else:
        see.waiting(pull, "ci.yml", "The policy allows no override")


def test_a_quoted_or_edited_command_is_none(gate, open_pull, see):
    pull = open_pull()
    pull.comment("> /truegreen override urgent\n\nPlease do not.", by="admin")
    remark = pull.comment("Looks fine.", by="admin")
    gate.advance(5)
    remark.edit("/truegreen override urgent", by="author")
    gate.sweep()

    see.waiting(pull)


def test_the_button_reruns_only_what_failed_and_takes_write_access(open_pull, see):
    pull = open_pull(workflow(lint={}, test={}) | workflow("other.yml"))
    requests = pull.repository.actions.requests
    pull.run("other.yml", PASS)
    run = pull.run("ci.yml", {"lint": "success", "test": "failure"})

    see.blocked(pull, "test in ci.yml failed").press("Re-run failed jobs", by="visitor")
    check = see.blocked(pull, "test in ci.yml failed", "It takes write access")
    assert not requests

    check.press("Re-run failed jobs", by="author")
    see.waiting(pull, "attempt 2")
    assert [(request.kind, request.run) for request in requests] == [("rerun-failed-jobs", run)]
    run.finish()
    see.proven(pull, "3 jobs passed")


def test_the_button_says_why_it_cannot_rerun_a_run_that_is_still_going(open_pull, see):
    pull = open_pull(workflow(slow={}, test={}))
    run = pull.start_run("ci.yml", ["slow", "test"])
    run.finish_job("test", "failure")

    check = see.blocked(pull, "test in ci.yml failed", "once its run is over")
    assert not check.actions

    run.finish()
    see.blocked(pull, "test in ci.yml failed").press("Re-run failed jobs")
    see.waiting(pull, "attempt 2")
