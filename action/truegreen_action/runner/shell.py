"""Turns a command into the program and arguments that start it."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

COMMAND_VARIABLE = "TRUEGREEN_COMMAND"


@contextmanager
def from_file(text: str, environment: Mapping[str, str]) -> Iterator[list[str]]:
    """As an argument, the text would have a limit, and on Windows lose half its backslashes."""
    with TemporaryDirectory(prefix="truegreen-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "command.sh")
        path.write_bytes(os.fsencode(text))
        yield script_arguments(path.as_posix(), text, environment)


def script_arguments(path: str, text: str, environment: Mapping[str, str]) -> list[str]:
    return [*_shell_for(text, environment), path]


def from_variable(text: str, environment: Mapping[str, str]) -> list[str]:
    """Runs COMMAND_VARIABLE with one stream. Its errors name no file, so they stay the same."""
    return [*_shell_for(text, environment), "-c", f'exec 2>&1\neval "${COMMAND_VARIABLE}"']


def _shell_for(text: str, environment: Mapping[str, str]) -> list[str]:
    """Any failing command or part of a pipeline fails the text, as in a workflow's bash step."""
    if bash := find_bash(environment):
        return [bash, "--noprofile", "--norc", "-e", "-o", "pipefail"]
    # An `sh` without pipefail refuses the option, which is safer than a hidden failure.
    return ["sh", "-e", *(["-o", "pipefail"] if "|" in text else [])]


def program_arguments(words: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    if sys.platform == "win32":
        # Windows itself finds only `.exe` files, and tools such as npm are `.cmd` files.
        return [shutil.which(words[0], path=environment.get("PATH")) or words[0], *words[1:]]
    return list(words)


def find_bash(environment: Mapping[str, str]) -> str | None:
    search_path = environment.get("PATH")
    if sys.platform == "win32" and (git := shutil.which("git", path=search_path)):
        # The first `bash` on PATH is often WSL's, which runs on another system. Git brings one.
        for folder in Path(git).parents:
            if (folder / "bin" / "bash.exe").exists():
                return str(folder / "bin" / "bash.exe")
    return shutil.which("bash", path=search_path)
