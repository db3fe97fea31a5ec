"""Webhooks get lost, the API lags and fails, and repositories move. The verdict does not."""

import pytest

from tests.support.scenarios import (
    CODE,
    DOCS,
    FAIL,
    MORE_CODE,
    PASS,
    matrix,
    passes_published,
    workflow,
)


def test_a_pull_request_whose_opening_was_lost_is_found(gate, see):
    repository = gate.repository(workflow())
    with gate.github.webhooks.lost():
        pull = repository.open_pull_request(CODE)
    pull.run("ci.yml", FAIL)
    gate.sweep()

    see.blocked(pull, "test in ci.yml failed")


def test_installing_the_app_judges_the_open_pull_requests(gate, see):
    repository = gate.repository(workflow(), installed=False)
    green, red = repository.open_pull_request(CODE), repository.open_pull_request(DOCS)
    green.run("ci.yml", PASS)
    red.run("ci.yml", FAIL)

    repository.install()

    see.proven(green)
    see.blocked(red, "test in ci.yml failed")


def test_an_old_delivery_that_arrives_last_changes_nothing(gate, open_pull, see):
    pull, webhooks = open_pull(), gate.github.webhooks
    webhooks.hold()
    run = pull.run("ci.yml", PASS)
    late = webhooks.take()
    run.rerun().finish(FAIL)
    see.blocked(pull, "test in ci.yml failed")
    writes = len(gate.github.calls.writes)

    webhooks.deliver([*late, *reversed(late)])

    see.blocked(pull, "test in ci.yml failed")
    assert len(gate.github.calls.writes) == writes


def rerun_fails(pull, run):
    run.rerun().finish(FAIL)


def second_run_fails(pull, _):
    pull.run("ci.yml", FAIL)


def base_changes(pull, _):
    pull.change_base("release")


@pytest.mark.parametrize("event", [rerun_fails, second_run_fails, base_changes])
def test_bad_news_ahead_of_the_api_withdraws_a_pass(gate, open_pull, see, event):
    pull = open_pull()
    pull.repository.create_branch("release")
    run = pull.run("ci.yml", PASS)
    see.proven(pull)
    gate.advance(5)

    with gate.github.lagging():
        event(pull, run)
        assert gate.check(pull).state in ("in_progress", "failure")

    gate.advance(61)
    see.blocked(pull, "is stale" if event is base_changes else "test in ci.yml failed")


def test_a_dismissal_ahead_of_the_api_is_not_lost(gate, open_pull, see):
    pull = open_pull(change=workflow(test={"steps": [{"run": "true"}]}))
    pull.run("ci.yml", PASS)
    review = pull.review()
    see.proven(pull)
    gate.advance(5)

    with gate.github.lagging():
        review.dismiss()
        assert gate.check(pull).state != "success"

    gate.advance(61)
    see.needs_approval(pull)


def test_good_news_ahead_of_the_api_is_waited_for(gate, open_pull, see):
    pull = open_pull()
    run = pull.start_run("ci.yml", ["test"])
    gate.settle()
    with gate.github.lagging():
        run.finish()
        see.waiting(pull)
    see.proven(pull)

    gate.advance(5)
    with gate.github.lagging():
        pull.push(MORE_CODE)
        pull.run("ci.yml", PASS)
        gate.settle()
        assert not passes_published(pull)
    see.proven(pull)


def outlast_rate_limits(gate):
    gate.settle(retries=0)
    for _ in range(20):
        gate.github.clock.advance(1)
        if not gate.service.retry_now():
            return
        gate.settle(retries=0)


def test_a_restack_under_rate_limits_and_outages_publishes_each_verdict_once(gate, see):
    github, legs = gate.github, [f"test ({number})" for number in range(32)]
    repository = gate.repository(workflow(test=matrix(shard=list(range(32)))))
    github.webhooks.hold()
    pulls = [repository.open_pull_request({f"src/{n}.py": "x = 1\n"}) for n in range(25)]
    repository.commit("main", DOCS)
    github.webhooks.take()

    github.webhooks.hold()
    for pull in pulls:
        pull.rebase()
        pull.run("ci.yml", dict.fromkeys(legs, "success") | {legs[0]: ending(pull)})
    # Of the 4,000 job and check events a sample is enough: only failures among them are news.
    burst = [
        webhook
        for index, webhook in enumerate(github.webhooks.take())
        if webhook.event not in ("workflow_job", "check_run") or index % 40 == 0
    ]
    github.calls.clear()
    faults = [
        github.faults.inject("secondary_limit", path="/jobs", retry_after=1),
        github.faults.inject(429, path="/timeline", retry_after=1),
        github.faults.inject(502, times=3, path="/compare"),
        github.faults.inject(502, times=2, method="POST", path="/check-runs"),
        github.faults.inject("drop", times=2, method="POST", path="/check-runs"),
    ]
    github.webhooks.deliver(burst)
    outlast_rate_limits(gate)

    assert all(fault.hits == fault.times for fault in faults)
    for pull in pulls:
        if ending(pull) == "success":
            see.proven(pull, "32 jobs passed")
        else:
            see.blocked(pull, "test (0) in ci.yml failed")
        assert [check.state for check in pull.check_history()] == [ending(pull)]
    assert len(github.calls) < 30 * len(pulls)


def ending(pull):
    return "failure" if pull.number % 5 == 0 else "success"


def test_no_call_is_made_while_github_has_said_to_wait(gate, open_pull, see):
    pull = open_pull()
    gate.github.faults.inject(429, path="/actions/runs", retry_after=600)
    pull.run("ci.yml", PASS)
    gate.settle()
    # Reads that were sent together with the refused one may be answered after it.
    assert gate.github.calls.matching("/actions/runs")[-1].status == 429
    gate.github.calls.clear()

    pull.review()
    gate.settle()

    assert not gate.github.calls.matching(pull.repository.full_name)
    see.waiting(pull)


@pytest.mark.parametrize("move", ["rename", "transfer"])
def test_evidence_and_verdict_follow_a_repository_that_moves(gate, open_pull, see, move):
    pull = open_pull(workflow() | workflow("slow.yml"))
    pull.run("ci.yml", PASS)
    slow = pull.start_run("slow.yml", ["test"])
    see.waiting(pull, "slow.yml")
    history = gate.ledger(pull.repository)

    getattr(pull.repository, move)(f"moved-{pull.repository.id}")
    slow.finish()

    see.proven(pull, "2 jobs passed")
    assert [each.hash for each in gate.ledger(pull.repository)[: len(history)]] == [
        each.hash for each in history
    ]


def test_deleting_a_run_changes_no_verdict(gate, open_pull, see):
    green = open_pull()
    red = green.repository.open_pull_request(DOCS)
    red.run("ci.yml", PASS)
    see.proven(red)
    runs = [green.run("ci.yml", PASS), red.run("ci.yml", FAIL)]
    see.blocked(red, "test in ci.yml failed")

    for run in runs:
        run.delete()
    gate.advance(601)
    for _ in runs:  # the rotation takes one gate in each sweep
        gate.sweep()

    see.proven(green, "1 job passed")
    check = see.blocked(red, "test in ci.yml failed", "was deleted, which changes nothing")
    assert not check.actions
