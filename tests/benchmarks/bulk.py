"""Writes rows through the database's own driver, which is several times faster than SQLAlchemy."""

import gc
import multiprocessing
import zlib
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import cache

from truegreen_app.store.database import Database


def compressed(content):
    """As a `Compressed` column holds it. A small window is far quicker to set up."""
    packer = zlib.compressobj(1, wbits=11, memLevel=3)
    return packer.compress(content) + packer.flush()


def moment(at: datetime):
    """A time in UTC as SQLAlchemy stores it in SQLite. PostgreSQL reads it in the same zone."""
    return at.isoformat(" ", "microseconds")[:26]


def write_rows(database, batch):
    """`batch` gives each table's name its columns, and its rows as tuples."""
    with database.writing() as session:
        cursor = session.connection().connection.cursor()
        if database.is_sqlite:
            cursor.execute("PRAGMA cache_size = -400000")
        else:
            cursor.execute("SET LOCAL timezone = 'UTC'")
        for name, (columns, rows) in batch.items():
            target = f"{name} ({', '.join(columns)})"
            if database.is_sqlite:
                cursor.executemany(
                    f"INSERT INTO {target} VALUES ({','.join('?' * len(columns))})", rows
                )
            else:
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)


def write_in_a_process(database, batches):
    """One core builds the next batch while another writes the last."""
    url = database.engine.url.render_as_string(hide_password=False)
    gc.disable()  # rows have no cycles, and collecting would visit each many times
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as writer:
            written = writer.submit(gc.disable)
            for batch in batches:
                written.result()
                written = writer.submit(_write_to, url, batch)
            written.result()
    finally:
        gc.enable()
    if not database.is_sqlite:  # as autovacuum would have, in a year of service
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as link:
            link.exec_driver_sql("VACUUM ANALYZE")


_opened = cache(Database)


def _write_to(url, batch):
    write_rows(_opened(url), batch)
