"""Points search paths at a worktree, so that a command there does not run the checkout's code."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from truegreen_action.git.repository import without_git_locations
from truegreen_core.policy.policy import Check

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")
# A command that is nothing but one program of a virtual environment in the checkout.
_ENVIRONMENT_PROGRAM = re.compile(r"(?:\./)?(\.?venv)/(?:bin|Scripts)/[^;&|\n]*$")
_PROBE_SECONDS = 30
# An editable install is an entry of `sys.path`, or a finder module that setuptools writes.
_PROBE = """
import json, os, sys
finders = [module for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
mapped = [path for finder in finders for path in getattr(finder, "MAPPING", {}).values()]
print(json.dumps(sys.path + [os.path.dirname(path) for path in mapped]))
"""


def variables_for(worktree: Path, checkout: Path, variables: Mapping[str, str]) -> dict[str, str]:
    moved = without_git_locations(variables)
    installed = _counterparts(_python_path(worktree, moved), checkout, worktree)
    for name in _SEARCH_PATHS:
        entries = moved[name].split(os.pathsep) if moved.get(name) else []
        counterparts = _counterparts(entries, checkout, worktree)
        entries = [counterparts.get(entry, entry) for entry in entries]
        if name == "PYTHONPATH":
            entries += [entry for entry in installed.values() if entry not in entries]
        if entries:
            moved[name] = os.pathsep.join(entries)
    return moved


def lend_installed(worktree: Path, checkout: Path, check: Check) -> None:
    """Node looks in the folders above too, where an install in the worktree cannot reach them."""
    folder = Path(check.working_directory)
    links = [(worktree.parent / "node_modules", each / "node_modules") for each in (folder, Path())]
    if named := _ENVIRONMENT_PROGRAM.match(check.run):
        links.append((worktree / folder / named[1], folder / named[1]))
    for link, installed in links:
        if (checkout / installed).is_dir():
            with suppress(OSError):  # the place is taken, or Windows allows no link
                link.symlink_to(checkout / installed, target_is_directory=True)


def _counterparts(entries: Iterable[str], checkout: Path, worktree: Path) -> dict[str, str]:
    """Ignored folders, such as a virtual environment, have none and stay where they are."""
    found = {}
    for entry in filter(os.path.isabs, entries):
        path = Path(entry).resolve()
        if path.is_relative_to(checkout):
            there = worktree / path.relative_to(checkout)
            if there.is_dir() and not _is_placeholder(there):
                found[entry] = str(there)
    return found


def _is_placeholder(folder: Path) -> bool:
    return all(each.name.startswith(".git") for each in folder.iterdir())


def _python_path(folder: Path, variables: Mapping[str, str]) -> list[str]:
    found = (shutil.which(name, path=variables.get("PATH")) for name in ("python", "python3"))
    if (python := next(filter(None, found), None)) is None:
        return []
    try:
        said = subprocess.run(
            [python, "-B", "-c", _PROBE],
            cwd=folder,
            env=variables,
            input=b"",
            capture_output=True,
            timeout=_PROBE_SECONDS,
        )
        return [str(entry) for entry in json.loads(said.stdout.splitlines()[-1])]
    except (OSError, subprocess.TimeoutExpired, ValueError, IndexError):
        return []  # a Python that cannot start runs no tests either
