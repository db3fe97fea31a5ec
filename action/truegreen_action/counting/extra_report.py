"""Has pytest, whose output names no passing test, write a report that is read for names alone."""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from truegreen_action.counting.command import find_invocation
from truegreen_action.counting.scripts import possible_commands, read_text

_VARIABLE = "PYTEST_ADDOPTS"
_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_SETTINGS = ("tox.ini", "setup.cfg")
_OWN_CHOICES = ("junit-xml", "junitxml", "junit_family")


@dataclass(frozen=True)
class ExtraReport:
    variables: Mapping[str, str]  # for the command
    path: Path | None = None


@contextmanager
def extra_report(command: str, folder: Path, variables: Mapping[str, str]) -> Iterator[ExtraReport]:
    """pytest writes one report, so none is asked for where the project has a say about it."""
    scratch = None
    if _may_ask(command, folder, variables):
        with suppress(OSError):  # the run goes ahead, and is compared by its count
            scratch = TemporaryDirectory(prefix="truegreen-", ignore_cleanup_errors=True)
    if scratch is None:
        yield ExtraReport(variables)
        return
    with scratch as name:
        path = Path(name, "names.xml")
        # Under the default family, `record_property` warns, which a project may treat as an error.
        options = shlex.join([f"--junitxml={path.as_posix()}", "-o", "junit_family=xunit1"])
        yield ExtraReport(
            {**variables, _VARIABLE: f"{options} {variables.get(_VARIABLE, '')}"}, path
        )


def _may_ask(command: str, folder: Path, variables: Mapping[str, str]) -> bool:
    commands = [words for _, words in possible_commands(command, folder, variables)]
    runs = (find_invocation(words, {}) for words in commands)
    if not any(run and run.runner.name == "pytest" for run in runs):
        return False
    words = [word for each in commands for word in each]
    named = [folder / word.rpartition("=")[2] for word in words]
    folders = {folder, *folder.parents, *filter(os.path.isdir, named)}
    files = [each / name for each in folders for name in (*_SETTINGS, *_SHARED_SETTINGS)]
    files += (each for each in named if each.suffix in (".ini", ".toml", ".cfg"))
    texts = (*words, variables.get(_VARIABLE, ""), *map(read_text, files))
    return not any(choice in text for text in texts for choice in _OWN_CHOICES)
