"""The Python packages that a command would import."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from truegreen_action.installed.command import Command

LOCK_FILES = ("uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock", "pixi.lock", "pylock*.toml")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile")
_MANAGERS = frozenset({"uv", "poetry", "pdm", "pipenv"})
_INTERPRETER = re.compile(r"(?:python|pypy)[\d.]*(?:\.exe)?")
_SITES = ("lib/*/site-packages", "Lib/site-packages")
_PROBE = "import sys; print(*(p for p in sys.path if p.endswith('-packages')), sep='\\n')"
_PROBE_SECONDS = 30


def site_folders(command: Command) -> list[Path] | None:
    """None if the command uses no Python."""
    activated = [word for word in command.words if word.endswith("/activate")]
    environments = [(command.folder / word).parent.parent for word in activated]
    pythons = [each for program in command.programs if (each := _python_of(program, command))]
    is_managed = command.names & _MANAGERS
    if is_managed:
        environments += command.files(".venv")[:1]
    # uv uses its project's environment, and makes it if need be, whichever one is active.
    is_uv_run = {"uv", "run"} <= command.names and not {"--active", "--no-project"} & command.names
    if is_uv_run and (projects := command.files("pyproject.toml")):
        named = command.variables.get("UV_PROJECT_ENVIRONMENT")
        own = projects[0].parent / (named or ".venv")
        environments = [own] if named or not environments else environments
    if environments:  # they take the place of what is on PATH
        pythons = []
    elif not pythons and (is_managed or command.may_use(*_MANIFESTS)):
        environments = command.files(".venv", "venv")
        pythons = _on_path(command)
    elif not pythons:
        return None
    sites = [site for each in environments for site in _sites_in(each)]
    sites += (site for each in dict.fromkeys(pythons) for site in _sites_of(each, command))
    return list(dict.fromkeys(site.resolve() for site in sites))


def packages(sites: list[Path]) -> list[str]:
    """Names with versions. An editable install's version may follow the commit, so it has none."""
    return [
        each.name.partition("-")[0] if _is_editable(each) else each.name
        for site in sites
        for pattern in ("*.dist-info", "*.egg-info")
        for each in site.glob(pattern)
    ]


def source_folders(sites: list[Path]) -> Iterator[Path]:
    """The entries that installs add to `sys.path`, as an editable one does."""
    for site in sites:
        for file in site.glob("*.pth"):
            lines = _text(file).splitlines()
            yield from (
                site / each for each in lines if each and not each.startswith(("#", "import"))
            )
        for finder in site.glob("__editable__*finder.py"):
            for mapping in re.findall(r"^MAPPING\b.*", _text(finder), re.MULTILINE):
                yield from (Path(each).parent for each in re.findall(r": '([^']+)'", mapping))


def project_folders(sites: list[Path]) -> Iterator[Path]:
    """The folders from which packages were installed, whether editable or as a copy."""
    for site in sites:
        for file in site.glob("*.dist-info/direct_url.json"):
            with suppress(ValueError, KeyError, TypeError):
                if "dir_info" in (origin := json.loads(_text(file))):
                    path = unquote(urlsplit(origin["url"]).path)
                    yield Path(path.lstrip("/") if os.name == "nt" else path)


def outdated_copies(command: Command, sites: list[Path], project: Path) -> Iterator[Path]:
    """The files of a project that Python would import in another version."""
    sources = project / "src"
    folders = [sources]
    if not sources.is_dir() and _leaves_root_off_the_path(command, project):
        sources, folders = project, [each.parent for each in project.glob("*/__init__.py")]
    for source in (file for folder in folders for file in folder.rglob("*.py")):
        for copy in (site / source.relative_to(sources) for site in sites):
            if copy.is_file() and _text(copy) != _text(source):
                yield source


def _leaves_root_off_the_path(command: Command, project: Path) -> bool:
    """Python puts its own folder first on `sys.path`. The `pytest` program needs a reason to."""
    settings = (_text(project / name) for name in (*_MANIFESTS, "pytest.ini", "tox.ini"))
    return (
        re.search(r"(?<!-m )\bpytest\b", command.text) is not None
        and any(project.glob("test*/**/test_*.py"))
        and not any(project.glob("test*/__init__.py"))
        and not (project / "conftest.py").exists()
        and not any("pythonpath" in each.lower() for each in (command.text, *settings))
    )


def _is_editable(metadata: Path) -> bool:
    return re.search(r'"editable": ?true', _text(metadata / "direct_url.json")) is not None


def _python_of(program: Path, command: Command) -> Path | None:
    if _INTERPRETER.fullmatch(program.name):
        return program
    # A virtual environment's script is a binary on Windows, and a shell script under a long path.
    if (program.parent.parent / "pyvenv.cfg").exists() or program.parent.name == "shims":
        return Path(found) if (found := shutil.which("python", path=program.parent)) else None
    with suppress(OSError), program.open("rb") as file:
        line = os.fsdecode(file.readline(256))
        for word in line[2:].split() if line.startswith("#!") else ():
            if _INTERPRETER.fullmatch(Path(word).name):
                return Path(word) if "/" in word else next(iter(_on_path(command)), None)
    return None


def _on_path(command: Command) -> list[Path]:
    found = (shutil.which(e, path=command.variables.get("PATH")) for e in ("python", "python3"))
    return [Path(each) for each in found if each][:1]


def _sites_in(environment: Path) -> list[Path]:
    return [site for pattern in _SITES for site in environment.glob(pattern)]


def _sites_of(python: Path, command: Command) -> list[Path]:
    environment = python.parent.parent
    if "include-system-site-packages = false" in _text(environment / "pyvenv.cfg"):
        return _sites_in(environment)  # which saves starting it
    try:
        said = subprocess.run(
            [python, "-B", "-c", _PROBE],
            cwd=command.folder,
            env=command.variables,
            input=b"",
            capture_output=True,
            timeout=_PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return []  # a Python that cannot start runs no tests either
    return [Path(line) for line in os.fsdecode(said.stdout).splitlines() if line]


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""
