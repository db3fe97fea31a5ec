"""A run on an earlier push stands for a head that did not start the workflow."""

import pytest

from tests.support.scenarios import (
    CODE,
    DOCS,
    FAIL,
    MORE_CODE,
    PASS,
    PAST_GRACE,
    passes_published,
    section,
    workflow,
)

FOR_PUSHED_CODE = workflow(on={"push": {"paths": ["src/**"]}})


def test_a_docs_push_does_not_hide_the_failure_of_the_push_before(gate, open_pull, see):
    pull = open_pull(FOR_PUSHED_CODE)
    run = pull.run("ci.yml", FAIL, event="push")
    see.blocked(pull, "test in ci.yml failed")

    first, _ = pull.head, pull.push(DOCS)
    see.blocked(pull, "test in ci.yml failed", f"on `{first[:7]}` stands for this commit")
    run.delete()
    gate.advance(601)
    gate.sweep()
    see.blocked(pull, "test in ci.yml failed", "push a change that starts the workflow")


def test_an_earlier_pass_stands_until_a_matching_file_changes(open_pull, see):
    pull = open_pull(FOR_PUSHED_CODE)
    pull.run("ci.yml", PASS, event="push")
    see.proven(pull)

    pull.push(DOCS)
    see.proven(pull, "1 job passed", "stands for this commit")

    pull.push(MORE_CODE)
    check = see.waiting(pull)
    assert "`src/cart.py` changed since" in section(check, "What went stale")


@pytest.mark.parametrize("heard_by", ["webhook", "sweep"])
def test_the_end_of_an_earlier_run_reaches_the_new_head(gate, open_pull, see, heard_by):
    pull = open_pull(FOR_PUSHED_CODE)
    run = pull.start_run("ci.yml", ["test"], event="push")
    pull.push(DOCS)
    gate.advance(PAST_GRACE)
    see.waiting(pull, "ci.yml has not finished")

    if heard_by == "webhook":
        run.finish(FAIL)
    else:
        with gate.github.webhooks.lost():
            run.finish(FAIL)
        gate.sweep()
    see.blocked(pull, "test in ci.yml failed").press("Re-run failed jobs")
    gate.settle()
    assert run.attempt.number == 2
    run.finish()
    see.proven(pull)


def test_a_rerun_of_the_earlier_run_withdraws_the_pass_ahead_of_the_api(gate, open_pull, see):
    pull = open_pull(FOR_PUSHED_CODE)
    run = pull.run("ci.yml", PASS, event="push")
    pull.push(DOCS)
    see.proven(pull)

    with gate.github.lagging():
        run.rerun()
        run.finish(FAIL)
        see.waiting(pull)
    see.blocked(pull, "test in ci.yml failed")


def test_a_rerun_of_the_earlier_run_withdraws_the_pass_while_it_is_queued(gate, open_pull, see):
    pull = open_pull(FOR_PUSHED_CODE)
    run = pull.run("ci.yml", PASS, event="push")
    pull.push(DOCS)
    see.proven(pull)

    # GitHub tells of a re-run that awaits a runner only through its jobs.
    webhooks = gate.github.webhooks
    webhooks.hold()
    run.rerun()
    queued = [w for w in webhooks.take() if (w.event, w.action) == ("workflow_job", "queued")]
    assert webhooks.deliver(queued)
    see.waiting(pull)


def test_an_earlier_run_that_is_announced_anew_gives_no_pass_at_first_sight(gate, see):
    repository, webhooks = gate.repository(FOR_PUSHED_CODE), gate.github.webhooks
    with webhooks.lost():
        pull = repository.open_pull_request(CODE)
        run = pull.run("ci.yml", PASS, event="push")
    webhooks.hold()
    pull.push(DOCS)
    delayed = webhooks.take()

    with gate.github.lagging():
        run.rerun()
        gate.settle()
        webhooks.deliver(delayed)
        see.waiting(pull)
    assert passes_published(pull) == 0


def test_the_end_of_an_earlier_run_is_not_lost_to_a_lagging_api(gate, open_pull, see):
    pull = open_pull(FOR_PUSHED_CODE)
    run = pull.start_run("ci.yml", ["test"], event="push")
    pull.push(DOCS)
    see.waiting(pull)

    with gate.github.lagging():
        run.finish()
        see.waiting(pull)
    gate.sweep()
    see.proven(pull)
