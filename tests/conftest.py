"""Fixtures for tests of the running service. Its imports wait until a test needs them."""

import gc
import os
import sys

import pytest

from tests.support.slow import is_slow


def pytest_configure():
    # Many containers set this, and every process that a test starts would compile all it imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # By default the collector runs after every 700 allocations, and frees next to nothing.
    gc.set_threshold(50_000)


def pytest_itemcollected(item):
    if is_slow(item):
        item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # what is imported by now stays, so no collection needs to visit it


def pytest_sessionfinish():
    gc.freeze()  # or pytest's last collections take a second over the service's imports


class _SharedGate:
    """A service takes a second to start, so the tests of one process share it."""

    def __init__(self, folders):
        self._folders = folders
        self._gate = None
        self._database_kind = None

    def get(self, database_kind=None):
        from tests.support.service import DATABASE_KIND, Gate

        kind = database_kind or DATABASE_KIND
        if kind != self._database_kind:
            self.close()
        if self._gate is None:
            self._gate, self._database_kind = Gate(self._folders.mktemp("service"), kind), kind
            self._gate.stop_waiting_for_the_disk()
        return self._gate

    def close(self):
        gate, self._gate = self._gate, None
        if gate:
            gate.close()


@pytest.fixture(scope="session")
def shared_gate(tmp_path_factory):
    shared = _SharedGate(tmp_path_factory)
    yield shared
    shared.close()


@pytest.fixture(scope="session")
def database_kind():
    """None leaves it to TRUEGREEN_TESTS_DATABASE. The scenarios override this."""


@pytest.fixture
def gate(shared_gate, database_kind):
    """The real service against the simulator: see `tests.support.service.Gate`."""
    gate = shared_gate.get(database_kind)
    yield gate
    gate.reset()


@pytest.fixture
def own_service(shared_gate):
    """For a test that starts workers of its own: one process can run only one set."""
    shared_gate.close()
