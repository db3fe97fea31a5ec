"""Which tests `make test` leaves to `make test-slow`.

A test is slow by what it starts, so hardly any needs `@pytest.mark.slow` of its own.
"""

from pathlib import Path

TESTS = Path(__file__).parents[1]
FOLDERS = [TESTS / name for name in ("app/cli", "benchmarks", "browser", "soak")]
FIXTURES = {"own_service"}
# Every test in a file that imports one of these: App processes, PostgreSQL, or action.yml's shell.
IMPORTS = {"Cluster", "Postgres", "shared_postgres", "Machine"}


def is_slow(item):
    return bool(
        FIXTURES.intersection(item.fixturenames)
        or IMPORTS.intersection(vars(item.module))
        or any(map(item.path.is_relative_to, FOLDERS))
    )
