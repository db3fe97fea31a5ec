"""Connections to PostgreSQL, and the words for a server that is not set up for the App."""

import selectors
from functools import partial
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

WAIT_SECONDS = 8  # GitHub gives a webhook ten seconds
# Without these, a server that vanishes in a failover is waited for a quarter of an hour or more.
_NOTICE_A_LOST_SERVER = {
    "connect_timeout": WAIT_SECONDS,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}


def postgresql_engine(url: URL, idle_seconds: float, connections: int) -> Engine:
    # In the address, so that DBOS has it too. Under SQL_ASCII, psycopg would give text as bytes.
    url = url.set(drivername="postgresql+psycopg").update_query_dict({"client_encoding": "utf8"})
    engine = create_engine(
        url,
        pool_size=connections - connections // 3,
        max_overflow=connections // 3,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args=_NOTICE_A_LOST_SERVER,
    )
    event.listen(engine, "connect", partial(_await_session, connections), insert=True)
    event.listen(engine, "connect", partial(_configure, idle_seconds))
    return engine


def why_encoding_is_unfit(connection: Connection) -> str | None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding in ("UTF8", "SQL_ASCII"):  # the second stores bytes as they come
        return None
    return (
        f"Its encoding is {encoding}, which cannot hold every name that GitHub allows. "
        "Make another with: CREATE DATABASE NAME ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0"
    )


def explained(error: DBAPIError, url: URL) -> str:
    import psycopg  # late, so that a service on SQLite does not hold it in memory

    if not isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
        return str(error.orig)
    role, name = url.username or "ROLE", url.database or "NAME"
    return (
        f"{error.orig.diag.message_primary}. The App creates its tables, and the schema dbos. "
        f'As the owner of that database, run in it: GRANT CREATE ON DATABASE "{name}" TO "{role}"; '
        f'GRANT CREATE ON SCHEMA public TO "{role}";'
    )


def _await_session(connections: int, connection: Any, _record: object) -> None:
    """A pooler with no session to spare accepts a client, and holds its first query for minutes."""
    import psycopg

    link = connection.pgconn
    link.send_query(b"SELECT 1")
    with selectors.DefaultSelector() as selector:
        selector.register(link.socket, selectors.EVENT_READ)
        is_answered = selector.select(WAIT_SECONDS)
    if not is_answered:
        connection.close()
        raise psycopg.OperationalError(
            f"A new connection was accepted, but got no session within {WAIT_SECONDS} s. A pooler "
            f"such as PgBouncer must grant each process {connections} sessions. Raise its "
            "pool size, or lower TRUEGREEN_DATABASE_CONNECTIONS to what it grants."
        )
    while link.get_result():
        pass


def _configure(idle_seconds: float, connection: Any, _record: object) -> None:
    # A paused replica must not hold the others up, whatever it had locked.
    connection.execute(f"SET idle_in_transaction_session_timeout = {idle_seconds * 1000:.0f}")
    connection.execute(f"SET lock_timeout = {WAIT_SECONDS * 1000}")
    connection.commit()
