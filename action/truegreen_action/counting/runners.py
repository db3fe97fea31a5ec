"""The test runners that a command may name, and the flags of theirs that matter."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Runner:
    name: str
    # The words that start it.
    programs: tuple[str, ...]
    # Flags that narrow the selection, with a value and without one.
    filters: str = ""
    switches: str = ""
    # Flags with which it executes no test.
    idle: str = ""
    # The environment variable that adds to its flags.
    options_variable: str = ""
    # How to get a count out of it when its output has none.
    remedy: str = ""
    # False for a build tool, which may start any number of other runners.
    reads_console: bool = True


# These have a reporter that prints TAP in place of their summary.
WRITE_TAP = ("mocha", "vitest", "jest", "ava", "tape")

RUNNERS = (
    Runner(
        "pytest",
        ("pytest", "py.test"),
        filters="-k -m --deselect --ignore --ignore-glob",
        switches="--lf --last-failed",
        idle="--collect-only --co --setup-only --setup-plan --fixtures --fixtures-per-test",
        options_variable="PYTEST_ADDOPTS",
        remedy="pytest prints none with -qq, or when a test calls os._exit. "
        "Add --junitxml=report.xml and declare it with `report`.",
    ),
    Runner("unittest", ("unittest",), filters="-k"),
    Runner(
        "go test",
        ("go test", "gotestsum"),
        filters="-run --run -test.run -skip --skip",
        switches="-short",
        idle="-list -count=0 -exec=true -c -n",
        options_variable="GOFLAGS",
        remedy="Add -json -count=1.",
    ),
    Runner(
        "nextest",
        ("cargo nextest", "cargo-nextest nextest"),
        filters="-E --filterset --filter-expr --partition -p --package --skip",
        idle="--no-run",
    ),
    Runner(
        "cargo test",
        ("cargo test", "cargo t"),
        filters="--skip --test -p --package",
        switches="--ignored --lib --doc",
        idle="--no-run --list",
    ),
    Runner(
        "jest",
        ("jest",),
        filters="-t --testNamePattern --testPathPattern --testPathPatterns --changedSince --shard",
        switches="-o --onlyChanged --lastCommit --onlyFailures",
        idle="--listTests --showConfig",
        remedy="Keep Jest's default reporter, or declare a jest-junit file with `report`.",
    ),
    Runner(
        "vitest",
        ("vitest",),
        filters="-t --testNamePattern --shard --project",
        switches="--changed",
        remedy="Add --reporter=default, or declare a JUnit file with `report`.",
    ),
    Runner(
        "mocha",
        ("mocha", "_mocha"),
        filters="-g --grep -f --fgrep",
        switches="-i --invert",
        idle="--dry-run --dryRun",
        options_variable="MOCHA_OPTIONS",
        remedy="Mocha prints none when a test calls process.exit, or with a reporter for "
        "machines. Use --reporter spec, or declare the reporter's file with `report`.",
    ),
    Runner("ava", ("ava",), filters="-m --match"),
    Runner("tape", ("tape",), remedy="Let its TAP reach the output, or declare it with `report`."),
    Runner("tap", ("tap", "bats"), filters="-g --grep -f --filter --filter-tags", idle="--count"),
    Runner(
        "node",
        ("node --test",),
        filters="--test-name-pattern --test-skip-pattern --test-shard",
        switches="--test-only",
        remedy="Add --test-reporter=spec.",
    ),
    Runner(
        "ctest",
        ("ctest",),
        filters="-R -E -L -LE -I --tests-regex --exclude-regex --label-regex --label-exclude",
        switches="--rerun-failed",
        idle="-N --show-only",
        remedy="Remove -Q, or add --output-junit report.xml and declare it with `report`.",
    ),
    Runner(
        "maven",
        ("mvn", "mvnw"),
        filters="-Dtest -Dgroups -DexcludedGroups -pl",
        remedy='Declare `report: "**/target/surefire-reports/TEST-*.xml"`.',
        reads_console=False,
    ),
    Runner(
        "gradle",
        ("gradle", "gradlew"),
        filters="--tests",
        remedy='Declare `report: "**/build/test-results/**/TEST-*.xml"`.',
        reads_console=False,
    ),
    Runner(
        "dotnet",
        ("dotnet test",),
        filters="--filter",
        idle="--list-tests",
        remedy='Add --logger trx and declare `report: "**/TestResults/*.trx"`.',
        reads_console=False,
    ),
)
