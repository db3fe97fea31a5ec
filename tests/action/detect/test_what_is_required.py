"""`init` requires what the project's CI runs or what passes when tried, and spares idle docs."""

import os
import pty
import re
import subprocess

import pytest

from tests.support.projects import initialised, scripts, workflow, written_workflow
from tests.support.repository import POLICY, TRUEGREEN, Checkout, isolated_environment
from tests.support.tools import require_tool
from truegreen_action.detect.templates import WORKFLOW_PATH
from truegreen_action.runner.workspace import read_policy
from truegreen_core.policy.inputs.coverage import Coverage

PYTEST = {"pyproject.toml": "", "tests/test_a.py": "def test_a(): pass\n"}
GO = {"go.mod": "module a\n", "a.go": "package a\n", "a_test.go": "package a\n"}
MAKE = {"Makefile": "build:\n\ttrue\nlint:\n\tfalse\ntest:\n\t@python -m pytest\n", **PYTEST}
MATRIX = "    strategy: {matrix: {task: [vet, test]}}\n"


@pytest.mark.parametrize(
    ("files", "required"),
    [
        (GO | workflow("go test ./..."), {"build", "test"}),
        (GO | workflow("set -e\ngo vet ./...\ngo test ./..."), {"build", "vet", "test"}),
        (GO | workflow("go ${{ matrix.task }} ./...", job=MATRIX), {"build", "vet", "test"}),
        (GO | workflow("go vet ./...", job="    continue-on-error: true\n"), {"build", "test"}),
        (MAKE | workflow("make test"), {"test"}),
        (MAKE | workflow("make lint test"), {"lint", "test"}),
        (MAKE, {"test"}),
        (
            scripts(ci="npm run lint && jest", lint="eslint .", build="tsc", test="jest")
            | workflow("npm run ci"),
            {"lint", "test"},
        ),
    ],
)
def test_only_what_ci_runs_is_required(tmp_path, files, required):
    _, policy, _ = initialised(tmp_path, files, "--workflow")
    assert [set(policy.gate(each)) for each in ("task", "completion", "merge")] == [required] * 3


@pytest.mark.parametrize(
    ("lock", "in_ci", "install"),
    [
        ("package-lock.json", "npm install", "npm install && git checkout -- package-lock.json"),
        ("package-lock.json", "npm ci --legacy-peer-deps", "npm ci --legacy-peer-deps"),
        ("package-lock.json", "npm ci\nnpm i", "npm i && git checkout -- package-lock.json"),
        ("package-lock.json", "npm install -g npm\nnpm install --omit=dev", "npm ci"),
        ("package-lock.json", "cd site && npm install", "npm ci"),
        ("yarn.lock", "yarn", "yarn && git checkout -- yarn.lock"),
        ("pnpm-lock.yaml", "pnpm i", "pnpm i"),
    ],
)
def test_the_workflow_installs_as_ci_does(tmp_path, lock, in_ci, install):
    files = scripts(test="jest") | {lock: "{}"} | workflow(in_ci, "npm test")
    checkout, _, _ = initialised(tmp_path, files, "--workflow")
    assert written_workflow(checkout)["jobs"]["test"]["steps"][-2] == {"run": install}


def test_the_trunk_is_green_beside_a_check_that_nobody_runs(tmp_path):
    checkout, _policy, said = initialised(tmp_path, MAKE | workflow("make test"))
    assert "Not required: `build`, `lint`, because the project's own CI does not run it." in said
    checkout.commit()
    assert (checkout.truegreen("run").code, checkout.truegreen("status").code) == (0, 0)


@pytest.mark.parametrize(
    ("files", "command", "run"),
    [
        ({"tox.ini": "[testenv]\ncommands =\n  pytest {posargs}\n"}, "tox", "tox -e py"),
        ({"tox.toml": "[env.unit]\ncommands = [['pytest']]\n"}, "uvx tox run", "tox -e unit"),
        ({"noxfile.py": "@nox.session\ndef tests(session): ...\n"}, "nox", "nox -s tests"),
        ({"hatch.toml": "[envs.default.scripts]\ntest = 'pytest'"}, "hatch run test", "run test"),
        ({"tox.ini": "[testenv]\ncommands = pytest\n"}, "pytest -m 'not slow' tests", "tests --j"),
    ],
)
def test_the_way_in_which_ci_runs_the_tests_is_followed(tmp_path, files, command, run):
    _, policy, said = initialised(tmp_path, PYTEST | files | workflow(command))
    assert run in policy.checks["test"].run
    assert "warning" not in said


@pytest.mark.parametrize("command", ["npm test", "npm run test:unit"])
def test_the_test_script_is_the_one_that_ci_runs(tmp_path, command):
    files = scripts(test="jest && playwright test", **{"test:unit": "jest"}) | workflow(command)
    assert initialised(tmp_path, files)[1].checks["test"].run == command


def test_a_trial_requires_what_passes_and_records_nothing(tmp_path):
    checkout, policy, said = initialised(tmp_path, MAKE, "--try", "--workflow")
    assert set(policy.gate("merge")) == set(policy.gate("task")) == {"build", "test"}
    assert "Not required: `lint`, because it did not pass when tried (fail)." in said
    assert not (tmp_path / ".git/truegreen-builds").exists()
    checkout.commit()
    assert len(checkout.truegreen("run", "--json").json["receipts"]) == 2


def test_a_trial_learns_what_a_run_leaves_and_how_it_counts(tmp_path):
    recipe = "test:\n\t@mkdir -p out && date > out/log && expr 3 + 4 | sed 's/^/Passed: /'\n"
    checkout, policy, _ = initialised(tmp_path, {"Makefile": recipe}, "--try")
    assert policy.scratch == ("out/**",)
    checkout.git("add", ".github")
    checkout.git("commit", "--message", "Add the policy")
    receipt = checkout.truegreen("run", "--json").receipt
    assert (receipt["outcome"], receipt["tests"]["passed"]) == ("pass", 7)


def test_a_count_is_read_from_the_runners_source(tmp_path):
    files = {
        "Makefile": "test: unit\nunit: test.c\n\t$(CC) $< -o $@\n\t./$@\n",
        "test.c": 'int main() { printf("\\nPASSED: %d\\nFAILED: %d\\n", 2, 0); }',
    }
    _, policy, _ = initialised(tmp_path, files)
    assert "(?P<passed>" in policy.checks["test"].count
    assert policy.scratch == ("unit",)


@pytest.mark.parametrize(("reply", "required"), [(b"y\n", {"build"}), (b"\n", {"build", "lint"})])
def test_a_terminal_is_offered_the_trial(tmp_path, reply, required):
    files = {"Makefile": "build:\n\ttrue\nlint:\n\tfalse\n"} | workflow("make build lint")
    Checkout.create(tmp_path, files)
    ours, theirs = pty.openpty()
    os.write(ours, reply)
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    subprocess.run([*TRUEGREEN, "init"], cwd=tmp_path, env=isolated_environment(), **streams)
    assert b"Run these now" in os.read(ours, 1 << 16)
    os.close(ours), os.close(theirs)
    assert set(read_policy(tmp_path).gate("task")) == required


@pytest.mark.parametrize("setting", ["fix", "fix-only"])
def test_ruff_does_not_fix_whatever_its_settings_say(tmp_path, setting):
    files = {"pyproject.toml": f"[tool.ruff]\n{setting} = true\n", "a.py": "import os\n"}
    checkout, _, _ = initialised(tmp_path, files | workflow("ruff check"))
    checkout.commit()
    assert checkout.truegreen("run", "lint", "--json").receipt["outcome"] == "fail"
    assert (tmp_path / "a.py").read_text() == "import os\n"


@pytest.mark.parametrize(
    "files",
    [
        scripts(lint="npm run es", es="eslint --fix ."),
        {"Makefile": "lint:\n\tgofmt -s -w .\n"},
        {"Makefile": "lint:\n\tblack .\n"},
        {"Makefile": "lint:\n\truff check .\n", "ruff.toml": "fix = true\n"},
    ],
)
def test_a_command_that_fixes_is_neither_tried_nor_required(tmp_path, files):
    ci = workflow("make lint" if "Makefile" in files else "npm run lint")
    _checkout, policy, said = initialised(tmp_path, files | PYTEST | ci, "--try")
    assert not [name for name in policy.gate("task") if "lint" in policy.checks[name].run.split()]
    assert not re.search(r"==> .*(make|run) lint", said)


def test_the_report_is_never_committed(tmp_path):
    checkout, _, _ = initialised(tmp_path, PYTEST)
    checkout.commit()
    for _ in range(2):
        assert checkout.truegreen("run", "test", "--json").receipt["outcome"] == "pass"
        checkout.commit()
    assert ".xml" not in checkout.git("ls-files")


def test_what_a_launcher_says_only_once_is_no_part_of_the_toolchain(tmp_path):
    launcher = (
        "test -e .git/made || { touch .git/made; echo Installed 3 packages >&2; }; cat .git/v"
    )
    policy = f"checks:\n  a: {{run: 'true', kind: build, toolchain: ['{launcher}']}}\n"
    checkout = Checkout.create(tmp_path, {POLICY: policy})
    checkout.write({".git/v": "3.12"})
    assert (checkout.truegreen("run").code, checkout.truegreen("status").code) == (0, 0)
    checkout.write({".git/v": "3.13"})
    assert checkout.truegreen("status").code == 11


@pytest.mark.parametrize(
    ("files", "read"),
    [
        ({"a.py": "# See README.md and docs/\nURL = 'https://example.com/docs/README.md'"}, []),
        ({"pyproject.toml": "[project]\nreadme = 'README.md'\n"}, []),
        ({"tests/test_b.py": "open('README.md')"}, ["README.md"]),
        ({"src/lib.rs": '#![doc = include_str!("../README.md")]'}, ["README.md"]),
        ({"tests/test_b.py": "Path('docs').iterdir()"}, ["docs/a.md"]),
        ({"pytest.ini": "[pytest]\naddopts = --doctest-glob=*.md"}, ["README.md", "docs/a.md"]),
        (scripts(test="prettier --check . && jest"), ["README.md", "docs/a.md"]),
        (scripts(test="prettier --check src ./tests && jest"), []),
        (scripts(test="prettier --check '{src,test}/**/*.{js,ts}' && jest"), []),
        (scripts(test="prettier --check '**/*.{js,md}' && jest"), ["README.md", "docs/a.md"]),
        (scripts(test="ruff format --check --exclude src && jest"), ["README.md", "docs/a.md"]),
        (scripts(test="cd docs && prettier --check a.md && jest"), ["README.md", "docs/a.md"]),
    ],
)
def test_documents_that_a_check_reads_stay_inputs(tmp_path, files, read):
    documents = {"README.md": "", "docs/a.md": ""}
    _, policy, _ = initialised(tmp_path, PYTEST | documents | {"docs/conf.py": ""} | files)

    def is_covered(path):
        return any(Coverage(policy).why(name, path) for name in policy.checks)

    assert list(filter(is_covered, documents)) == read
    assert is_covered("docs/conf.py")


@pytest.mark.parametrize("is_configured", [False, True])
def test_with_an_app_the_workflow_reuses_and_runs_on_the_default_branch(tmp_path, is_configured):
    checkout, url = Checkout.create(tmp_path, PYTEST), "https://gate.example.com"
    checkout.git("branch", "--move", "master")
    checkout.git("config", "truegreen.url", url if is_configured else "https://old.example.com")
    checkout.truegreen("init", "--workflow", *([] if is_configured else ["--app-url", f"{url}/"]))
    written = written_workflow(checkout)
    assert written["on"]["push"] == {"branches": ["master"]}
    assert written["permissions"] == {"contents": "read", "id-token": "write"}
    assert written["jobs"]["test"]["steps"][-1]["with"] == {"check": "test", "app-url": url}
    subprocess.run([require_tool("actionlint"), WORKFLOW_PATH], cwd=tmp_path, check=True)


def test_an_address_that_the_action_would_refuse(tmp_path):
    checkout = Checkout.create(tmp_path, PYTEST)
    answer = checkout.truegreen("init", "--workflow", "--app-url", "http://gate.example.com")
    assert (answer.code, "Use https" in answer.stderr) == (2, True)
    assert checkout.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("test", "run", "is_required"),
    [
        ("npm run tidy && npm run api", "npm run api", True),
        ("npm run tidy && npm run api && npm run browser", "npm test", False),
        ("npm run tidy && npm run api && ./more-tests", "npm test", False),
        ("npm run api", "npm test", True),
    ],
)
def test_a_test_script_that_also_fixes_gives_way_to_its_one_suite(tmp_path, test, run, is_required):
    files = scripts(test=test, tidy="prettier --write .", api="node check.js", browser="jest")
    files |= {"check.js": "require('node:test')('works', () => {})"} | workflow("npm test")
    _, policy, said = initialised(tmp_path, files)
    assert (policy.checks["test"].run, "Not required" not in said) == (run, is_required)


@pytest.mark.parametrize(
    ("given", "used"),
    [("22", "22"), ("${{ matrix.node }}", "20.x"), ("${{ vars.NODE }}", "lts/*")],
)
def test_the_workflow_sets_up_the_node_that_ci_tests_on(tmp_path, given, used):
    ((path, text),) = workflow(
        "npm test", job="    strategy: {matrix: {node: [8, 20.x]}}\n"
    ).items()
    text += f"      - {{uses: actions/setup-node@v4, with: {{node-version: '{given}'}}}}\n"
    checkout, _, _ = initialised(tmp_path, scripts(test="jest") | {path: text}, "--workflow")
    assert written_workflow(checkout)["jobs"]["test"]["steps"][1]["with"] == {"node-version": used}


@pytest.mark.parametrize(
    ("lock", "run"),
    [("pnpm-lock.yaml", "pnpm run test --run"), ("package-lock.json", "npm test -- --run")],
)
def test_an_added_flag_reaches_the_runner(tmp_path, lock, run):
    _, policy, _ = initialised(tmp_path, scripts(test="vitest") | {lock: ""})
    assert policy.checks["test"].run == run
