"""Webhooks that arrive after an evaluation has read what they announce."""

import pytest

from truegreen_app.gates.merge import evaluate


@pytest.fixture
def late(gate):
    """A pull request that has passed, its run, and the undelivered webhooks of each."""
    repository, webhooks = gate.repository(), gate.github.webhooks
    webhooks.hold()
    pull = repository.open_pull_request({"a.py": "x"})
    opening = webhooks.take()
    webhooks.hold()
    run = pull.run("ci.yml", {"test": "success"})
    return pull, run, opening, webhooks.take()


def test_those_of_a_run_that_was_judged_cost_no_call(gate, late):
    pull, _, opening, of_run = late
    gate.github.webhooks.deliver(opening)
    assert gate.check(pull).state == "success"
    calls = len(gate.github.calls)

    gate.github.webhooks.deliver(of_run)

    assert gate.check(pull).state == "success"
    assert gate.github.calls[calls:] == []


def test_a_new_attempt_of_a_run_that_was_judged_is_still_news(gate, late):
    pull, run, opening, _ = late
    gate.github.webhooks.deliver(opening)
    assert gate.check(pull).state == "success"

    run.rerun()

    assert gate.check(pull).state == "in_progress"


@pytest.mark.parametrize("is_new_attempt", [False, True])
def test_only_real_news_just_before_a_pass_holds_it_back(gate, late, monkeypatch, is_new_attempt):
    pull, run, opening, of_run = late
    confirm, confirmations = evaluate.confirm, []

    def confirm_and_fall_behind(*arguments):
        confirmations.append(confirm(*arguments))
        if len(confirmations) == 1:
            run.rerun() if is_new_attempt else gate.github.webhooks.deliver(of_run)
        return confirmations[-1]

    monkeypatch.setattr(evaluate, "confirm", confirm_and_fall_behind)
    gate.github.webhooks.deliver(opening)
    gate.settle()

    shown = {write.get("conclusion") for check in pull.check_history() for write in check.writes}
    assert confirmations == [True]
    assert ("success" in shown) != is_new_attempt
