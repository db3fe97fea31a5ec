"""Scenarios run the real service against the simulator, and read the check as an author does.

Each is slow. One that checks only a rule belongs in `rules/`, which `make test` runs.
"""

import pytest

from tests.support.agreement import assert_check_agrees
from tests.support.postgres import programs
from tests.support.scenarios import CODE, PASS, WEAKER, Reader, workflow

KINDS = ["sqlite", "postgresql"] if programs() else ["sqlite"]


@pytest.fixture(scope="session", params=[pytest.param(k, marks=pytest.mark.slow) for k in KINDS])
def database_kind(request):
    """pytest runs all tests of one value together, so the service changes its database once."""
    return request.param


@pytest.fixture(autouse=True)
def check_agrees_with_the_app(request, tmp_path):
    """After each scenario on the service, once: no database bears on `truegreen-app check`."""
    gate = request.getfixturevalue("gate") if "gate" in request.fixturenames else None
    yield
    if hasattr(gate, "service") and gate.service.database.is_sqlite:
        assert_check_agrees(gate, tmp_path / "replies")


@pytest.fixture
def see(gate):
    return Reader(gate)


@pytest.fixture
def open_pull(gate):
    """Open a pull request in a new repository with these files, and let the App hear of it."""

    def open_pull(files=None, change=CODE, **options):
        repository = gate.repository(workflow() if files is None else files)
        pull = repository.open_pull_request(change, **options)
        gate.settle()
        return pull

    return open_pull


@pytest.fixture
def weakened(open_pull, see):
    pull = open_pull(change=WEAKER)
    pull.run("ci.yml", PASS)
    see.needs_approval(pull)
    return pull
