"""Which tests `make test` leaves to `make test-slow`.

A test is slow by its folder or by what it starts, so few need `@pytest.mark.slow`.
"""

from pathlib import Path

TESTS = Path(__file__).parents[1]
# The scenarios are marked by their fixture `database_kind`.
FOLDERS = [
    *("action/remote", "action/step"),
    *("app/admin/transfer", "app/admin/trial", "app/audit", "app/cli", "app/evidence"),
    *("benchmarks", "browser", "fuzz", "repositories", "soak"),
]
FIXTURES = {"own_service"}
# Every test in a file that imports one of these: App processes, PostgreSQL, action.yml's shell,
# or another language's tools.
IMPORTS = {"Cluster", "Postgres", "shared_postgres", "Machine", "require_tool"}


def is_slow(item):
    return bool(
        FIXTURES.intersection(item.fixturenames)
        or IMPORTS.intersection(vars(item.module))
        or any(item.path.is_relative_to(TESTS / folder) for folder in FOLDERS)
    )
