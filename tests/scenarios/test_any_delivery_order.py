"""However its webhooks are ordered, repeated or lost, a story ends in the same verdict.

A story changes GitHub step by step. After each step it yields its subject, and whether a pass is
due at that moment.
"""

import os
import random

import pytest

from tests.support.scenarios import CODE, MORE_CODE, passes_published, workflow

FILES = workflow(lint={}, test={}) | workflow("docs.yml", build={})
# For a longer search: SCENARIO_SEEDS=50 pytest tests/scenarios/test_any_delivery_order.py
SEEDS = range(int(os.environ.get("SCENARIO_SEEDS", "2")))


def runs_pass(subject):
    run = subject.start_run("ci.yml", ["lint", "test"])
    yield subject, False
    subject.run("docs.yml", {"build": "success"})
    yield subject, False
    run.finish()
    yield subject, True
    return run


def passes(pull):
    yield from runs_pass(pull)


def fails(pull):
    pull.run("docs.yml", {"build": "success"})
    run = pull.start_run("ci.yml", ["lint", "test"])
    yield pull, False
    run.finish_job("test", "failure")
    yield pull, False
    run.finish()
    yield pull, False
    return run


def passes_on_a_rerun(pull):
    run = yield from fails(pull)
    run.rerun_failed()
    yield pull, False
    run.finish()
    yield pull, True


def fails_on_a_rerun(pull):
    run = yield from runs_pass(pull)
    run.rerun()
    yield pull, False
    run.finish({"test": "failure"})
    yield pull, False


def is_pushed_to_while_it_runs(pull):
    pull.run("docs.yml", {"build": "success"})
    old = pull.start_run("ci.yml", ["lint", "test"])
    yield pull, False
    pull.push(MORE_CODE)
    old.finish()
    yield pull, False
    yield from fails(pull)


def changes_its_base(pull):
    run = yield from runs_pass(pull)
    pull.change_base("release")
    yield pull, False
    run.rerun().finish()
    yield pull, False


def goes_through_the_queue(pull):
    yield from runs_pass(pull)
    group = pull.repository.enqueue(pull)
    yield group, False
    yield from runs_pass(group)


ENDINGS = {
    passes: ("success", "Proven: 3 jobs passed"),
    fails: ("failure", "Blocked: test in ci.yml failed"),
    passes_on_a_rerun: ("success", "Proven: 3 jobs passed"),
    fails_on_a_rerun: ("failure", "Blocked: test in ci.yml failed"),
    is_pushed_to_while_it_runs: ("failure", "Blocked: test in ci.yml failed"),
    changes_its_base: (
        "failure",
        "Blocked: ci.yml is stale: the base branch was changed, and 1 more",
    ),
    goes_through_the_queue: ("success", "Proven: 3 jobs passed"),
}


class BadPost:
    """Loses, repeats and shuffles webhooks, and keeps some back for a later round."""

    def __init__(self, webhooks, seed):
        self._webhooks = webhooks
        self._dice = random.Random(seed)
        self._loss = self._dice.choice([0, 0.2, 0.5, 0.9])
        self._backlog = []

    def deliver(self, share):
        dice = self._dice
        arrived = [each for each in self._webhooks.take() if dice.random() >= self._loss]
        self._backlog += arrived + [each for each in arrived if dice.random() < 0.3]
        dice.shuffle(self._backlog)
        count = round(len(self._backlog) * share)
        due, self._backlog = self._backlog[:count], self._backlog[count:]
        self._webhooks.deliver(due)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("story", ENDINGS)
def test_any_order_repetition_or_loss_ends_in_the_same_verdict(gate, story, seed):
    repository, webhooks = gate.repository(FILES), gate.github.webhooks
    repository.create_branch("release")
    post = BadPost(webhooks, f"{story.__name__} {seed}")

    webhooks.hold()
    for subject, pass_is_due in story(repository.open_pull_request(CODE)):
        before = passes_published(subject)
        post.deliver(share=0.6)
        gate.advance(20)
        assert pass_is_due or passes_published(subject) == before
        webhooks.hold()
    post.deliver(share=1)
    gate.sweep()

    check = gate.check(subject)
    assert (check.state, check.title) == ENDINGS[story]
    assert pass_is_due or passes_published(subject) == before
