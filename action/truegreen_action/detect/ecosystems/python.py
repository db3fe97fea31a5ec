"""Python projects: pytest or unittest, and the linters that are configured."""

import re
import shlex
import shutil
from dataclasses import replace
from itertools import pairwise
from posixpath import dirname
from typing import Any

from truegreen_action.detect.candidate import Candidate, Step, placed, run_step, slug
from truegreen_action.detect.ecosystems.python_tasks import test_task
from truegreen_action.detect.own_ci import OwnCi
from truegreen_action.manifests.project import Project, table
from truegreen_action.manifests.workspaces import PackageWorkspace
from truegreen_action.runner.reports import REPORTS_FOLDER
from truegreen_core.policy.policy import CheckKind
from truegreen_core.workflows.wrappers import Words

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt")
TEST_FILES = r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$"

_REPORT = f"{REPORTS_FOLDER}/pytest.xml"
_SWITCHES = ("-q", "-v", "-vv", "-vvv", "-s", "-x", "-ra", "--verbose")
_TEST_GROUPS = ("test", "tests", "testing", "dev", "lint")
_REQUIREMENTS = r"^(?:requirements[/_-](?:base|dev|tests?)|(?:dev-|test-)?requirements)\.txt$"
_CACHES = {"pytest": "**/.pytest_cache/**", "ruff": ".ruff_cache/**", "mypy": ".mypy_cache/**"}


def detect_members(workspace: PackageWorkspace, ci: OwnCi) -> list[Candidate]:
    """The tests of each package. The linters' settings are the root's, so they run there."""
    root = workspace.root
    shared = detect(root, ci, is_workspace=True)
    whole = next((each for each in shared if each.is_test), None)
    homes: dict[str | None, list[str]] = {}
    folders = [e.folder for e in workspace.members.values() if e.folder.is_own_or_example]
    tests = {each.prefix + path for each in (root, *folders) for path in each.files(TEST_FILES)}
    for path in sorted(e.removeprefix(root.prefix) for e in tests if e.startswith(root.prefix)):
        home = workspace.member_of(root.prefix + path)
        homes.setdefault(home.folder.prefix if home else None, []).append(path)
    if whole is None or not homes:
        return shared
    found = [each for each in shared if each is not whole]
    launcher = whole.run.partition(" -m ")[0]
    for prefix, files in homes.items():
        member = root.at(prefix) if prefix else root
        is_own = member != root and (_configures_pytest(member) or not _configures_pytest(root))
        folder = member if is_own else root
        paths = [member.prefix.removeprefix(root.prefix).rstrip("/")]
        if member == root:
            paths = list(dict.fromkeys(dirname(path) or path for path in files))
            paths = [each for each in paths if not each.startswith(tuple(f"{e}/" for e in paths))]
        report = f"{REPORTS_FOLDER}/{slug(member.directory) or 'pytest'}.xml"
        words = ["pytest", *([] if is_own else paths), f"--junitxml={report}"]
        run, reports = f"{launcher} -m {shlex.join(words)}", (folder.prefix + report,)
        found.append(
            replace(whole, run=run, report=reports, directory=folder.directory, member=prefix)
        )
    return found


def detect(project: Project, ci: OwnCi, *, is_workspace: bool = False) -> list[Candidate]:
    manifest = project.data("pyproject.toml")
    sources = (*MANIFESTS, *project.files(_REQUIREMENTS))
    declared = "\n".join(project.text(name) for name in sources)
    uses_uv = is_workspace or project.has("uv.lock") or "uv_build" in declared
    manager = "uv" if uses_uv else "poetry" if project.has("poetry.lock") else ""
    tests = _tests(project, "pytest" if is_workspace else declared, ci)
    plans = [*_linters(project, manifest), *tests]
    task = None if is_workspace or not tests else test_task(project, ci, manager)
    plans = [each for each in plans if not (task and each.is_test)]
    # Each command starts with a module. All but unittest are packages of the same name.
    packages = list(dict.fromkeys(each.run.split()[0] for each in plans))
    packages = [name for name in packages if name != "unittest"]
    python = "python" if manager or shutil.which("python") else "python3"
    checks = [
        replace(
            each, run=f"{_launcher(project, manager, each, is_workspace)}{python} -m {each.run}"
        )
        for each in plans
    ]

    scratch = [
        "**/__pycache__/**",
        "**/*.egg-info/**",
        ".venv/**",
        "**/.coverage",
        ".hypothesis/**",
    ]
    scratch += [_CACHES[name] for name in packages if name in _CACHES]
    scratch += ["uv.lock"] if uses_uv and not project.has("uv.lock") else []
    install = _install(project, manifest, manager, packages)
    install += [] if manager or task else ci.installs_beside("pytest", project.directory)
    setup = [_setup_python(project, manifest), *(run_step(each, project) for each in install)]
    # Asking for the version should install nothing.
    asking = {"uv": "uv run --no-sync ", "poetry": "poetry run "}.get(manager, "")
    toolchain = f"{asking}{python} --version"
    checks = placed(
        checks, project, family="python", toolchain=toolchain, scratch=scratch, setup=setup
    )
    if task:
        scratch += [f".{task.tool}/**", "**/.coverage.*", "coverage.xml", "htmlcov/**", "build/**"]
        setup = [setup[0], *task.setup]
        checks += placed(
            [task], project, family="python", toolchain=toolchain, scratch=scratch, setup=setup
        )
    return checks


def _launcher(project: Project, manager: str, check: Candidate, is_workspace: bool) -> str:
    """`uv run` installs only the default group, so it is told where the tool is declared."""
    if manager != "uv":
        return f"{manager} run " if manager else ""
    manifest, tool = project.data("pyproject.toml"), check.run.split()[0]
    optional = table(manifest, "project", "optional-dependencies")
    holders = [
        (flag, name)
        for flag, listed in (
            ("--group", table(manifest, "dependency-groups")),
            ("--extra", optional),
        )
        for name, entries in listed.items()
        if re.search(rf"'{tool}", str(entries))
    ]
    options = ["--all-packages"] if is_workspace else []
    if holders and ("--group", "dev") not in holders:
        options += holders[0]
    elif tool != "unittest" and not holders and f'name = "{tool}"' not in project.text("uv.lock"):
        options += ["--with", tool]
    return shlex.join(["uv", "run", *options]) + " "


def _configures_pytest(project: Project) -> bool:
    return project.has("pytest.ini") or "pytest" in table(project.data("pyproject.toml"), "tool")


def _tests(project: Project, declared: str, ci: OwnCi) -> list[Candidate]:
    files = project.files(TEST_FILES)
    followed = next(ci.direct("pytest", project.directory), None)
    has_settings = project.has("pytest.ini") or project.files(r"conftest\.py$")
    uses_pytest = "pytest" in declared or has_settings or (files and followed)
    if not files and not uses_pytest:
        return []
    folders = {dirname(path) for path in files}
    # Discovery passes over plain functions and unpackaged subfolders in silence; pytest does not.
    if not uses_pytest and len(folders) == 1 and all(_is_unittest(project, f) for f in files):
        folder = folders.pop()
        start = f" -s {shlex.quote(folder)}" if folder else ""
        top = " -t ." if folder and project.has(f"{folder}/__init__.py") else ""
        return [Candidate("test", f"unittest discover{start}{top}", tool="unittest")]
    obstacle = "" if files else "the project has no test file yet"
    selection = _selection(project, followed) if followed else []
    run = shlex.join(["pytest", *selection, f"--junitxml={_REPORT}"])
    return [Candidate("test", run, report=(_REPORT,), tool="pytest", obstacle=obstacle)]


def _selection(project: Project, words: Words) -> list[str]:
    """The paths and filters with which the project's CI chooses its tests."""
    found = []
    for previous, word in pairwise(words):
        is_value = previous.startswith("-") and previous not in _SWITCHES and "=" not in previous
        if previous in ("-m", "-k", "--ignore", "--deselect"):
            found += [previous, word]
        elif word.startswith(("--ignore=", "--deselect=")) or (
            not is_value and project.starting_with(project.below(word).prefix.rstrip("/"))
        ):
            found.append(word)
    return [] if "$" in "".join(found) else found


def _is_unittest(project: Project, path: str) -> bool:
    text = project.text(path)
    discovered = path.rpartition("/")[2].startswith("test")
    return discovered and "TestCase" in text and not re.search(r"(?m)^def test|\bpytest\b", text)


def _linters(project: Project, manifest: dict[str, Any]) -> list[Candidate]:
    tools, found = table(manifest, "tool"), []
    if "ruff" in tools or project.has("ruff.toml", ".ruff.toml"):
        found.append(Candidate("lint", "ruff check .", CheckKind.LINT, tool="ruff check"))
    if "mypy" in tools or project.has("mypy.ini", ".mypy.ini"):
        ini = project.text("mypy.ini") + project.text(".mypy.ini")
        keys = {*table(tools, "mypy"), *re.findall(r"(?m)^(\w+)\s*=", ini)}
        run = "mypy" if keys & {"files", "packages", "modules"} else "mypy ."
        found.append(Candidate("types", run, CheckKind.LINT, tool="mypy"))
    if "black" in tools:
        found.append(Candidate("format", "black --check .", CheckKind.FORMAT, tool="black"))
    elif "format" in table(tools, "ruff"):
        run = "ruff format --check ."
        found.append(Candidate("format", run, CheckKind.FORMAT, tool="ruff format"))
    return found


def _install(
    project: Project, manifest: dict[str, Any], manager: str, packages: list[str]
) -> list[str]:
    if manager == "uv":
        return ["pipx install uv", "uv sync --locked" if project.has("uv.lock") else "uv sync"]
    if manager:
        missing = [e for e in packages if f'name = "{e}"' not in project.text("poetry.lock")]
        extra = [f"poetry run pip install {' '.join(missing)}"] if missing else []
        return ["pipx install poetry", "poetry install --all-extras", *extra]
    words = [word for path in project.files(_REQUIREMENTS) for word in ("-r", path)]
    words += _own_requirements(project, manifest)
    groups = [name for name in _TEST_GROUPS if name in table(manifest, "dependency-groups")]
    words += [word for name in groups for word in ("--group", name)]
    words += [name for name in packages if name not in words]
    upgrade = ["python -m pip install --upgrade pip"] if groups else []
    return [*upgrade, f"python -m pip install {shlex.join(words)}"] if words else []


def _own_requirements(project: Project, manifest: dict[str, Any]) -> list[str]:
    optional = table(manifest, "project", "optional-dependencies")
    extras = [name for name in _TEST_GROUPS if name in optional]
    in_src = "project" in manifest and project.files(r"^src/.*\.py$")
    if "build-system" in manifest or project.has("setup.py") or in_src:
        return ["-e", f".[{','.join(extras)}]" if extras else "."]
    # An application may not be installable, so its dependencies are named one by one.
    lists = [table(manifest, "project").get("dependencies"), *(optional[name] for name in extras)]
    return [str(each) for listed in lists if isinstance(listed, list) for each in listed]


def _setup_python(project: Project, manifest: dict[str, Any]) -> Step:
    pins = [
        f"{each.prefix}.python-version" for each in project.upwards() if each.has(".python-version")
    ]
    if "requires-python" in table(manifest, "project"):
        pins.append(f"{project.prefix}pyproject.toml")
    version = {"python-version-file": pins[0]} if pins else {"python-version": "3.x"}
    return {"uses": "actions/setup-python@v6", "with": version}
