"""One of GitHub's lists lags behind its webhook, or cannot be read. No pass stands on it."""

import pytest

from tests.support.scenarios import CODE, DOCS, FAIL, PASS, POLICY, workflow
from truegreen_app.gates.merge import evaluate

WEAKER = workflow(test={"steps": [{"run": "true"}]})
SCANNED = workflow() | {POLICY: "external: [{name: scan, app: 7}]"}
BEHIND = "has not caught up"


@pytest.fixture
def before_confirming(gate, monkeypatch):
    """Change GitHub once, with no webhook, between a verdict and the reads that confirm it."""

    def arrange(change):
        changes, confirm = [change], evaluate.confirm

        def changed_first(*arguments):
            with gate.github.webhooks.lost():
                while changes:
                    changes.pop()()
            return confirm(*arguments)

        monkeypatch.setattr(evaluate, "confirm", changed_first)

    return arrange


@pytest.mark.parametrize("how", ["dismissed", "changes_requested"])
def test_an_approval_ends_although_the_list_still_shows_it(gate, open_pull, see, how):
    pull = open_pull(change=WEAKER)
    review = pull.review()
    pull.run("ci.yml", PASS)
    see.proven(pull)

    with gate.github.lagging("reviews"):
        review.dismiss() if how == "dismissed" else pull.review(how)
        see.waiting(pull, BEHIND)
    see.needs_approval(pull)


def test_an_approval_counts_once_the_list_shows_it(gate, open_pull, see):
    pull = open_pull(change=WEAKER)
    pull.run("ci.yml", PASS)
    with gate.github.lagging("reviews"):
        pull.review()
        see.needs_approval(pull)
    see.proven(pull)


@pytest.mark.parametrize("is_new_run", [True, False])
def test_another_providers_failure_counts_before_it_is_listed(gate, open_pull, see, is_new_run):
    pull = open_pull(SCANNED)
    checks = pull.repository.checks
    scan = checks.post(pull.head, "scan", app_id=7)
    pull.run("ci.yml", PASS)
    see.proven(pull)

    with gate.github.lagging("check_runs"):
        checks.post(pull.head, "scan", "failure", app_id=7) if is_new_run else scan.finish(
            "failure"
        )
        see.waiting(pull, BEHIND)
    see.blocked(pull, "scan")


def test_a_new_base_counts_before_the_timeline_shows_it(gate, open_pull, see):
    pull = open_pull()
    pull.repository.create_branch("release")
    pull.run("ci.yml", PASS)
    see.proven(pull)

    gate.advance(10)
    with gate.github.lagging("timeline"):
        with gate.github.webhooks.lost():
            pull.change_base("release")
        gate.sweep()
        see.waiting(pull, BEHIND)
    see.blocked(pull, "is stale")


def test_a_stricter_policy_counts_before_the_branch_shows_it(gate, open_pull, see):
    pull = open_pull()
    pull.run("ci.yml", PASS)
    see.proven(pull)

    with gate.github.lagging("refs"):
        pull.repository.commit("main", SCANNED)
        see.waiting(pull, BEHIND)
    see.waiting(pull, "scan")


def test_a_command_whose_webhook_is_lost_is_found_once_it_is_listed(gate, open_pull, see):
    pull = open_pull(change=WEAKER)
    pull.run("ci.yml", PASS)
    gate.advance(10)
    with gate.github.lagging("comments"):
        with gate.github.webhooks.lost():
            pull.comment("/truegreen approve", by="maintainer")
        gate.sweep()
    gate.sweep()
    see.proven(pull)


def test_a_review_dismissed_just_before_the_pass_stops_it(open_pull, see, before_confirming):
    pull = open_pull(change=WEAKER)
    before_confirming(pull.review().dismiss)
    pull.run("ci.yml", PASS)
    see.needs_approval(pull)


def test_a_scan_that_fails_just_before_the_pass_stops_it(open_pull, see, before_confirming):
    pull = open_pull(SCANNED)
    scan = pull.repository.checks.post(pull.head, "scan", app_id=7)
    before_confirming(lambda: scan.finish("failure"))
    pull.run("ci.yml", PASS)
    see.blocked(pull, "scan")


def test_an_earlier_pushs_run_is_read_again_before_the_pass(open_pull, see, before_confirming):
    pull = open_pull(workflow(on={"push": {"paths": ["src/**"]}}))
    run = pull.run("ci.yml", PASS, event="push")
    see.proven(pull)

    before_confirming(run.rerun)
    pull.push(DOCS)
    see.waiting(pull, "attempt 2")
    run.finish()
    see.proven(pull)


@pytest.mark.parametrize("change", ["base", "second pull request", "policy", "nothing"])
def test_report_mode_stands_through_an_outage_only_under_its_policy(gate, open_pull, see, change):
    pull = open_pull(workflow() | {POLICY: "mode: report"})
    repository = pull.repository
    repository.commit("strict", {POLICY: None})
    run = pull.run("ci.yml", FAIL)
    see.neutral(pull, "Report only")

    gate.github.faults.inject(502, times=None, method="GET", path="/pulls/")
    if change == "nothing":
        run.rerun()
        see.neutral(pull, "Report only")
        return
    if change == "base":
        pull.change_base("strict")
    elif change == "policy":
        repository.commit("main", {POLICY: None})
    else:
        repository.open_pull_request(branch=pull.branch, base="strict")
    see.waiting(pull, "cannot read the evidence")


def test_a_pull_request_that_cannot_be_read_still_counts_for_its_commit(gate, see):
    for_releases = workflow("release.yml", on={"pull_request": {"branches": ["release"]}})
    repository = gate.repository(workflow() | for_releases)
    repository.create_branch("release")
    to_main = repository.open_pull_request(CODE)
    to_release = repository.open_pull_request(branch=to_main.branch, base="release")
    to_release.run("release.yml", FAIL)
    to_release.run("ci.yml", PASS)
    run = to_main.start_run("ci.yml", ["test"])
    gate.advance(600)

    gate.github.faults.inject(404, times=2, path=f"/pulls/{to_release.number}$")
    run.finish()
    see.blocked(to_main, "release.yml failed")


def test_jobs_that_cannot_be_read_are_not_taken_as_deleted(gate, open_pull, see):
    pull = open_pull()
    with gate.github.webhooks.lost():
        pull.run("ci.yml", PASS)
    gate.advance(200)

    gate.github.faults.inject(404, path="/jobs$")
    gate.sweep()
    see.proven(pull)


def test_a_merge_group_whose_branch_cannot_be_read_is_still_judged(gate, open_pull, see):
    pull = open_pull()
    group = pull.repository.enqueue(pull)
    run = group.start_run("ci.yml", ["test"])
    gate.advance(600)

    gate.github.faults.inject(404, times=None, path="/git/ref/heads/gh-readonly-queue")
    run.finish(FAIL)
    see.blocked(group, "test in ci.yml failed")


def test_the_last_calls_of_the_hour_are_kept_to_withdraw_a_pass(gate, open_pull, see):
    pull = open_pull()
    run = pull.run("ci.yml", PASS)
    see.proven(pull)
    budget = gate.github.budget(pull.repository.installation)
    budget.used = budget.limit - 30  # several reads are sent before an answer says so
    for number in range(3):
        pull.repository.open_pull_request({f"{number}.py": ""})
    gate.settle()

    run.rerun()
    see.waiting(pull, "attempt 2")
    run.finish()
    gate.advance(3601)
    see.proven(pull)
