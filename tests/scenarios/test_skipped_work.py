"""Each block for work that was skipped or left unfinished names a way out. These follow it."""

from tests.support.scenarios import PASS, POLICY, matrix, workflow

LINT = {"lint": "success"}
ON_LABELS = {"pull_request": {"types": ["opened", "synchronize", "labeled"]}}
IF_GO = {"needs": "changes", "if": "needs.changes.outputs.go == 'true'"}


def test_a_leg_that_a_rerun_lost_is_excused_by_a_new_run(gate, open_pull, see):
    computed = {"needs": "lint", **matrix(v="${{ fromJSON(needs.lint.outputs.v) }}")}
    pull = open_pull(workflow(lint={}, test=computed))
    run = pull.run("ci.yml", LINT | {"test (1)": "success", "test (2)": "success"})
    see.proven(pull, "3 jobs passed")

    gate.github.webhooks.hold()
    run.rerun()
    run.jobs.remove(run.job("test (2)"))
    run.finish()
    gate.github.webhooks.release()
    see.blocked(pull, "test (2) in ci.yml did not run again", "close and reopen")

    pull.close()
    pull.reopen()
    pull.run("ci.yml", LINT | {"test (1)": "success"})
    see.proven(pull)


def test_a_job_that_was_cancelled_in_the_twin_is_run_again(open_pull, see):
    on_push = {"if": "github.event_name == 'push'"}
    pull = open_pull(workflow(on=["push", "pull_request"], lint={}, test=on_push))
    pull.run("ci.yml", LINT | {"test": "skipped"})
    see.waiting(pull)

    twin = pull.run("ci.yml", LINT | {"test": "cancelled"}, event="push")
    see.blocked(pull, "test in ci.yml did not finish", "`push` run").press("Re-run failed jobs")
    see.waiting(pull)
    twin.finish()
    see.proven(pull, "2 jobs passed")


def test_a_skip_by_a_draft_flag_in_an_output_ends_with_a_push(gate, open_pull, see):
    changes = {"outputs": {"go": "${{ !github.event.pull_request.draft }}"}}
    pull = open_pull(workflow(on=ON_LABELS, changes=changes, test=IF_GO), draft=True)
    pull.run("ci.yml", {"changes": "success", "test": "skipped"})
    see.proven(pull)

    gate.advance(10)
    pull.mark_ready()
    check = see.blocked(pull, "test in ci.yml is stale", "push a commit")
    assert "reopen" not in check.summary + check.text

    gate.advance(10)
    pull.push({})
    pull.run("ci.yml", {"changes": "success"} | PASS)
    see.proven(pull, "2 jobs passed")


def test_a_change_detector_that_was_allowed_to_fail_is_run_again(open_pull, see):
    changes = {"continue-on-error": True, "outputs": {"go": "${{ steps.look.outputs.go }}"}}
    pull = open_pull(workflow(lint={}, changes=changes, test=IF_GO))
    run = pull.start_run("ci.yml")
    run.finish(LINT | {"changes": "failure", "test": "skipped"}, conclusion="success")
    see.blocked(pull, "was skipped because changes did not pass").press("Re-run failed jobs")

    see.waiting(pull)
    run.finish({"changes": "success"})
    see.proven(pull, "2 jobs passed")


def test_a_branch_that_is_older_than_a_must_run_job_is_updated(gate, open_pull, see):
    pull = open_pull()
    pull.run("ci.yml", PASS)
    see.proven(pull)

    policy = {POLICY: "workflows: {must-run: ['ci.yml:audit']}"}
    pull.repository.commit("main", workflow(test={}, audit={}) | policy)
    gate.sweep()
    see.blocked(pull, "audit in ci.yml must run", "Update the branch")

    pull.update_branch()
    pull.run("ci.yml", PASS | {"audit": "success"})
    see.proven(pull, "2 jobs passed")
