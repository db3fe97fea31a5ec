"""A web process and a worker that write to one SQLite file."""

import threading
from contextlib import closing

from filelock import FileLock, Timeout

from tests.support.replicas import eventually
from truegreen_app.store.database import Database


def is_held(path):
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def test_a_busy_writer_lets_the_one_that_waits_go_first(tmp_path):
    url, order = f"sqlite:///{tmp_path / 'a.db'}", []
    busy, patient = Database(url, is_shared=True), Database(url, is_shared=True)

    def write(database):
        with database.writing():
            order.append(database)

    with closing(busy), closing(patient):
        waiter = threading.Thread(target=write, args=(patient,))
        with busy.writing():
            waiter.start()
            eventually(lambda: is_held(tmp_path / "a.db-next"), seconds=5)
        write(busy)
        waiter.join()

    assert order == [patient, busy]
