"""One file, and one parent policy, for many repositories."""

from datetime import timedelta

import pytest

from tests.support.developer import Developer
from tests.support.service import CI, CI_PATH
from tests.support.steps import Runner, executed
from truegreen_app.background import shared_policies
from truegreen_app.service.sweep.shared_policies import MISSING_FILE_PAUSE
from truegreen_core.policy.baseline import ORGANISATION_PATH
from truegreen_core.policy.policy import DEFAULT_PATH

REPORTING = "defaults: {mode: report}\nrepositories: [{match: secret-plans, mode: enforce}]\n"
LOCKED = "locked: [mode]\n"
BROKEN = "secret-key: 1\n"
READS = "contents/.github/truegreen-org.yml"


def home_of(gate, repository, files, name=".github", **options):
    owner = repository.full_name.partition("/")[0]
    home = gate.github.create_repository(f"{owner}/{name}", {"README.md": "", **files}, **options)
    gate.settle()
    return home


def failing_pull(gate, repository, name="a.py"):
    pull = repository.open_pull_request({name: "x"})
    pull.run("ci.yml", {"test": "failure"})
    gate.settle()
    return pull


def test_a_change_reaches_open_pull_requests_and_an_evaluation_reads_nothing(gate):
    repository = gate.repository()
    home = home_of(gate, repository, {})
    pull = failing_pull(gate, repository)
    assert gate.check(pull).state == "failure"

    home.commit("main", {ORGANISATION_PATH: REPORTING}, "Report at first")
    assert gate.check(pull).state == "neutral"
    assert f"{home.full_name}:{ORGANISATION_PATH}" in gate.check(pull).text

    gate.github.calls.clear()
    other = failing_pull(gate, repository, "b.py")
    assert gate.check(other).state == "neutral"
    assert not gate.github.calls.matching(READS)

    repository.commit("main", {DEFAULT_PATH: "mode: report"}, "Stay out of it")
    with gate.github.webhooks.lost():
        home.commit("main", {ORGANISATION_PATH: LOCKED}, "Enforce")
    gate.sweep()
    assert gate.check(pull).state == gate.check(other).state == "failure"
    assert "policy-locked" in gate.verdict(pull).codes


def test_a_new_file_is_found_without_a_webhook(gate):
    repository = gate.repository()
    pull = failing_pull(gate, repository)
    with gate.github.webhooks.lost():
        home = home_of(gate, repository, {ORGANISATION_PATH: REPORTING})
        home.uninstall()
    gate.sweep()
    assert gate.check(pull).state == "failure"
    gate.advance(MISSING_FILE_PAUSE.total_seconds())
    gate.sweep()
    assert gate.check(pull).state == "neutral"


def test_the_lately_active_are_judged_first(gate, monkeypatch):
    monkeypatch.setattr(shared_policies, "JUDGED_AT_ONCE", 1)
    monkeypatch.setattr(shared_policies, "PACE", timedelta(minutes=5))  # more than the test takes
    repository = gate.repository()
    home = home_of(gate, repository, {})
    active, idle = (failing_pull(gate, repository, name) for name in "ab")
    gate.advance(5)
    active.edit_title("Still at it")
    gate.sweep()
    home.commit("main", {ORGANISATION_PATH: REPORTING}, "Report")
    assert (gate.check(active).state, gate.check(idle).state) == ("neutral", "failure")
    gate.advance(301)
    assert gate.check(idle).state == "neutral"


@pytest.mark.parametrize(("status", "times"), [(404, 1), (403, 99), (500, 99)])
def test_a_failure_to_read_it_lifts_no_lock(gate, status, times):
    repository = gate.repository({CI_PATH: CI, DEFAULT_PATH: "mode: report"})
    home_of(gate, repository, {ORGANISATION_PATH: LOCKED})
    assert gate.check(failing_pull(gate, repository)).state == "failure"
    gate.github.faults.inject(status, times=times, path=READS)
    gate.sweep()
    pull = failing_pull(gate, repository, "b.py")
    assert gate.check(pull).state == ("failure" if status == 404 else "in_progress")
    gate.github.faults.clear()
    assert gate.check(pull).state == "failure"


def test_a_broken_private_file_keeps_its_last_good_version_and_is_never_quoted(gate):
    repository = gate.repository()
    home = home_of(gate, repository, {CI_PATH: CI, ORGANISATION_PATH: BROKEN}, private=True)
    pull = failing_pull(gate, repository)

    def told():
        facts = gate.facts(pull)
        assert "secret" not in f"{gate.verdict(pull)} {facts.model_dump()} {facts.sources}"
        return gate.check(pull).state, gate.verdict(pull).codes

    state, codes = told()
    assert (state, "organisation-policy-invalid" in codes) == ("failure", True)
    repair = home.open_pull_request({ORGANISATION_PATH: REPORTING})
    repair.run("ci.yml", {"test": "success"})
    assert gate.check(repair).state == "action_required"
    repair.review("APPROVED", by="maintainer")
    assert gate.check(repair).state == "success"
    repair.merge("squash")
    state, codes = told()
    assert (state, "policy-outdated" in codes) == ("neutral", False)
    home.commit("main", {ORGANISATION_PATH: BROKEN}, "Break it")
    state, codes = told()
    assert (state, "policy-outdated" in codes) == ("neutral", True)
    home.commit("main", {ORGANISATION_PATH: None}, "Remove it")
    assert told()[0] == "failure"


def test_a_pull_request_that_would_break_the_file_is_blocked(gate):
    home = home_of(gate, gate.repository(), {CI_PATH: CI, ORGANISATION_PATH: LOCKED})
    pull = home.open_pull_request({ORGANISATION_PATH: "locked: [mood]"})
    pull.run("ci.yml", {"test": "success"})
    pull.review("APPROVED", by="maintainer")
    assert gate.check(pull).state == "failure"
    assert "policy-invalid" in gate.verdict(pull).codes


def test_a_repository_that_was_renamed_no_longer_speaks_for_the_organisation(gate):
    repository = gate.repository()
    home = home_of(gate, repository, {ORGANISATION_PATH: REPORTING})
    pull = failing_pull(gate, repository)
    assert gate.check(pull).state == "neutral"
    home.rename("retired")
    gate.sweep()
    assert gate.check(pull).state == "failure"


@pytest.mark.parametrize("private", [False, True])
def test_a_parents_change_spreads_and_its_last_good_version_is_kept(gate, private):
    repository = gate.repository()
    parent = home_of(gate, repository, {DEFAULT_PATH: "mode: report"}, private=private)
    repository.commit("main", {DEFAULT_PATH: f"extends: {parent.full_name}"}, "Inherit")
    pull = failing_pull(gate, repository)
    assert gate.check(pull).state == "neutral"
    parent.commit("main", {DEFAULT_PATH: BROKEN}, "Break it")
    assert gate.check(pull).state == "neutral"
    assert "policy-outdated" in gate.verdict(pull).codes
    with gate.github.webhooks.lost():
        parent.commit("main", {DEFAULT_PATH: "mode: enforce"}, "Repair it")
    gate.sweep()
    assert gate.check(pull).state == "failure"
    assert "policy-outdated" not in gate.verdict(pull).codes


@pytest.mark.parametrize("private", [False, True])
def test_the_action_and_the_command_define_a_check_as_the_app_does(gate, tmp_path, private):
    repository = gate.repository({CI_PATH: CI, DEFAULT_PATH: "checks: {unit: {run: 'exit 1'}}"})
    organisation = """
    defaults: {checks: {unit: {run: 'true', kind: build}}, gates: {merge: [unit]}}
    locked: [gates.merge]
    """
    home_of(gate, repository, {ORGANISATION_PATH: organisation}, private=private)
    pull = repository.open_pull_request({"a.py": "x"})
    run = pull.start_run("ci.yml")
    job = run.start_job("test")
    assert Runner(gate, job).use({"app-url": ""}).passed is not private

    other = repository.open_pull_request({"b.py": "x"})
    run = other.start_run("ci.yml")
    assert executed(Runner(gate, run.start_job("test")).use()) == ["unit"]
    run.finish()
    assert gate.check(other).state == "success"

    developer = Developer(gate, repository, tmp_path)
    assert developer.truegreen("run", "unit").code == 0
    assert developer.truegreen("validate", "--strict").code == 2
    stranger = Developer(gate, repository, tmp_path / "stranger", "outsider")
    assert (stranger.truegreen("run", "unit").code == 0) is not private


def test_a_lock_holds_at_a_release(gate):
    own = "{mode: report, checks: {unit: {run: pytest}}, gates: {release: [unit]}}"
    repository = gate.repository({CI_PATH: CI, DEFAULT_PATH: own})
    home = home_of(gate, repository, {})

    def released(tag):
        commit = repository.commit("main", {"version": tag}, "Release")
        repository.release(tag)
        gate.advance(301)
        return repository.check(commit, "truegreen/release").state

    assert released("v1") == "neutral"
    home.commit("main", {ORGANISATION_PATH: LOCKED}, "Enforce")
    assert released("v2") == "failure"
