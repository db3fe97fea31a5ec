"""Every scenario runs on SQLite and on PostgreSQL. This says so once when it cannot."""

from tests.support.postgres import MISSING, programs
from tests.support.tools import unavailable


def test_the_scenarios_run_on_each_database(gate, database_kind):
    assert gate.service.database.engine.dialect.name == database_kind
    if programs() is None:
        unavailable(f"The scenarios ran on SQLite only: {MISSING}")
