"""`init` on workspaces: a change needs the checks of its package and of those that depend on it."""

import json
import subprocess

import pytest

from tests.support.projects import (
    CARGO,
    GO_WORK,
    NPM,
    OFFLINE,
    PNPM,
    UV,
    YARN,
    initialised,
    package,
    under,
    workflow,
    written_workflow,
)
from tests.support.repository import POLICY, Checkout
from tests.support.tools import require_tool
from truegreen_core.policy.inputs.coverage import Coverage

ALL = pytest.mark.parametrize(
    ("files", "source"),
    [
        (NPM, "index.js"),
        (YARN, "index.js"),
        (PNPM, "index.js"),
        (CARGO, "src/lib.rs"),
        (GO_WORK, "a.go"),
        (UV, "src/new.py"),
    ],
    ids=["npm", "yarn", "pnpm", "cargo", "go", "uv"],
)
EVERY_PACKAGE = {"core", "app", "other"}


def packages_needed(policy, path):
    affected = (name for name in policy.gate("task") if Coverage(policy).why(name, path))
    return {name.removeprefix("packages-").partition("-")[0] for name in affected}


def with_fields(files, name, **fields):
    path = f"packages/{name}/package.json"
    return {path: json.dumps(json.loads(files[path]) | fields)}


@ALL
def test_a_change_needs_its_package_and_the_dependants(tmp_path, files, source):
    checkout, policy, _ = initialised(tmp_path, files, "--workflow", "--action", "a/truegreen@v0")
    assert packages_needed(policy, "README.md") == set()
    assert packages_needed(policy, "packages/app/README.md") == set()
    assert packages_needed(policy, f"packages/app/{source}") == {"app"}
    assert packages_needed(policy, f"packages/core/{source}") == {"core", "app"}
    assert packages_needed(policy, "shared-settings.json") == EVERY_PACKAGE
    assert len(written_workflow(checkout)["jobs"]) == 1
    assert checkout.truegreen("validate", "--strict").code == 0


@ALL
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_manifests_as_windows_saves_them(tmp_path, files, source, encoding):
    saved = {
        name: text.replace("\n", "\r\n").encode(encoding)
        for name, text in files.items()
        if name.endswith((".json", ".toml", ".yaml", ".mod", ".work"))
    }
    assert initialised(tmp_path / "a", files | saved)[1] == initialised(tmp_path / "b", files)[1]


@pytest.mark.parametrize(
    ("tool", "files", "source"),
    [("npm", NPM, "index.js"), ("cargo", CARGO, "src/lib.rs"), ("go", GO_WORK, "a.go")],
)
def test_an_edit_that_breaks_a_dependant_fails(tmp_path, tool, files, source):
    require_tool(tool)
    checkout, _policy, _ = initialised(tmp_path, files)
    checkout.commit()
    if tool == "npm":
        subprocess.run(["npm", "install", "--offline", "--no-audit"], cwd=tmp_path, check=True)
    checkout.git("switch", "--create", "change")
    path = f"packages/core/{source}"
    checkout.write({path: files[path].replace(" 2", " 1")})
    checkout.git("commit", "--all", "--message", "Lower the value")
    receipts = checkout.truegreen("run", "--json", **OFFLINE).json["receipts"]
    assert sorted((each["check"], each["outcome"]) for each in receipts) == [
        ("packages-app-build", "pass"),
        ("packages-app-test", "fail"),
        ("packages-core-build", "pass"),
        ("packages-core-test", "pass"),
    ]


@pytest.mark.parametrize(
    "use",
    ["require('@acme/core/deep')", "readFileSync('../core/index.js')"],
    ids=["import", "path"],
)
def test_a_package_that_is_used_and_not_declared(tmp_path, use):
    _, policy, _ = initialised(tmp_path, NPM | {"packages/other/b.test.js": use})
    assert packages_needed(policy, "packages/core/index.js") == EVERY_PACKAGE


def test_packages_that_need_each_other(tmp_path):
    cycle = with_fields(NPM, "core", devDependencies={"@acme/app": "*"})
    checkout, policy, _ = initialised(tmp_path, NPM | cycle)
    assert policy.checks["packages-app-build"].depends_on == ("packages-core-build",)
    assert packages_needed(policy, "packages/app/index.js") == {"core", "app"}
    assert checkout.truegreen("validate").code == 0


def test_a_dependency_through_a_package_without_checks(tmp_path):
    between = with_fields(NPM, "app", scripts={}) | {"packages/app/a.test.js": ""}
    files = NPM | between | with_fields(NPM, "other", dependencies={"@acme/app": "*"})
    _, policy, _ = initialised(tmp_path, files)
    assert packages_needed(policy, "packages/core/index.js") == {"core", "other"}
    assert "other" in packages_needed(policy, "packages/app/index.js")


def test_a_leaf_needs_no_other_packages_check_of_a_kind_that_it_lacks(tmp_path):
    files = PNPM | workflow("pnpm -r build", "pnpm -r lint", "pnpm -r test")
    files |= with_fields(PNPM, "app", main="index.js", scripts={"test": "node --test"})
    files |= with_fields(PNPM, "other", scripts={"build": "tsc", "lint": "eslint"})
    del files["packages/other/a.test.js"]
    checkout, policy, _ = initialised(tmp_path, files)
    assert packages_needed(policy, "packages/app/index.js") == {"app"}
    assert packages_needed(policy, "packages/core/index.js") == {"core", "app"}
    # Only the others' tests can show that a package with none has broken.
    assert packages_needed(policy, "packages/other/index.js") == EVERY_PACKAGE
    assert checkout.truegreen("validate", "--strict").code == 0


@pytest.mark.parametrize(
    ("files", "settings", "source"),
    [
        (NPM, {"vitest.config.js": "import preset from '@acme/other'"}, "index.js"),
        (NPM, {"tsconfig.json": '{"extends": "@acme/other/base.json"}'}, "index.js"),
        (UV, {"conftest.py": "from other import fixtures"}, "src/other/__init__.py"),
    ],
)
def test_a_package_that_the_roots_settings_import(tmp_path, files, settings, source):
    _, policy, _ = initialised(tmp_path, files | settings)
    assert packages_needed(policy, f"packages/other/{source}") == EVERY_PACKAGE
    assert packages_needed(policy, f"packages/app/{source}") == {"app"}


@pytest.mark.parametrize(
    ("files", "source"),
    [(NPM, "index.js"), (CARGO, "src/lib.rs"), (GO_WORK, "a.go"), (UV, "src/new.py")],
)
def test_an_example_that_the_workspace_lists_is_tested(tmp_path, files, source):
    old, new = "packages/app", "packages/example"
    moved = {path.replace(old, new): text.replace(old, new) for path, text in files.items()}
    _, policy, _ = initialised(tmp_path, moved)
    assert packages_needed(policy, f"packages/core/{source}") == {"core", "example"}


def test_an_example_without_tests_gets_no_check(tmp_path):
    example = under("packages/example", package(name="shown", scripts={"build": "vite build"}))
    assert initialised(tmp_path / "a", NPM | example)[1] == initialised(tmp_path / "b", NPM)[1]


def test_one_workspace_may_need_another(tmp_path):
    crates = {
        path.replace("packages/", "crates/"): text.replace("packages/", "crates/")
        for path, text in CARGO.items()
    }
    _, policy, _ = initialised(tmp_path, NPM | crates)
    assert Coverage(policy).why("packages-other-test", "crates/app/src/lib.rs")
    assert Coverage(policy).why("crates-other-test", "packages/app/index.js")


def test_a_script_that_only_ci_runs_serves_where_the_usual_one_fixes(tmp_path):
    named = {"lint": "eslint --fix .", "lint:ci": "eslint ."}
    _, policy, _ = initialised(tmp_path, PNPM | package(scripts=named) | workflow("pnpm lint:ci"))
    assert policy.checks["lint"].run == "pnpm run lint:ci"
    assert "lint" in policy.gate("task")


def test_a_package_at_the_root_claims_only_its_code(tmp_path):
    root = '[package]\nname = "top"\nversion = "0.1.0"\n[dependencies]\nbase.workspace = true\n'
    files = CARGO | {"Cargo.toml": CARGO["Cargo.toml"] + root, "src/lib.rs": "#[test]\nfn a() {}"}
    _, policy, _ = initialised(tmp_path, files)
    assert policy.checks["test"].run == "cargo test -p top --no-fail-fast"
    assert packages_needed(policy, "src/lib.rs") == {"build", "test"}
    assert packages_needed(policy, "packages/core/src/lib.rs") == {"core", "app", "build", "test"}
    assert packages_needed(policy, "Cargo.toml") > EVERY_PACKAGE


def test_the_roots_runner_is_started_for_each_package(tmp_path):
    files = package(workspaces=["packages/*"], scripts={"test": "vitest run"})
    for name in "ab":
        files |= under(f"packages/{name}", {**package(name=name), "a.test.ts": ""})
    _, policy, _ = initialised(tmp_path / "split", files)
    assert [each.run for each in policy.checks.values()] == [
        "npm test -- packages/a/",
        "npm test -- packages/b/",
    ]
    example = under("packages/example", {**package(name="shown"), "a.test.ts": ""})
    for place, more in (("root", {"test/all.test.ts": ""}), ("example", example)):
        _, policy, _ = initialised(tmp_path / place, files | more)
        assert [(each.run, each.inputs) for each in policy.checks.values()] == [("npm test", ())]


@pytest.mark.parametrize(("root", "is_run"), [("eslint .", False), ("pnpm -r lint", True)])
def test_the_roots_script_runs_a_packages_only_if_it_says_so(tmp_path, root, is_run):
    files = PNPM | package(scripts={"lint": root}) | workflow("pnpm lint")
    _, policy, _ = initialised(tmp_path, files | with_fields(PNPM, "app", scripts={"lint": "tsc"}))
    assert ("packages-app-lint" in policy.gate("task")) == is_run


def test_a_package_that_ci_filters_out_is_not_required(tmp_path):
    _, policy, _ = initialised(tmp_path, PNPM | workflow("pnpm --filter=!@acme/other run -r test"))
    assert packages_needed(policy, "package.json") == {"core", "app"}


@pytest.mark.parametrize(
    ("files", "path", "text"),
    [
        (PNPM, "pnpm-workspace.yaml", "packages: [a"),
        (NPM, "packages/app/package.json", "{,"),
        (CARGO, "packages/app/Cargo.toml", "[package"),
        (GO_WORK, "go.work", "use (\n./a\n"),
        (GO_WORK, "packages/app/go.mod", "go 1.21\n"),
    ],
)
def test_an_unreadable_manifest_is_named_and_nothing_is_written(tmp_path, files, path, text):
    checkout = Checkout.create(tmp_path, files | {path: text})
    answer = checkout.truegreen("init", "--workflow")
    assert (answer.code, path in answer.stderr) == (2, True)
    assert checkout.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("files", "manifest", "old", "new", "check"),
    [
        (NPM, "package.json", '"dependencies": {}', '"dependencies": {"@acme/core": "*"}', "build"),
        (
            CARGO,
            "Cargo.toml",
            '"2021"',
            '"2021"\n[dev-dependencies]\nbase.workspace = true',
            "build",
        ),
        (GO_WORK, "go.mod", "go 1.21", "go 1.21\nrequire example.com/core v0.0.0", "build"),
        (UV, "pyproject.toml", "[]", '["acme-core"]', "test"),
    ],
    ids=["npm", "cargo", "go", "uv"],
)
def test_a_new_dependency_that_the_policy_lacks(tmp_path, files, manifest, old, new, check):
    checkout, _, _ = initialised(tmp_path, files)
    path, name = f"packages/other/{manifest}", f"packages-other-{check}"
    checkout.commit({path: files[path].replace(old, new)})
    ran, validated = checkout.truegreen("run", name), checkout.truegreen("validate")
    assert (ran.code, validated.code) == (2, 2)
    for said in (ran.stderr, validated.stdout):
        assert f"`{name}` would be left out when `packages/core` changes" in said
        assert f"`depends-on: [packages-core-{check}]`" in said


def test_the_printed_dependency_ends_the_refusal(tmp_path):
    check = "{run: 'true', kind: build, inputs: packages/NAME/**"
    policy = "checks:\n" + "".join(
        f"  {n}: {check.replace('NAME', n)}}}\n" for n in ("core", "app")
    )
    checkout = Checkout.create(tmp_path, NPM | {POLICY: policy})
    assert "`depends-on: [core]`" in checkout.truegreen("run", "app").stderr
    assert checkout.truegreen("run", "core").code == 0
    checkout.commit({POLICY: policy.replace("app/**", "app/**, depends-on: [core]")})
    assert (checkout.truegreen("run", "app").code, checkout.truegreen("validate").code) == (0, 0)
