"""Fixtures for tests of the running service. Its imports wait until a test needs them."""

import pytest


class _SharedGate:
    """A service takes a second to start, so the tests of one process share it."""

    def __init__(self, folders):
        self._folders = folders
        self._gate = None

    def get(self):
        from tests.support.service import Gate

        self._gate = self._gate or Gate(self._folders.mktemp("service"))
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


@pytest.fixture
def gate(shared_gate):
    """The real service against the simulator: see `tests.support.service.Gate`."""
    gate = shared_gate.get()
    yield gate
    gate.reset()


@pytest.fixture
def own_service(shared_gate):
    """For a test that starts workers of its own: one process can run only one set."""
    shared_gate.close()
