"""Where no lock file pins a check's packages, the installed ones are part of its environment."""

import hashlib
import os

from truegreen_action.git.repository import run_git
from truegreen_action.installed import node, python
from truegreen_action.installed.command import Command


def unpinned_packages(command: Command) -> dict[str, str]:
    """Entries for the receipt's `toolchain`."""
    found = {}
    sites, folders = python.site_folders(command), node.package_folders(command)
    if sites is not None and not _is_pinned(command, python.LOCK_FILES):
        found["installed Python packages"] = _identity("Python", python.packages(sites))
    if folders is not None and not _is_pinned(command, node.LOCK_FILES):
        found["installed Node packages"] = _identity("Node", node.packages(folders))
    return found


def _is_pinned(command: Command, lock_files: tuple[str, ...]) -> bool:
    """An ignored lock file is in no input digest, so it pins nothing."""
    return any(
        run_git(file.parent, "check-ignore", "--quiet", file.name).returncode != 0
        for file in command.files(*lock_files)
    )


def _identity(language: str, packages: list[str]) -> str:
    listed = sorted(set(packages))
    digest = hashlib.sha256(os.fsencode("\n".join(listed))).hexdigest()
    return f"{language} packages: {len(listed)}, {digest[:16]}"
