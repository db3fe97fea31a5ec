"""Python projects: pytest or unittest, and the linters that are configured."""

import re
import shlex
import shutil
from dataclasses import replace
from posixpath import dirname
from typing import Any

from truegreen_action.detect.candidate import Candidate, Step, placed, run_step
from truegreen_action.detect.project import Project, table
from truegreen_core.policy.policy import CheckKind

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt")
TEST_FILES = r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$"

_REPORT = "pytest-report.xml"
_TEST_GROUPS = ("test", "tests", "testing", "dev", "lint")
_REQUIREMENTS = r"^(?:requirements[/_-](?:base|dev|tests?)|(?:dev-|test-)?requirements)\.txt$"
_CACHES = {"pytest": ".pytest_cache/**", "ruff": ".ruff_cache/**", "mypy": ".mypy_cache/**"}


def detect(project: Project) -> list[Candidate]:
    manifest = project.data("pyproject.toml")
    sources = (*MANIFESTS, *project.files(_REQUIREMENTS))
    declared = "\n".join(project.text(name) for name in sources)
    manager = "uv" if project.has("uv.lock") else "poetry" if project.has("poetry.lock") else ""
    plans = [*_linters(project, manifest), *_tests(project, declared)]
    # Each command starts with a module. All but unittest are packages of the same name.
    packages = list(dict.fromkeys(each.run.split()[0] for each in plans))
    packages = [name for name in packages if name != "unittest"]
    python = "python" if manager or shutil.which("python") else "python3"
    launcher = f"{manager} run {python}" if manager else python
    checks = [replace(each, run=f"{launcher} -m {each.run}") for each in plans]

    scratch = ["**/__pycache__/**", "**/*.egg-info/**", ".venv/**", ".coverage", ".hypothesis/**"]
    scratch += [_CACHES[name] for name in packages if name in _CACHES]
    install = _install(project, manifest, manager, packages)
    setup = [_setup_python(project, manifest), *(run_step(each, project) for each in install)]
    toolchain = f"{launcher} --version"
    return placed(
        checks, project, family="python", toolchain=toolchain, scratch=scratch, setup=setup
    )


def _tests(project: Project, declared: str) -> list[Candidate]:
    files = project.files(TEST_FILES)
    uses_pytest = (
        "pytest" in declared or project.has("pytest.ini") or project.files(r"conftest\.py$")
    )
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
    run = f"pytest --junitxml={_REPORT}"
    return [Candidate("test", run, report=(_REPORT,), tool="pytest", obstacle=obstacle)]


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
    if manager:
        sync = "uv sync --locked" if manager == "uv" else "poetry install"
        pip = "uv pip" if manager == "uv" else "poetry run pip"
        lock = project.text(f"{manager}.lock")
        missing = [name for name in packages if f'name = "{name}"' not in lock]
        extra = [f"{pip} install {' '.join(missing)}"] if missing else []
        return [f"pipx install {manager}", f"{sync} --all-extras", *extra]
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
