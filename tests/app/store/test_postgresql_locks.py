"""What only PostgreSQL does: deadlocks, and row locks that a paused replica keeps."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy.exc import DBAPIError

from tests.support.postgres import shared_postgres
from truegreen_app.store.conflicts import is_outage, retry_conflicts
from truegreen_app.store.database import Database
from truegreen_app.store.gates.gates import GateRow, lock_gate


@pytest.fixture(scope="module")
def url():
    url = shared_postgres().create_database()
    with closing(Database(url)) as database:
        database.migrate()
    return url


@pytest.fixture
def database(url):
    with closing(Database(url)) as database:
        yield database


def advance(database, commit):
    with database.writing() as session:
        gate = lock_gate(session, 1, commit)
        gate.generation += 1
    return gate.generation


def test_the_loser_of_a_deadlock_is_repeated(database):
    both_hold_one, attempts = threading.Barrier(2), []

    def lock_both(first, second):
        attempts.append(first)
        with database.writing() as session:
            lock_gate(session, 1, first).generation += 1
            if len(attempts) <= 2:
                both_hold_one.wait(60)
            lock_gate(session, 1, second).generation += 1

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda order: retry_conflicts(lambda: lock_both(*order)), ["ab", "ba"]))

    assert (len(attempts), advance(database, "a"), advance(database, "b")) == (3, 3, 3)


def test_a_transaction_left_open_loses_its_locks_and_cannot_commit(url, database):
    def sleep_inside_a_transaction():
        with closing(Database(url, idle_seconds=1)) as paused, paused.writing() as session:
            lock_gate(session, 1, "c").generation = 100
            assert advance(database, "c") == 1

    with pytest.raises(DBAPIError) as woken:
        sleep_inside_a_transaction()

    assert is_outage(woken.value)
    assert advance(database, "c") == 2


def test_a_lock_rereads_what_the_session_saw_before(database):
    advance(database, "d")
    with database.writing() as session:
        seen = session.get_one(GateRow, (1, "d"))
        advance(database, "d")

        assert (seen.generation, lock_gate(session, 1, "d").generation) == (1, 2)
