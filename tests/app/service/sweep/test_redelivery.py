"""Webhooks that never arrived are asked for again, and nothing else is."""

from contextlib import contextmanager

import pytest
from sqlmodel import delete

from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.service.sweep import redelivery
from truegreen_app.store.background.failed_deliveries import FailedDeliveryRow


@pytest.fixture
def recover(gate):
    def recover():
        """Returns the webhooks that were sent again."""
        gate.settle()
        before = len(gate.github.webhooks.deliveries)
        gate.service.queue.transact(
            lambda work: work.enqueue(BackgroundJob(BackgroundKind.REDELIVER))
        )
        gate.settle()
        return [
            each.webhook for each in gate.github.webhooks.deliveries[before:] if each.redelivery
        ]

    yield recover
    with gate.service.database.writing() as session:
        session.exec(delete(FailedDeliveryRow))


@contextmanager
def changed(app, **values):
    before = dict(vars(app))
    vars(app).update(values)
    yield
    vars(app).update(before)


def failed(gate):
    return [each.webhook for each in gate.github.webhooks.deliveries if not each.accepted]


def test_a_delivery_that_got_no_answer_is_recovered_once(gate, recover):
    repository = gate.repository()
    with changed(gate.github.app, webhook_url="unanswered"):  # the simulator sends nothing
        pull = repository.open_pull_request({"a.py": "x"})
        lost = failed(gate)
        gate.github.webhooks.deliver(lost)
    assert {each.status for each in gate.github.webhooks.deliveries if not each.accepted} == {0}
    assert gate.check(pull) is None

    assert sorted(each.guid for each in recover()) == sorted(each.guid for each in lost)
    assert gate.check(pull).state == "in_progress"
    gate.advance(3600)
    assert recover() == []


def test_what_was_stored_is_not_asked_for_whatever_github_recorded(gate, recover):
    gate.repository().open_pull_request({"a.py": "x"})
    gate.settle()
    stored = list(gate.github.webhooks.emitted)
    gate.github.webhooks.deliveries.clear()
    with changed(gate.github.app, webhook_url="unanswered"):
        gate.github.webhooks.deliver(stored)

    assert failed(gate)
    assert recover() == []


def test_a_delivery_that_stays_refused_is_given_up(gate, recover):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "success"})
    gate.settle()
    gate.github.app.webhook_secret = "one that the service lacks"
    pull.label("bug")

    assert [len(recover()), len(recover())] == [1, 0]
    counts = []
    for hours in (7, 7, 7, 7, 48, 48, 48, 48):
        gate.advance(hours * 3600)
        counts.append(len(recover()))
    assert counts == [1, 1, 1, 0, 0, 0, 0, 0]


def test_a_run_is_bounded_and_what_people_did_goes_first(gate, recover, monkeypatch):
    monkeypatch.setattr(redelivery, "MOST_REQUESTS", 2)
    pull = gate.repository().open_pull_request({"a.py": "x"})
    gate.settle()
    with changed(gate.github.app, webhook_url="unanswered"):
        pull.run("ci.yml", {"test": "success"})
        pull.comment("Looks fine")
    lost = {each.guid for each in failed(gate)}

    first = recover()
    assert len(lost) > len(first) == 2
    assert first[0].event == "issue_comment"
    rest = [webhook for _ in lost for webhook in recover()]
    assert sorted(each.guid for each in first + rest) == sorted(lost)


def test_only_new_pages_of_the_list_are_read(gate, recover):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    gate.github.webhooks.deliver(gate.github.webhooks.emitted[-1:] * 110)
    gate.advance(600)
    pull.label("bug")

    def pages_read():
        gate.github.calls.clear()
        recover()
        return len(gate.github.calls.matching("/app/hook/deliveries"))

    assert [pages_read(), pages_read()] == [2, 1]
