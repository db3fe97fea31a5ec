"""Runs git, unaffected by the settings of whoever runs the simulator."""

import os
import subprocess
from pathlib import Path

from truegreen_simulator.errors import ScenarioError


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True
    )


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    result = run_git(folder, *arguments, stdin=stdin)
    if result.returncode:
        raise ScenarioError(f"git {arguments[0]} failed: {result.stderr.decode()}")
    return result.stdout
