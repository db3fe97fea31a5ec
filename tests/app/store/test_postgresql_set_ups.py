"""PostgreSQL as admins really have it: it works, or the message's remedy makes it work."""

import itertools
import re
import socket
import threading
from contextlib import closing

import psycopg
import pytest

from tests.support.postgres import shared_postgres
from truegreen_app.background.workflows import migrate_all
from truegreen_app.settings import Settings
from truegreen_app.store import postgresql
from truegreen_app.store.database import Database, DatabaseError
from truegreen_app.store.subjects.repositories import RepositoryRow

_numbers = itertools.count(1)


def as_owner(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(sql)


def database_made_by(statement):
    url, name = shared_postgres().create_database(), f"made_{next(_numbers)}"
    as_owner(url, statement.replace("NAME", name))
    return re.sub(r"truegreen_\d+", name, url)


def in_encoding(name):
    return database_made_by(f"CREATE DATABASE NAME ENCODING '{name}' LOCALE 'C' TEMPLATE template0")


def assert_works(url):
    row = {"id": 1, "installation_id": 1, "full_name": "a/b", "default_branch": "größe-🚀"}
    with closing(Database(Settings(database_url=url).database_url)) as database:
        migrate_all(database)
        with database.writing() as session:
            session.add(RepositoryRow(**row))
        with database.reading() as session:
            assert session.get(RepositoryRow, 1).default_branch == row["default_branch"]


def refusal_of(url):
    with closing(Database(url)) as database, pytest.raises(DatabaseError) as refused:
        migrate_all(database)
    return str(refused.value)


def test_the_short_scheme_and_a_database_without_an_encoding_work():
    assert_works(in_encoding("SQL_ASCII").replace("postgresql://", "postgres://"))


def test_an_encoding_that_would_refuse_some_names_is_named():
    message = refusal_of(in_encoding("LATIN1"))
    assert "Its encoding is LATIN1" in message
    assert_works(database_made_by(message.partition("with: ")[2]))


@pytest.mark.parametrize("granted", ["USAGE", "USAGE, CREATE"])
def test_a_role_that_may_not_create_is_told_what_it_needs(granted):
    owner, role = shared_postgres().create_database(), f"role_{next(_numbers)}"
    as_owner(owner, f"CREATE ROLE {role} LOGIN; GRANT {granted} ON SCHEMA public TO {role}")
    url = owner.replace("postgres@", f"{role}@")
    message = refusal_of(url)
    assert "permission denied" in message
    as_owner(owner, message.partition("run in it: ")[2])
    assert_works(url)


def test_a_pooler_that_accepts_a_client_and_grants_no_session_is_named(monkeypatch):
    monkeypatch.setattr(postgresql, "WAIT_SECONDS", 0.1)

    def greet_and_hold(listener):
        with listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I")  # signed in, and ready
            while client.recv(4096):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet_and_hold, args=(listener,), daemon=True).start()
        place = f"127.0.0.1:{listener.getsockname()[1]}/a?sslmode=disable&gssencmode=disable"
        assert "lower TRUEGREEN_DATABASE_CONNECTIONS" in refusal_of(f"postgresql://a@{place}")


def test_a_process_opens_no_more_connections_than_it_is_allowed():
    with closing(Database(shared_postgres().create_database(), connections=20)) as database:
        assert database.engine.pool.size() + database.engine.pool._max_overflow == 20
