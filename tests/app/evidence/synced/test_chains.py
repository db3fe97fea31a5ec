"""What the App makes of the batches that it is sent."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlmodel import select

from tests.support.api import connection_as
from tests.support.history import chain_of, work
from truegreen_action.remote.client.errors import RefusedError
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_core.history.chain import Entry, canonical_digest, verify_chain

CLONE = "c" * 32
A, B, C = (work("dispatch", task_ref=name) for name in "ABC")


@pytest.fixture
def repository(gate):
    return gate.repository()


@pytest.fixture
def send(gate, repository):
    def send(entries, login="author", clone=CLONE):
        connection = connection_as(gate, repository, login)
        body = {"entries": [entry.model_dump() for entry in entries]}
        return connection.client.post(connection.route(f"/sync/{clone}/entries"), body).json()

    return send


def refusal(send, *arguments, **options):
    with pytest.raises(RefusedError) as refused:
        send(*arguments, **options)
    assert refused.value.refusal.remedy
    return refused.value.status, refused.value.refusal.code


def synced(gate, repository):
    return [Entry(**event["entry"]) for event in gate.events(repository, "entry_synced")]


def test_entries_join_the_history_unchanged_and_once(gate, repository, send):
    entries = chain_of(A, B, C)
    assert [send(batch)["stored"] for batch in (entries[:2], entries, entries[:1])] == [2, 1, 0]
    assert synced(gate, repository) == entries
    assert verify_chain(gate.ledger(repository)).sequence == 3
    with gate.service.database.reading() as session:
        query = select(LedgerRow.type).filter_by(repository_id=repository.id)
        assert set(session.exec(query)) == {"dispatch"}


def test_the_same_batch_at_the_same_time_is_stored_once(gate, repository, send):
    entries = chain_of(A, B)
    with ThreadPoolExecutor(4) as pool:
        assert sum(answer["stored"] for answer in pool.map(send, [entries] * 4)) == 2
    assert synced(gate, repository) == entries


def test_a_gap_a_fork_and_an_edit_are_refused_whole(gate, repository, send):
    entries, other = chain_of(A, B, C, A), chain_of(A, C, B)
    send(entries[:2])
    edited = entries[3].model_copy(update={"event": B})
    assert refusal(send, entries[3:]) == (409, "chain-gap")
    assert refusal(send, other) == refusal(send, other[2:]) == (409, "chain-forked")
    assert refusal(send, [entries[2], edited]) == (422, "chain-broken")
    assert refusal(send, []) == (422, "body-unreadable")
    assert refusal(send, entries, clone="x") == (400, "id-malformed")
    assert synced(gate, repository) == entries[:2]


def test_each_user_has_a_chain_of_their_own(gate, repository, send):
    send(chain_of(A))
    assert send(chain_of(B), login="maintainer")["stored"] == 1
    users = [event["user"] for event in gate.events(repository, "entry_synced")]
    assert users == ["author", "maintainer"]


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ({"type": "from_the_future"}, "event-unknown"),
        ({"type": ["dispatch"]}, "event-unknown"),
        (B | {"added_later": 1}, "event-unreadable"),
        (B | {"plan_wave": "1"}, "event-unreadable"),
        ({"type": "runs_imported", "head_sha": "a" * 40, "runs": []}, "event-reserved"),
    ],
)
def test_the_app_stops_before_an_event_that_it_cannot_take(gate, repository, send, event, code):
    entries = chain_of(A, event, C)
    answer = send(entries)
    assert (answer["held"]["sequence"], answer["held"]["code"]) == (2, code)
    assert synced(gate, repository) == entries[:1]


@pytest.mark.parametrize("time", ["yesterday", "1700000000", "2026-01-05T00:00:00"])
def test_an_entry_needs_a_real_time(send, time):
    content = chain_of(A)[0].model_dump(exclude={"hash"}) | {"recorded_at": time}
    answer = send([Entry(**content, hash=canonical_digest(content))])
    assert (answer["stored"], answer["held"]["code"]) == (0, "entry-invalid")
