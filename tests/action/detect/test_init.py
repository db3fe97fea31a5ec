"""`truegreen init` on small real repositories."""

import subprocess

import pytest

from tests.support.projects import OFFLINE, initialised, scripts, under, workflow, written_workflow
from tests.support.repository import POLICY, Checkout
from tests.support.tools import require_tool
from truegreen_action.detect.templates import WORKFLOW_PATH
from truegreen_action.runner.workspace import read_policy

PYTEST = {
    "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-qq"\n',
    "tests/test_a.py": "def test_a(): pass\n",
}
UNITTEST = {
    "tests/test_a.py": "import unittest\nclass A(unittest.TestCase):\n def test_a(self): pass\n"
}
NODE = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "a.test.js": "require('node:test')('adds', () => {})\n",
}
GO = {
    "go.mod": "module example.com/tool/v2\n\ngo 1.21\n",
    "main.go": "package main\n\nfunc main() {}\n",
    "main_test.go": 'package main\n\nimport "testing"\n\nfunc TestA(t *testing.T) {}\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "#[test]\nfn a() {}\n",
}
MAVEN = {"pom.xml": "<maven.compiler.release>17</maven.compiler.release>", "src/test/A.java": ""}
GRADLE = {"build.gradle.kts": "", "gradlew": "", "src/test/A.kt": ""}


def commands(policy):
    return [(name, check.run) for name, check in policy.checks.items()]


def jobs(checkout):
    return written_workflow(checkout)["jobs"]


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("git", PYTEST),
        ("git", under("services/api", PYTEST)),
        ("git", UNITTEST),
        ("npm", NODE),
        ("go", GO),
        ("cargo", RUST),
    ],
    ids=["pytest", "subfolder", "unittest", "node", "go", "rust"],
)
def test_what_init_writes_passes_and_counts_a_test(tmp_path, tool, files):
    require_tool(tool)
    checkout, policy, _ = initialised(
        tmp_path, files, "--workflow", "--action", "acme/truegreen@v0"
    )
    checkout.commit()
    answer = checkout.truegreen("run", "--json", *policy.checks, **OFFLINE)
    receipts = answer.json["receipts"]
    assert [each["outcome"] for each in receipts] == ["pass"] * len(policy.checks), answer.stderr
    assert [each["tests"]["passed"] for each in receipts if each["kind"] == "test"] == [1]
    assert checkout.truegreen("validate", "--strict").code == 0


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            GO,
            {
                "build": "go build ./...",
                "vet": "go vet ./...",
                "test": "go test -json -count=1 ./...",
                "gofmt": "gofmt -l .",
            },
        ),
        (MAVEN, {"test": "mvn --batch-mode test"}),
        (GRADLE, {"test": "./gradlew cleanTest test --no-build-cache"}),
        (
            {**PYTEST, "uv.lock": "", "ruff.toml": ""},
            {
                "lint": "uv run --with ruff python -m ruff check --no-fix .",
                "test": "uv run --with pytest python -m pytest --junitxml=.truegreen/pytest.xml",
            },
        ),
        (
            {**scripts(test="vitest", lint="eslint --fix .", build="tsc"), "pnpm-lock.yaml": ""},
            {"build": "pnpm run build", "test": "pnpm run test --run"},
        ),
        (scripts(test="npm run unit", unit="jest"), {"test": "npm test"}),
        (
            {"Makefile": "PY := python\nlint:\n\ttrue\ncheck: unit\nunit:\n\t@$(PY) -m pytest\n"},
            {"lint": "make lint", "test": "make check"},
        ),
        (
            workflow("shellcheck a.sh", "go test -race ./...", "./deploy.sh"),
            {"shellcheck": "shellcheck a.sh", "test": "go test -json -count=1 -race ./..."},
        ),
        (
            {
                **NODE,
                **workflow("npm test"),
                "Makefile": "test:\n\tjest\n",
                **under("examples/a", GO),
            },
            {"test": "npm test"},
        ),
        (
            {**MAVEN, **NODE, **under("core", MAVEN), **under("2 b", RUST)},
            {
                "node-test": "npm test",
                "b-build": "cargo build --workspace",
                "b-test": "cargo test --workspace --no-fail-fast",
                "maven-test": "mvn --batch-mode test",
            },
        ),
    ],
)
def test_catalogue_and_workflow(tmp_path, files, expected):
    checkout, policy, _ = initialised(tmp_path, files, "--workflow")
    assert commands(policy) == list(expected.items())
    ran = [job["steps"][-1]["with"]["check"] for job in jobs(checkout).values()]
    assert ran == list(policy.gate("merge")) == list(policy.gate("task"))
    command = [require_tool("actionlint"), WORKFLOW_PATH]
    linted = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert linted.returncode == 0, linted.stdout


def test_nothing_is_required_without_the_workflow(tmp_path):
    _, policy, said = initialised(tmp_path, GO)
    assert policy.gate("merge") == ()
    assert not (tmp_path / WORKFLOW_PATH).exists()
    assert "--workflow --force" in said
    assert "Commit, then try the checks" in said


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({name: GO[name] for name in ("go.mod", "main.go")}, "has no test file yet"),
        (scripts(test="jasmine", build="tsc") | workflow("npm run build"), "give it a `report`"),
        (
            {"Makefile": "build:\n\tcc a.c\ntest:\n\t./a.out\n"} | workflow("make build test"),
            "give it a `report`",
        ),
        (
            GO | workflow("go test ./...", job="    services: {db: {image: a}}\n"),
            "may need the services of the job",
        ),
        (
            {
                **scripts(build="tsc"),
                **workflow("npm run build", "pytest", job="    services: {db: {image: a}}\n"),
            },
            "use the Action in that job",
        ),
    ],
)
def test_a_check_that_could_not_pass_is_listed_but_not_required(tmp_path, files, reason):
    checkout, policy, said = initialised(tmp_path, files, "--workflow")
    assert "test" in policy.checks
    assert "test" not in [*policy.gate("merge"), *jobs(checkout)]
    assert reason in said


def test_test_command_beats_detection_and_stays_text(tmp_path):
    command = "pytest -k 'a: b' # ${{ secrets.X }}\necho \"done\""
    checkout, policy, _ = initialised(tmp_path, GO, "--test-command", command, "--workflow")
    assert list(policy.checks) == ["build", "vet", "test", "gofmt"]
    assert policy.checks["test"].run == command
    assert "secrets" not in (checkout.root / WORKFLOW_PATH).read_text()


def test_tests_none_only_when_nothing_is_found(tmp_path):
    placeholder = scripts(test='echo "Error: no test specified" && exit 1')
    checkout, policy, said = initialised(
        tmp_path / "a", {**placeholder, "spec/a.rb": ""}, "--workflow"
    )
    assert (policy.tests, policy.checks) == ("none", {})
    assert "spec/a.rb looks like a test" in said
    assert not (checkout.root / WORKFLOW_PATH).exists()
    assert checkout.truegreen("run", "--json").receipt["outcome"] == "no_tests"
    assert initialised(tmp_path / "b", workflow("./scripts/run-tests.sh"))[1].tests is None


@pytest.mark.parametrize("path", [POLICY, ".github/truegreen.yaml", WORKFLOW_PATH])
def test_nothing_is_overwritten_without_force(tmp_path, path):
    checkout = Checkout.create(tmp_path, {**NODE, path: "mine"})
    refused = checkout.truegreen("init", "--workflow")
    assert (refused.code, path in refused.stderr) == (2, True)
    assert checkout.truegreen("init", "--workflow", "--dry-run", "--json").json["written"] == []
    assert checkout.git("status", "--porcelain") == ""
    assert path in checkout.truegreen("init", "--workflow", "--force", "--json").json["written"]
    assert read_policy(tmp_path).gate("merge") == ("test",)


def test_the_actions_owner_is_a_placeholder_that_init_and_validate_point_out(tmp_path):
    checkout = Checkout.create(tmp_path, NODE)
    assert f"replace YOUR_ORG in {WORKFLOW_PATH}" in checkout.truegreen("init", "--workflow").stdout
    (warning,) = checkout.truegreen("validate", "--json").json["warnings"]
    assert warning["path"] == WORKFLOW_PATH
    assert "`YOUR_ORG` is a placeholder" in warning["cause"]


def test_action_reference(tmp_path):
    checkout, _, said = initialised(tmp_path, NODE, "--workflow", "--action", "acme/truegreen@v1")
    assert "YOUR_ORG" not in said
    assert jobs(checkout)["test"]["steps"][-1]["uses"] == "acme/truegreen@v1"
    assert "OWNER/REPO@REF" in checkout.truegreen("init", "--action", "truegreen").stderr


@pytest.mark.parametrize(("name", "text"), [("package.json", "{\n,"), ("Cargo.toml", "\n[a\n")])
def test_a_broken_manifest_is_refused_with_its_line(tmp_path, name, text):
    answer = Checkout.create(tmp_path, {name: text}).truegreen("init")
    assert (answer.code, f"{name}:2: It cannot be read" in answer.stderr) == (2, True)
    assert not (tmp_path / POLICY).exists()


def test_manifests_of_odd_shapes_and_savings(tmp_path):
    files = {
        "package.json": NODE["package.json"].encode("utf-8-sig"),
        "a/package.json": "[]",
        "pyproject.toml": "tool = 1\r\nproject = []\r\n",
        ".github/workflows/bad.yml": "jobs: [",
    }
    _, policy, said = initialised(tmp_path, files)
    assert commands(policy) == [("test", "npm test")]
    assert "Passed over a workflow: .github/workflows/bad.yml" in said
