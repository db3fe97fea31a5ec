"""Asks a package manager which packages its workspace has. Nothing is fetched or installed."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from truegreen_action.manifests.project import Project

_SECONDS = 20
# npm answers only once it has installed, and Yarn by running a script of the repository.
_QUESTIONS = {
    "node": "pnpm list --recursive --depth -1 --parseable",
    "python": "uv workspace list --paths --offline",
    "rust": "cargo metadata --no-deps --offline --format-version 1",
    "go": "go work edit -json",
}
_OFFLINE = {
    "COREPACK_ENABLE_NETWORK": "0",
    "COREPACK_ENABLE_AUTO_PIN": "0",
    "npm_config_offline": "true",
    "npm_config_ignore_pnpmfile": "true",
    "RUSTUP_AUTO_INSTALL": "0",
    "GOTOOLCHAIN": "local",
}


def ask_manager(root: Project, family: str) -> list[Project] | None:
    """None if it is not installed or gives no answer: the manifests' patterns then decide."""
    name, *arguments = _QUESTIONS[family].split()
    program, folder = shutil.which(name), root.root / root.prefix
    if program is None or (name == "pnpm" and not root.has("pnpm-workspace.yaml")):
        return None
    with suppress(OSError, ValueError, LookupError, TypeError, subprocess.SubprocessError):
        answer = subprocess.run(
            [program, *arguments],
            cwd=folder,
            env=os.environ | _OFFLINE,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_SECONDS,
        )
        paths = _paths(name, os.fsdecode(answer.stdout))
        return [root.below(os.path.relpath(folder / each, folder)) for each in paths]
    return None


def _paths(manager: str, answer: str) -> list[str]:
    if manager == "cargo":
        return [str(Path(each["manifest_path"]).parent) for each in json.loads(answer)["packages"]]
    if manager == "go":
        return [each["DiskPath"] for each in json.loads(answer)["Use"]]
    return answer.splitlines()
