import pytest

from tests.support.gathering import CI, GRACE, workflow
from truegreen_app.github.errors import NotFoundError
from truegreen_core.facts.commit import CommitFacts

WEAKER = {CI: workflow(step="run: 'true'")}
ON_PUSH = {CI: workflow("{push: {paths: ['src/**']}}")}


@pytest.mark.parametrize("leave", [lambda pull: pull.push({"a": "2"}), lambda pull: pull.close()])
def test_a_pull_request_that_moved_on_is_returned_but_is_no_subject(bench, leave):
    pull = bench.repository().open_pull_request({"a": "1"})
    watch = bench.watch(pull)
    leave(pull)

    gathered = watch.gather()

    assert gathered.facts is None
    assert [(p.head.sha, p.is_open) for p in gathered.pulls] == [(pull.head, pull.is_open)]


def test_a_pull_request_that_the_api_does_not_show_yet_is_awaited(bench):
    repo = bench.repository()
    with bench.github.lagging():
        watch = bench.watch(repo.open_pull_request({"a": "1"}))

        assert watch.gather().api_lags
        assert not watch.gather(later=GRACE).api_lags


def test_another_repository_under_the_old_name_is_not_judged(bench):
    repo = bench.repository()
    pull = repo.open_pull_request({"a": "1"})
    watch = bench.watch(pull)
    repo.rename("store")
    newcomer = bench.repository().open_pull_request({"a": "1"})

    with pytest.raises(NotFoundError, match="another repository"):
        watch.gather(head_sha=newcomer.head)


@pytest.mark.parametrize("automatic", [False, True])
def test_base_changes_and_draft_toggles_come_from_the_timeline(bench, automatic):
    repo = bench.repository()
    repo.create_branch("release")
    pull = repo.open_pull_request({"a": "1"}, draft=True)
    watch = bench.watch(pull)
    assert watch.subject().base_changed_at is None
    pull.mark_ready()
    pull.change_base("release", automatic=automatic)

    subject = watch.subject()

    assert (subject.base_ref, subject.draft, len(subject.draft_toggled_at)) == ("release", False, 1)
    assert subject.base_changed_at is not None


def test_what_cannot_matter_is_not_read(bench):
    bench.watch(bench.repository().open_pull_request({"a": "1"})).gather()

    assert not bench.github.calls.matching("/reviews|/check-runs|/actions/workflows")


def test_each_reviewers_latest_decision_counts_with_the_files_that_they_saw(bench):
    pull = bench.repository().open_pull_request(WEAKER)
    seen = bench.watch(pull).subject().change.head
    pull.review("approved", by="maintainer")
    pull.review("commented", by="maintainer")
    pull.review("approved", by="admin")
    pull.review("changes_requested", by="admin")
    pull.review("approved", by="reader").dismiss()
    pull.push({CI: workflow(step="run: exit 0")})

    (approval,) = bench.watch(pull).subject().approvals

    assert (approval.user, approval.permission) == ("maintainer", "write")
    assert (approval.head_sha, approval.files) == (seen.commit, seen.files)


def test_a_merge_group_holds_the_entries_ahead_of_it_and_not_those_behind(bench):
    repo = bench.repository()
    ahead, own, behind = map(repo.open_pull_request, (WEAKER, {"a": "1"}, {"b": "1"}))
    ahead.review("approved")
    group = repo.enqueue([ahead, own])
    repo.enqueue(behind)
    watch = bench.watch(group)

    subject = watch.subject()

    assert subject.change.files.paths == (CI, "a")
    assert [(m.number, len(m.approvals)) for m in subject.members] == [(1, 1), (2, 0)]
    assert CommitFacts.model_validate_json(watch.facts.model_dump_json()) == watch.facts
    group.destroy()
    assert watch.gather().facts is None


def test_an_earlier_push_run_is_found_even_after_its_deletion(bench):
    pull = bench.repository(ON_PUSH).open_pull_request({"src/a": "1"})
    pull.run("ci.yml", {"test": "success"}, event="push")
    pull.push({"src/a": "2"})
    latest = pull.run("ci.yml", {"test": "failure"}, event="push")
    pull.push({"docs/a": "1"})
    watch = bench.watch(pull)

    (earlier,) = watch.subject().earlier_push_runs
    latest.delete()
    (remembered,) = watch.subject(branch_runs=(earlier.run,)).earlier_push_runs

    assert (earlier.run.id, earlier.changed_since.paths) == (latest.id, ("docs/a",))
    assert [job.conclusion for job in earlier.run.jobs] == ["failure"]
    assert remembered.run == earlier.run.model_copy(update={"deleted": True})


def test_external_checks_are_read_when_the_policy_names_one(bench):
    repo = bench.repository({".github/truegreen.yml": "external: [{name: cover, app: 254}]"})
    pull = repo.open_pull_request({"a": "1"})
    repo.checks.create(pull.head, 254, {"name": "cover", "conclusion": "success"})

    (check,) = bench.watch(pull).gather().facts.external_checks

    assert (check.name, check.app_id, check.conclusion) == ("cover", 254, "success")


def test_a_disabled_workflow_is_noticed_once_its_run_is_overdue(bench):
    repo = bench.repository()
    repo.actions.disable("ci.yml")
    watch = bench.watch(repo.open_pull_request({"a": "1"}))

    assert watch.gather(later=GRACE).facts.disabled_workflows == (CI,)
