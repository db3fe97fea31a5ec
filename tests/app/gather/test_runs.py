import pytest

from tests.support.gathering import GRACE
from truegreen_app.gather.confirmation import confirm


@pytest.fixture
def pull(bench):
    return bench.repository().open_pull_request({"a": "1"})


@pytest.fixture
def watch(bench, pull):
    return bench.watch(pull)


def job_reads(bench):
    return len(bench.github.calls.matching("/jobs"))


def outline(run):
    return run.attempt, run.status, [(job.attempt, job.conclusion) for job in run.jobs]


def test_the_jobs_of_all_attempts_are_read_and_then_kept(bench, pull, watch):
    pull.run("ci.yml", {"test": "failure"}).rerun().finish()
    first = watch.run()

    assert outline(first) == (2, "completed", [(1, "failure"), (2, "success")])
    assert watch.run() == first
    assert job_reads(bench) == 0


def test_more_jobs_than_fit_on_a_page(pull, watch):
    pull.run("ci.yml", {f"test ({leg})": "success" for leg in range(101)})

    assert len(watch.run().jobs) == 101


def test_a_run_that_cannot_matter_costs_nothing(bench, pull, watch):
    pull.run("ci.yml", {"test": "success"}, event="schedule")

    assert watch.run().event == "schedule"
    assert job_reads(bench) == 0


@pytest.mark.parametrize("job_event", [False, True])
def test_a_rerun_that_the_api_does_not_show_yet_is_in_progress(bench, pull, watch, job_event):
    run = pull.run("ci.yml", {"test": "success"})
    watch.gather()
    with bench.github.lagging():
        watch.hear(run.rerun(), job_event=job_event)
        gathered = watch.gather()

    assert gathered.api_lags
    assert outline(gathered.facts.runs[0]) == (2, "in_progress", [(1, "success")])
    run.finish({"test": "failure"})
    assert outline(watch.run()) == (2, "completed", [(1, "success"), (2, "failure")])


def test_a_job_event_alone_shows_that_a_first_read_is_behind(bench, pull, watch):
    run = pull.run("ci.yml", {"test": "success"})
    with bench.github.lagging():
        watch.hear(run.rerun(), job_event=True)

        assert outline(watch.run())[:2] == (2, "in_progress")


def test_an_imported_attempt_survives_an_api_that_falls_back(bench, pull, watch):
    run = pull.run("ci.yml", {"test": "success"})
    bench.github.freeze()
    earlier, bench.github.snapshots = bench.github.snapshots, {}
    run.rerun().finish({"test": "failure"})
    imported = watch.run()
    bench.github.snapshots = earlier

    assert watch.run() == imported


def test_an_announced_run_is_awaited_for_the_grace_period(bench, pull, watch):
    with bench.github.lagging():
        watch.hear(pull.run("ci.yml", {"test": "failure"}))

        assert watch.gather().api_lags
        assert not watch.run().is_finished
        assert watch.run(later=GRACE).deleted
    assert not watch.run(later=GRACE).deleted


def test_a_deleted_run_stays_and_is_not_asked_for_again(bench, pull, watch):
    run = pull.run("ci.yml", {"test": "failure"})
    watch.hear(run)
    imported = watch.run()
    run.delete()

    assert watch.run() == imported.model_copy(update={"deleted": True})
    assert watch.run().deleted
    assert not bench.github.calls.matching(str(run.id))


def test_a_run_that_awaited_approval_goes_on(pull, watch):
    run = pull.start_run("ci.yml", awaiting_approval=True)
    watch.hear(run)
    assert watch.run().conclusion == "action_required"

    run.approve(["test"])

    assert outline(watch.run()) == (1, "in_progress", [(1, None)])


def test_a_job_that_never_finishes_holds_its_finished_run_only_for_a_while(pull, watch):
    pull.start_run("ci.yml", ["test"]).complete("cancelled")

    assert watch.gather().api_lags
    assert not watch.run().is_finished
    assert watch.run(later=600).conclusion == "cancelled"


def test_a_failure_that_no_job_explains_is_read_again(bench, pull, watch):
    pull.start_run("ci.yml", ["test"]).finish(conclusion="failure")
    watch.gather()
    watch.gather()

    assert job_reads(bench) == 1


@pytest.mark.parametrize("first_job_is_over", [False, True])
def test_jobs_that_lag_behind_a_webhook_are_not_final(bench, pull, watch, first_job_is_over):
    run, slow = pull.start_run("ci.yml", ["build"]), pull.start_run("slow.yml", ["slow"])
    if first_job_is_over:
        run.finish_job("build")
    watch.gather()
    with bench.github.lagging():
        watch.hear(run.finish({"test": "success"}))
        watch.gather(only_run_events=True)
    slow.finish()

    assert [job.name for job in watch.gather().facts.runs[0].jobs] == ["build", "test"]


def test_run_events_cost_little_until_a_verdict_is_due(bench, pull, watch):
    watch.gather()
    costs = []

    def evaluate(run):
        watch.hear(run)
        costs.append((watch.gather(only_run_events=True).fresh, len(bench.github.calls)))

    runs = [pull.start_run(f"{name}.yml", ["test"]) for name in "abc"]
    for run in runs:
        evaluate(run)
    for run in runs:
        evaluate(run.finish())

    # One of the last six is for the organisation's file, which the service has in its store.
    assert costs == [(False, 0)] * 3 + [(False, 1)] * 2 + [(True, 6)]
    assert [outline(run) for run in watch.facts.runs] == [(1, "completed", [(1, "success")])] * 3


def test_a_failed_job_is_read_while_its_run_goes_on(pull, watch):
    run = pull.start_run("ci.yml", ["test", "slow"])
    watch.gather()
    run.finish_job("test", "failure")
    watch.hear(run, job_event=True, job_failed=True)

    gathered = watch.gather(only_run_events=True)

    assert gathered.fresh
    assert outline(gathered.facts.runs[0]) == (1, "in_progress", [(1, "failure"), (1, None)])


CHANGES = {
    "a push": lambda pull, run: pull.push({"a": "2"}),
    "a new policy": lambda pull, run: pull.repository.commit("main", {".github/truegreen.yml": ""}),
    "another base": lambda pull, run: pull.change_base("other"),
    "a re-run": lambda pull, run: run.rerun(),
    "a new run": lambda pull, run: pull.start_run("ci.yml"),
    "a draft": lambda pull, run: pull.convert_to_draft(),
    "closing": lambda pull, run: pull.close(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_last_look_notices(pull, watch, change):
    pull.repository.create_branch("other")
    run = pull.run("ci.yml", {"test": "success"})
    facts = watch.gather().facts
    pull.run("ci.yml", {"test": "failure"}, event="schedule")
    assert confirm(watch.client, facts)

    CHANGES[change](pull, run)

    assert not confirm(watch.client, facts)
