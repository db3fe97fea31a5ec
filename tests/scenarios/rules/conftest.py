"""Scenarios that check only a rule: no webhook, command, receipt or published check run matters.

`make test` runs them through `gather_commit` and `decide`, at a fraction of the service's cost.
`make test-slow` repeats them on the service, where no pass may be published on the way either.
"""

import pytest

from tests.support.gathering import Bench
from tests.support.postgres import programs
from tests.support.rules import RulesOnly

NO_SERVICE = "no-service"
SERVICE = pytest.param("postgresql" if programs() else "sqlite", marks=pytest.mark.slow)


@pytest.fixture(scope="session", params=[NO_SERVICE, SERVICE])
def database_kind(request):
    return request.param


@pytest.fixture(scope="session")
def shared_bench():
    with Bench() as bench:
        yield bench


@pytest.fixture
def gate(request, database_kind):
    if database_kind == NO_SERVICE:
        return RulesOnly(request.getfixturevalue("shared_bench"))
    return request.getfixturevalue("gate")
