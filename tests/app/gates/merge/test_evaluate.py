"""From a webhook to the check run, with GitHub well, lagging and failing."""

import pytest

from tests.support.service import CI
from truegreen_app.gates.evaluation import FAILURES_TO_WITHDRAW
from truegreen_app.gates.merge import evaluate
from truegreen_core.gates.merge.decide import decide
from truegreen_core.history.chain import verify_chain

CHANGE = {"a.py": "x"}


@pytest.fixture
def pull(gate):
    pull = gate.repository().open_pull_request(CHANGE)
    assert gate.check(pull).state == "in_progress"
    return pull


def passed(gate, pull):
    run = pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"
    return run


def test_a_pass_is_stored_with_facts_that_replay_and_a_chain_that_verifies(gate, pull):
    passed(gate, pull)

    facts = gate.facts(pull)
    assert list(facts.sources.values()) == [CI.encode()]
    assert decide(facts) == gate.verdict(pull)
    head = verify_chain(gate.ledger(pull.repository))
    assert head.hash in gate.check(pull).text
    assert gate.events(pull.repository, "verdict_reached")[-1]["state"] == "proven"
    assert gate.events(pull.repository, "runs_imported")[-1]["runs"][0]["jobs"] == 1


def test_a_failed_job_blocks_before_its_run_ends(gate, pull):
    pull.start_run("ci.yml", ["test"]).finish_job("test", "failure")

    assert gate.check(pull).state == "failure"


def test_the_grace_period_ends_without_any_event(gate, pull):
    gate.advance(250)
    assert gate.check(pull).state == "in_progress"

    gate.advance(51)
    assert gate.check(pull).state == "failure"


def test_a_run_that_starts_is_shown_after_a_short_delay(gate, pull):
    before = gate.verdict(pull)
    pull.start_run("ci.yml", ["test"])
    assert gate.verdict(pull) == before

    gate.advance(16)
    assert gate.verdict(pull) != before


def test_a_run_that_ends_while_another_goes_on_is_shown_after_a_short_delay(gate):
    files = {f".github/workflows/{name}.yml": CI for name in "ab"}
    pull = gate.repository(files).open_pull_request(CHANGE)
    first, second = (pull.start_run(f"{name}.yml", ["test"]) for name in "ab")
    gate.advance(16)
    before = gate.check(pull).text

    first.finish()
    assert gate.check(pull).text == before
    gate.advance(16)
    assert gate.check(pull).text != before
    second.finish()
    assert gate.check(pull).state == "success"


def test_an_api_that_hides_a_new_attempt_gives_no_pass(gate, pull):
    run = passed(gate, pull)

    with gate.github.lagging():
        run.rerun()
        assert gate.check(pull).state == "in_progress"
        run.finish({"test": "failure"})
        assert gate.check(pull).state != "success"
    assert gate.check(pull).state == "failure"


def test_a_lone_job_event_is_enough_to_withdraw_a_pass(gate, pull):
    run = passed(gate, pull)

    with gate.github.lagging():
        gate.github.webhooks.hold()
        run.rerun()
        held = gate.github.webhooks.take()
        gate.github.webhooks.deliver([each for each in held if each.event == "workflow_job"][:1])
        assert gate.check(pull).state == "in_progress"


def test_an_api_that_hides_a_base_change_gives_no_pass(gate, pull):
    pull.repository.create_branch("release")
    passed(gate, pull)
    gate.advance(2)

    with gate.github.lagging():
        pull.change_base("release")
        assert gate.check(pull).state != "success"
    assert gate.check(pull).state == "failure"


def test_a_head_that_the_api_shows_late_still_gets_its_check(gate, pull):
    with gate.github.lagging():
        pull.push({"a.py": "y"})
        gate.settle(retries=0)

    assert gate.check(pull).state == "in_progress"


def test_a_pass_is_withdrawn_while_the_evidence_cannot_be_read(gate, pull):
    run = passed(gate, pull)

    gate.github.faults.inject(502, times=None, method="GET")
    run.rerun().finish()
    assert gate.check(pull).state == "in_progress"
    assert gate.verdict(pull).codes == {"github-unavailable"}

    gate.github.faults.clear()
    assert gate.check(pull).state == "success"


def test_one_failed_evaluation_leaves_no_trace(gate):
    repository = gate.repository()
    fault = gate.github.faults.inject(502, times=3, path="/actions/runs")
    pull = repository.open_pull_request(CHANGE)

    assert len(gate.check(pull).writes) == 1
    assert fault.hits == 3
    assert "github-unavailable" not in gate.verdict(pull).codes


def test_a_missing_permission_is_named_on_the_check(gate):
    repository = gate.repository()
    gate.github.faults.inject(403, times=None, path="/actions/runs")
    pull = repository.open_pull_request(CHANGE)

    assert "truegreen-app doctor" in gate.check(pull).summary


def test_a_crash_is_reported_and_leaves_no_pass(gate, pull, monkeypatch):
    passed(gate, pull)
    monkeypatch.setattr(evaluate, "decide", lambda facts: 1 / 0)

    pull.review()
    for _ in range(FAILURES_TO_WITHDRAW):
        with pytest.raises(ExceptionGroup) as crashes:
            gate.service.drain()
        assert crashes.group_contains(ZeroDivisionError)
        shown = pull.check()
        if shown.state != "success":
            break
        gate.service.retry_now()

    assert shown.state == "in_progress"
    assert "internal error" in shown.summary
    monkeypatch.undo()
    assert gate.check(pull).state == "success"


def test_a_rate_limit_holds_one_installation_and_no_worker(gate, pull):
    other = gate.repository()
    gate.github.faults.inject(429, path=pull.repository.full_name, retry_after=600)
    pull.run("ci.yml", {"test": "success"})
    gate.settle()

    statuses = [call.status for call in gate.github.calls.matching(pull.repository.full_name)]
    assert len(statuses[statuses.index(429) :]) <= 4  # with the reads that were sent together
    assert gate.check(other.open_pull_request(CHANGE)).state == "in_progress"
    assert gate.service.retry_now() == 1


@pytest.mark.parametrize("leave", ["close", "push"])
def test_a_shared_head_is_judged_again_when_one_pull_request_leaves_it(gate, pull, leave):
    repository = pull.repository
    repository.commit("release", {".github/truegreen.yml": "version: x"})
    repository.create_branch("twin", pull.head)
    twin = repository.open_pull_request(branch="twin", base="release")
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "failure"

    twin.close() if leave == "close" else twin.push({"b.py": "x"})

    assert gate.check(pull).state == "success"


def test_one_push_stays_within_its_budget_of_calls(gate):
    legs = {"a.yml": 16, "b.yml": 10, "c.yml": 6}
    files = {
        f".github/workflows/{name}": f"{CI}    strategy: {{matrix: {{n: {list(range(count))}}}}}\n"
        for name, count in legs.items()
    }
    pull = gate.repository(files).open_pull_request(CHANGE)
    gate.settle()
    gate.github.calls.clear()

    pull.push({"a.py": "y"})
    runs = []
    for name, count in legs.items():
        gate.settle()
        runs.append(pull.start_run(name, [f"test ({n})" for n in range(count)]))
    for run in runs:
        gate.advance(60)
        run.finish()

    assert gate.check(pull).state == "success"
    assert len(gate.github.calls) <= 25, "\n".join(map(str, gate.github.calls))
    assert len(gate.github.calls.writes) <= 6
