"""Which check a shell command is."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegreen_action.agents.matching import matching_checks

ROOT = Path("/project")
CATALOGUE = {
    "full": ("pytest", "."),
    "auth": ('uv run pytest -k "auth or login" > out.txt', "."),
    "web": ("npx vitest run", "web"),
    "site": ("cd site && npm ci && npm run test", "."),
    "make": ("make test", "."),
    "slow": ("SLOW=1 make test", "."),
    "script": ("./scripts/check.sh", "."),
    "go": ("go test -v ./...", "."),
    "go-quick": ("go test -failfast ./...", "."),
}
COMMANDS = {
    "full": [
        "pytest",
        "uv run --frozen --with pytest-cov pytest",
        "python3.12 -X dev -m pytest",
        "uv run python -m pytest",
        "env -u HOME CI=1 .venv/bin/pytest",
        "A='b c' timeout -k 5 10m nice -n 5 pytest",
        "pytest 2>&1 | tail -n 20",
        "git status; pytest &> log || true",
        "'py'\"test\"  # all of it",
        "bash -lc 'source .venv/bin/activate && poetry run pytest'",
        "(cd web && ls) && pytest",
        "cd web && cd .. && \\\n pytest",
        "pushd web; popd; pytest",
        "cd /project\npytest",
        "python -m pytest -x -q --tb=short --color no",
        "pytest -xvs",
        "if pytest; then echo ok; fi",
        "cat <<'END' > notes\ndon't\nEND\npytest",
    ],
    "auth": ["pytest -k 'auth or login'", r"python -m pytest -k auth\ or\ login"],
    "web": ["cd web && vitest run", "env -C web npx -y vitest run", "cd web; pnpm exec vitest run"],
    "site": ["cd site && npm ci && npm test"],
    "make": ["make test", "SLOW=0 make test"],
    "slow": ["SLOW=1 make test", "export SLOW=1; make test"],
    "script": ["scripts/check.sh"],
    "go": ["go test -v ./..."],
    "go go-quick": ["go test -count=1 ./..."],
    "go-quick": ["go test -failfast ./..."],
    "full make": ["make test && pytest"],
    "": [
        "",
        "pytest tests/test_a.py",
        "pytest -k auth",
        "pytest -q --collect-only",
        "make -q test",
        "cd web && pytest",
        "vitest run",
        "cd site && npm test",
        "echo pytest",
        "echo ';' pytest",
        "git commit -m 'ran; pytest'",
        "cat <<END\npytest\nEND",
        "# pytest",
        "command -v pytest",
        "python pytest",
        "other/check.sh",
        "pytest 'unclosed",
        "truegreen run -- pytest",
    ],
}


@pytest.mark.parametrize(
    ("command", "checks"), [(each, checks) for checks in COMMANDS for each in COMMANDS[checks]]
)
def test_a_command_is_matched_through_its_wrappers(command, checks):
    assert matching_checks(CATALOGUE, command, ROOT, ROOT) == checks.split()


@pytest.mark.parametrize(
    ("run", "typed", "other"),
    [
        ("uv run pytest --junitxml=.truegreen/pytest.xml", "pytest", "pytest -k a"),
        ("pytest tests --junitxml=.truegreen/pytest.xml", "uv run pytest -q", "pytest tests/a.py"),
        ("cargo test --workspace --no-fail-fast", "cargo test", "cargo build"),
        ("go test -json -count=1 -race ./...", "go test ./...", "go test ./a"),
        ("npm test -- --run", "npm test", "cd web && npm test"),
    ],
)
def test_the_usual_way_to_run_all_tests_is_the_check_that_init_wrote(run, typed, other):
    catalogue = {"test": (run, "."), "lint": ("cargo clippy", ".")}
    assert [matching_checks(catalogue, e, ROOT, ROOT) for e in (typed, other)] == [["test"], []]


PIECES = [*"'\"\\;&|()<>#\n\0 ~-", "<<", "cd", "env", "-C", "sh", "-c", "python", "-m", "uv run"]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["", " "]))
def test_other_text_matches_nothing(pieces, between):
    assert matching_checks(CATALOGUE, between.join(pieces), ROOT, ROOT) == []
