"""A branch that is proposed to two bases, and a pull request that is in the merge queue."""

import pytest

from tests.support.scenarios import CODE, DOCS, FAIL, PASS, PAST_GRACE, START_A_RUN, workflow

WEAKER = workflow(test={"steps": [{"run": "true"}]})
TESTS_BEFORE_THE_QUEUE = workflow(lint={}, test={"if": "github.event_name == 'pull_request'"})


@pytest.fixture
def to_main(gate):
    repository = gate.repository(workflow())
    repository.commit("release", DOCS)
    return repository.open_pull_request(CODE)


def also_to_release(pull):
    return pull.repository.open_pull_request(branch=pull.branch, base="release")


@pytest.mark.parametrize("heard", [True, False])
def test_a_closed_pull_requests_pass_does_not_replace_a_failure(gate, to_main, see, heard):
    to_main.run("ci.yml", FAIL)
    gate.advance(10)
    gate.github.webhooks.hold()
    to_release = also_to_release(to_main)
    to_release.run("ci.yml", PASS)
    to_release.close()
    gate.github.webhooks.release() if heard else gate.github.webhooks.take()
    gate.sweep()
    see.blocked(to_main, "test in ci.yml failed")

    gate.advance(10)
    to_main.close()
    to_main.reopen()
    to_main.run("ci.yml", PASS)
    see.proven(to_main)


def test_passing_twice_on_one_base_does_not_replace_a_failure_on_the_other(to_main, see):
    to_release = also_to_release(to_main)
    failed = to_main.run("ci.yml", FAIL)
    to_release.run("ci.yml", PASS)
    to_release.run("ci.yml", PASS)
    see.blocked(to_main, "test in ci.yml failed")

    failed.rerun().finish()
    see.proven(to_main)


def test_the_only_run_may_be_the_closed_pull_requests(gate, to_main, see):
    gate.advance(10)
    to_release = also_to_release(to_main)
    to_release.run("ci.yml", PASS)
    to_release.close()
    gate.advance(PAST_GRACE)
    see.blocked(to_main, "never started", START_A_RUN)


def test_a_pass_on_both_bases_outlasts_closing_one(to_main, see):
    to_release = also_to_release(to_main)
    to_main.run("ci.yml", PASS)
    to_release.run("ci.yml", PASS)
    to_release.close()
    see.proven(to_main)


def test_a_pull_request_that_replaces_another_needs_one_run(gate, to_main, see):
    to_main.run("ci.yml", FAIL)
    gate.advance(10)
    to_main.close()
    to_release = also_to_release(to_main)
    to_release.run("ci.yml", PASS)
    see.proven(to_release)


def test_a_group_blocks_when_its_approver_requests_changes(open_pull, see):
    pull = open_pull(change=WEAKER)
    pull.review()
    pull.run("ci.yml", PASS)
    see.proven(pull)
    group = pull.repository.enqueue(pull)
    group.run("ci.yml", PASS)
    pull.review("commented")
    see.proven(group)

    pull.review("changes_requested")
    see.needs_approval(group)


@pytest.fixture
def queued(open_pull, see):
    """A proven pull request's run, and the group behind that pull request's own."""
    pull = open_pull(TESTS_BEFORE_THE_QUEUE)
    run = pull.run("ci.yml", {"lint": "success", "test": "success"})
    see.proven(pull)
    return run, pull.repository.enqueue([pull, pull.repository.open_pull_request(DOCS)])


def test_a_group_follows_a_rerun_on_one_of_its_pull_requests(queued, see):
    run, group = queued
    group.run("ci.yml", {"lint": "success", "test": "skipped"})
    see.proven(group)

    run.rerun()
    see.waiting(group, "#1 is being judged again")
    run.finish(FAIL)
    see.blocked(group, "#1 is blocked", "add the pull request to the merge queue again")
    run.rerun().finish()
    see.proven(group)


def test_a_group_finds_a_rerun_whose_webhooks_were_lost(gate, queued, see):
    run, group = queued
    gate.settle()
    with gate.github.webhooks.lost():
        run.rerun().finish(FAIL)
    group.run("ci.yml", {"lint": "success", "test": "skipped"})
    see.blocked(group, "#1 is blocked")
