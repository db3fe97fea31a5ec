"""Turns a command into the program and arguments that start it."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path


def shell_arguments(text: str, environment: Mapping[str, str]) -> list[str]:
    """Any failing command or part of a pipeline fails the text, as in a workflow's bash step."""
    if bash := _find_bash(environment):
        return [bash, "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", text]
    # An `sh` without pipefail refuses the option, which is safer than a hidden failure.
    pipefail = ["-o", "pipefail"] if "|" in text else []
    return ["sh", "-e", *pipefail, "-c", text]


def program_arguments(words: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    if sys.platform == "win32":
        # Windows itself finds only `.exe` files, and tools such as npm are `.cmd` files.
        return [shutil.which(words[0], path=environment.get("PATH")) or words[0], *words[1:]]
    return list(words)


def _find_bash(environment: Mapping[str, str]) -> str | None:
    search_path = environment.get("PATH")
    if sys.platform == "win32" and (git := shutil.which("git", path=search_path)):
        # The first `bash` on PATH is often WSL's, which runs on another system. Git brings one.
        for folder in Path(git).parents:
            if (folder / "bin" / "bash.exe").exists():
                return str(folder / "bin" / "bash.exe")
    return shutil.which("bash", path=search_path)
