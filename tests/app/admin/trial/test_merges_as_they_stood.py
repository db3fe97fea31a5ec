"""A merged pull request is judged by what GitHub showed at its merge."""

import pytest

from tests.support.scenarios import CODE, FAIL, PASS, POLICY, WEAKER, workflow
from tests.support.trial import DAY, HOUR

FILTERED = workflow(on={"pull_request": {"paths": ["src/**"]}})


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
@pytest.mark.parametrize(
    ("jobs", "expected"), [(PASS, ("proven",)), (None, ("blocked", "workflow-never-started"))]
)
def test_each_way_of_merging_is_judged_against_the_base_before_it(person, method, jobs, expected):
    repo = person.repository(FILTERED)
    pull = repo.open_pull_request(CODE, message="Add a cart")
    pull.push({"README.md": "A cart."}, "Describe it")
    repo.commit("main", {"other.txt": "x"})
    if jobs:
        pull.run("ci.yml", jobs)
    pull.merge(method)
    repo.commit("main", workflow("later.yml") | {POLICY: "mode: report"})

    assert person.verdict(pull) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [(FAIL, PASS, ("blocked", "job-failed")), (PASS, FAIL, ("proven",))],
)
def test_a_later_rerun_changes_nothing(person, before, after, expected):
    pull = person.repository().open_pull_request(CODE)
    run = pull.run("ci.yml", before)
    pull.merge()
    for _ in range(2):
        run.rerun()
        run.finish(after)

    assert person.verdict(pull) == expected


def test_a_rerun_before_the_merge_counts(person):
    pull = person.repository().open_pull_request(CODE)
    run = pull.run("ci.yml", FAIL)
    run.rerun()
    run.finish(PASS)
    pull.merge()

    assert person.verdict(pull) == ("proven",)


@pytest.mark.parametrize("seconds_later", [0, 5])
def test_a_failed_clean_up_job_changes_nothing(person, seconds_later):
    clean_up = workflow("clean.yml", on={"pull_request": {"types": ["closed"]}})
    pull = person.repository(workflow() | clean_up).open_pull_request(CODE)
    pull.run("ci.yml", PASS)
    pull.merge()
    person.github.clock.advance(seconds_later)
    pull.run("clean.yml", FAIL)

    assert person.verdict(pull) == ("proven",)


def test_a_run_that_ended_after_the_merge_was_still_running(person):
    pull = person.repository().open_pull_request(CODE)
    run = pull.start_run("ci.yml", ["test"])
    run.start_job("test")
    pull.merge()
    person.github.clock.advance(60)
    run.finish(PASS)

    assert person.verdict(pull) == ("waiting", "workflow-running")


@pytest.mark.parametrize(
    ("on_head", "in_queue", "expected"),
    [
        (PASS, PASS, ("proven",)),
        (PASS, FAIL, ("blocked", "job-failed")),
        (FAIL, PASS, ("blocked", "job-failed")),
        (PASS, None, ("blocked", "workflow-never-started")),
    ],
)
def test_a_queued_merge_is_judged_by_its_group_too(person, on_head, in_queue, expected):
    repo = person.repository()
    ahead, pull = repo.open_pull_request({"a.py": ""}), repo.open_pull_request(CODE)
    pull.run("ci.yml", on_head)
    group = repo.enqueue([ahead, pull])
    if in_queue:
        group.run("ci.yml", in_queue)
    group.merge()

    assert person.verdict(pull) == expected


def test_a_group_that_was_dropped_before_a_plain_merge_does_not_count(person):
    repo = person.repository()
    pull = repo.open_pull_request(CODE)
    pull.run("ci.yml", PASS)
    group = repo.enqueue([pull])
    group.run("ci.yml", FAIL)
    group.destroy()
    pull.merge("squash")

    assert person.verdict(pull) == ("proven",)


def test_a_run_that_may_be_a_closed_pull_requests_proves_no_merge(person):
    repo = person.repository()
    repo.create_branch("release")
    pull = repo.open_pull_request(CODE)
    other = repo.open_pull_request(branch=pull.branch, base="release")
    other.run("ci.yml", PASS)
    person.github.clock.advance(HOUR)
    other.close()
    person.github.clock.advance(HOUR)
    pull.merge()

    assert person.verdict(pull) == ("blocked", "workflow-never-started")
    assert person.run("backtest", "acme/shop", "--json").json["pulls"][0]["verdict"] == "blocked"


def test_only_the_reviews_of_the_time_count(person):
    repo = person.repository()
    late, dismissed = repo.open_pull_request(WEAKER), repo.open_pull_request(WEAKER | CODE)
    review = dismissed.review()
    for pull in (late, dismissed):
        pull.run("ci.yml", PASS)
    late.merge("squash")
    dismissed.merge("squash")
    person.github.clock.advance(HOUR)
    late.review()
    review.dismiss()

    assert person.verdict(late) == ("blocked", "definition-weakened")
    assert person.verdict(dismissed) == ("proven",)


@pytest.mark.parametrize("days", [10, 100])
def test_expired_runs_are_unknown_and_never_a_workflow_that_did_not_run(person, days):
    repo = person.repository()
    pull = person.merge(repo)
    person.github.clock.advance(days * DAY)
    for run in list(repo.actions.runs.values()):
        run.delete()

    assert person.verdict(pull) == ("unknown",)
    assert "expired" in person.check(pull)["not_checked"][0]


def test_a_run_of_the_same_age_shows_that_none_has_expired(person):
    repo = person.repository()
    person.merge(repo)
    pull = person.merge(repo, {})
    person.github.clock.advance(10 * DAY)

    assert person.verdict(pull) == ("blocked", "workflow-never-started")
