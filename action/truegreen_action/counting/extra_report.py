"""Has runners whose output names no passing test write reports that are read for names."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from truegreen_action.counting.command import find_invocation
from truegreen_action.counting.scripts import possible_commands, read_text

_VARIABLE = "PYTEST_ADDOPTS"
_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_SETTINGS = ("tox.ini", "setup.cfg")
_OWN_REPORT = re.compile(r"""--junit-?xml\b["']?[=,\s]*["']?([^\s"',\]]*)""")
_NODE_HOOK = Path(__file__).with_name("names_hook.cjs")
FOLLOWED_IN_NODE = ("jest", "vitest")
# Where adding to a variable would change what runs: it has a default for when it is unset, or is
# handed to a container, which lacks our files.
_RELIED_ON = (
    r"(?m)\$\{NAME:?[-=] *[^\s}]|\bNAME *\?=|-z \$\{?NAME\b"
    r"|\b(?:docker|podman)\b.*\bNAME\b|^ +(?:- *)?NAME(?:[:=] *(?:.?\$\{?NAME\b.*)?)?$"
)
_MAY_RELY = ("[Mm]akefile", "GNUmakefile", "*compose*.y*ml")
_FORBIDS_READING = re.compile(r"--(?:experimental-)?permission\b")


@dataclass(frozen=True)
class ExtraReport:
    variables: Mapping[str, str]  # for the command
    folder: Path | None = None
    # The reports that the project may ask pytest for itself, each with when it was written before.
    own: Mapping[Path, int | None] = field(default_factory=dict)

    @property
    def of_pytest(self) -> dict[str, Path]:
        fresh = (path for path, was in self.own.items() if _written_at(path) not in (was, None))
        return self._written("*.xml") | {str(path): path for path in fresh}

    @property
    def of_node(self) -> dict[str, Path]:
        return self._written("*.json")

    def _written(self, pattern: str) -> dict[str, Path]:
        return {each.name: each for each in self.folder.glob(pattern)} if self.folder else {}


@contextmanager
def extra_report(
    command: str, root: Path, folder: Path, variables: Mapping[str, str]
) -> Iterator[ExtraReport]:
    commands = [words for _, words in possible_commands(command, folder, variables)]
    runners = {run.runner.name for words in commands if (run := find_invocation(words, {}))}
    settings = _pytest_settings(commands, folder, variables) if "pytest" in runners else ""
    # pytest writes one report, so none is asked for where the project has its own.
    own = {folder / each: _written_at(folder / each) for each in _OWN_REPORT.findall(settings)}
    asks_pytest = "pytest" in runners and not own and "no:junitxml" not in settings
    asks_pytest = asks_pytest and _may_extend(_VARIABLE, commands, folder)
    asks_node = not runners.isdisjoint(FOLLOWED_IN_NODE) and _may_preload(commands, folder)
    scratch = None
    if "pytest" in runners or asks_node:
        with suppress(OSError):  # the run goes ahead, and is compared by its count
            scratch = TemporaryDirectory(prefix="truegreen-", ignore_cleanup_errors=True)
    if scratch is None:
        yield ExtraReport(variables)
        return
    with scratch as name:
        for_pytest = _for_pytest(Path(name), settings, variables) if asks_pytest else {}
        for_node = _for_node(Path(name), root, variables) if asks_node else {}
        yield ExtraReport({**variables, **for_pytest, **for_node}, Path(name), own)


def _may_extend(variable: str, commands: Sequence[list[str]], folder: Path) -> bool:
    files = (each for pattern in _MAY_RELY for each in folder.glob(pattern))
    text = "\n".join((*map(" ".join, commands), *map(read_text, files)))
    return not re.search(_RELIED_ON.replace("NAME", variable), text)


def _may_preload(commands: Sequence[list[str]], folder: Path) -> bool:
    """Every Node program before the runner loads the hook too, and dies if it cannot."""
    is_confined = any(_FORBIDS_READING.search(word) for words in commands for word in words)
    return not is_confined and _may_extend("NODE_OPTIONS", commands, folder)


def _written_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns if path.is_file() else None
    except (OSError, ValueError):
        return None


def _for_pytest(scratch: Path, settings: str, variables: Mapping[str, str]) -> dict[str, str]:
    path = (scratch / "names.xml").as_posix()
    # Under the default family, `record_property` warns, which a project may treat as an error.
    family = [] if "junit_family" in settings else ["-o", "junit_family=xunit1"]
    options = shlex.join([f"--junitxml={path}", *family])
    return {_VARIABLE: f"{options} {variables.get(_VARIABLE, '')}"}


def _for_node(scratch: Path, root: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """Neither runner takes a reporter from a variable, and a flag would replace the project's."""
    # The hook is not copied to `scratch`: a daemon that the command starts must still find it.
    path = _NODE_HOOK.as_posix()
    # One word, with quotes only where Node needs them: `node $NODE_OPTIONS` would keep them.
    needs_quotes = re.search(r'[ "]', path)
    option = f"--require={json.dumps(path, ensure_ascii=False) if needs_quotes else path}"
    given = {"option": option, "root": str(root.resolve()), "folder": str(scratch)}
    return {
        "NODE_OPTIONS": f"{variables.get('NODE_OPTIONS', '')} {option}".lstrip(),
        "TRUEGREEN_NAMES": json.dumps(given),
    }


def _pytest_settings(
    commands: Sequence[list[str]], folder: Path, variables: Mapping[str, str]
) -> str:
    """All text from which pytest may take a flag."""
    words = [word for each in commands for word in each]
    named = [folder / word.rpartition("=")[2] for word in words]
    folders = {folder, *folder.parents, *filter(os.path.isdir, named)}
    files = [each / name for each in folders for name in (*_SETTINGS, *_SHARED_SETTINGS)]
    files += (each for each in named if each.suffix in (".ini", ".toml", ".cfg"))
    return "\n".join((*words, variables.get(_VARIABLE, ""), *map(read_text, files)))
