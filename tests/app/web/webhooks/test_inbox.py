"""Deliveries that come in a crowd are acknowledged first, and applied afterwards."""

import asyncio
import json
from datetime import timedelta

import pytest
from pydantic import ValidationError
from sqlmodel import update

from truegreen_app.service.webhooks import deliveries
from truegreen_app.service.webhooks.deliveries import read_delivery
from truegreen_app.service.webhooks.events import Arrival
from truegreen_app.store.background import inbox, jobs
from truegreen_app.store.background.inbox import InboxRow
from truegreen_app.web.webhooks import intake
from truegreen_core.policy.baseline import ORGANISATION_PATH

CHANGE = {"a.py": "x"}


@pytest.fixture
def store_crowd(gate, monkeypatch):
    """Their job stays away until the clock is advanced by an hour, and `settle` does not wait."""
    monkeypatch.setattr(intake, "APPLY_WITHIN", timedelta(hours=1))
    monkeypatch.setattr(intake, "CROWD_SECONDS", 3600)
    monkeypatch.setattr(jobs, "exists", lambda _query: 0)

    def store(webhooks):
        async def together():
            receiver = intake.Intake(gate.service.queue)
            crowd = [delivery_of(gate, each) for each in webhooks] * intake.CROWD
            await asyncio.gather(*map(receiver.store, crowd))

        asyncio.run(together())

    yield store
    gate.service.context.apply_inbox(None)


def delivery_of(gate, webhook):
    arrival = Arrival(webhook.guid, gate.service.clock(), gate.github.app.id)
    return read_delivery(webhook.event, json.dumps(webhook.payload), arrival)


def unapplied(gate):
    with gate.service.database.reading() as session:
        return inbox.unapplied_guids(session)


def test_the_inbox_is_applied_as_soon_as_the_crowd_has_passed(gate, monkeypatch):
    monkeypatch.setattr(intake, "APPLY_WITHIN", timedelta(hours=1))
    monkeypatch.setattr(intake, "CROWD", 1)
    pull = gate.repository().open_pull_request(CHANGE)
    assert gate.check(pull).state == "in_progress"


def test_a_job_applies_the_inbox_when_the_process_that_stored_it_is_gone(gate, store_crowd):
    repository, webhooks = gate.repository(), gate.github.webhooks
    webhooks.hold()
    pull = repository.open_pull_request(CHANGE)
    pull.run("ci.yml", {"test": "success"})
    store_crowd(webhooks.take())
    assert unapplied(gate)
    assert gate.check(pull) is None

    gate.advance(3600)
    assert gate.check(pull).state == "success"
    assert not unapplied(gate)


@pytest.mark.parametrize("is_dismissed", [True, False])
def test_no_pass_goes_out_before_its_repositorys_deliveries_are_applied(
    gate, store_crowd, is_dismissed
):
    webhooks = gate.github.webhooks
    pull = gate.repository().open_pull_request({".github/truegreen.yml": "no-impact: [docs/**]"})
    review = pull.review(by="maintainer")
    run = pull.start_run("ci.yml", ["test"])
    gate.settle()

    with gate.github.lagging("reviews", "pulls"):
        if is_dismissed:
            webhooks.hold()
            review.dismiss()
            store_crowd(webhooks.take())
        run.finish()
        assert (gate.check(pull).state == "success") != is_dismissed
    assert not unapplied(gate)


@pytest.mark.parametrize("has_twin", [True, False])
def test_no_pass_goes_out_for_a_head_that_the_inbox_gives_a_second_pull_request(
    gate, store_crowd, has_twin
):
    repository, webhooks = gate.repository(), gate.github.webhooks
    repository.create_branch("next")
    pull = repository.open_pull_request(CHANGE)
    run = pull.start_run("ci.yml", ["test"])
    gate.advance(2)

    if has_twin:
        webhooks.hold()
        repository.open_pull_request(branch=pull.branch, base="next")
        store_crowd(webhooks.take())
    run.finish()
    gate.settle()
    # A completed check run cannot reopen, so even a short pass stays in the history.
    assert any(each.state == "success" for each in pull.check_history()) != has_twin


def test_a_push_to_the_organisations_file_does_not_wait_in_the_inbox(gate, store_crowd):
    repository, webhooks = gate.repository(), gate.github.webhooks
    owner = repository.full_name.partition("/")[0]
    files = {ORGANISATION_PATH: "defaults: {mode: report}"}
    home = gate.github.create_repository(f"{owner}/.github", files)
    pull = repository.open_pull_request(CHANGE)
    pull.run("ci.yml", {"test": "failure"})
    assert gate.check(pull).state == "neutral"

    webhooks.hold()
    home.commit("main", {ORGANISATION_PATH: "defaults: {mode: enforce}"}, "Enforce")
    store_crowd(webhooks.take())
    assert gate.check(pull).state == "failure"


def test_a_rerun_does_not_wait_in_the_inbox(gate, store_crowd):
    pull = gate.repository().open_pull_request(CHANGE)
    run = pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "success"

    gate.github.webhooks.hold()
    run.rerun()
    store_crowd(gate.github.webhooks.take())
    assert gate.check(pull).state == "in_progress"


def set_payload(gate, webhook, text):
    with gate.service.database.writing() as session:
        session.exec(update(InboxRow).filter_by(guid=webhook.guid).values(payload=text))


@pytest.mark.parametrize("is_mended", [True, False])
def test_a_delivery_that_cannot_be_applied_holds_up_no_other_and_is_not_lost(
    gate, store_crowd, monkeypatch, is_mended
):
    repository, webhooks = gate.repository(), gate.github.webhooks
    gate.settle()
    webhooks.hold()
    broken, sound = (repository.open_pull_request({name: "x"}) for name in "ab")
    opened = [each for each in webhooks.take() if each.event == "pull_request"]
    store_crowd(opened)
    set_payload(gate, opened[0], "{}")

    # An evaluation makes the same call before a pass.
    with pytest.raises(ValidationError):
        gate.service.context.apply_inbox(repository.id)
    assert unapplied(gate) == [opened[0].guid]
    assert (gate.check(broken), gate.check(sound).state) == (None, "in_progress")

    if is_mended:
        set_payload(gate, opened[0], json.dumps(opened[0].payload))
    else:
        monkeypatch.setattr(deliveries, "GIVE_UP_AFTER", timedelta(0))
    gate.service.context.apply_inbox(repository.id)
    assert not unapplied(gate)
    assert gate.check(broken).state == "in_progress"


def test_the_inbox_keeps_all_that_the_app_reads_of_a_delivery(gate):
    pull = gate.repository().open_pull_request(CHANGE)
    pull.comment("/truegreen recheck")
    pull.review().dismiss()
    pull.run("ci.yml", {"test": "success"})
    pull.repository.enqueue(pull)
    pull.repository.release("v1")
    pull.push({"b.py": "x"})
    gate.settle()

    emitted = [delivery_of(gate, each) for each in gate.github.webhooks.emitted]
    waiting = [each for each in emitted if each.payload.may_wait]
    assert len({each.event for each in waiting}) >= 8
    for each in waiting:
        again = read_delivery(each.event, each.inbox_row["payload"], each.arrival)
        assert again.payload == each.payload
