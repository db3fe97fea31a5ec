"""The Node packages that a command would load."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from truegreen_action.installed.command import Command

LOCK_FILES = (
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock*",
)
_PROGRAMS = frozenset({"node", "npm", "npx", "pnpm", "yarn", "bun", "bunx"})


def package_folders(command: Command) -> list[Path] | None:
    """None if the command uses no Node. As in Node, the nearest package of a name is the one."""
    is_installed_tool = any("node_modules" in each.parts for each in command.programs)
    if not (command.names & _PROGRAMS or is_installed_tool or command.may_use("package.json")):
        return None
    # Node also looks above the root, where a worktree finds the checkout that it lies in.
    found: dict[Path, Path] = {}
    for folder in (*command.folders, *command.root.parents):
        for package in _packages_in(modules := folder / "node_modules"):
            found.setdefault(package.relative_to(modules), package)
    return list(found.values())


def packages(folders: list[Path]) -> list[str]:
    """Names with versions, at any depth. A workspace's own packages are files of the tree."""
    found, seen, pending = [], set(), list(folders)
    while pending:
        link = pending.pop()
        folder = link.resolve() if link.is_symlink() else link
        if folder in seen:
            continue
        seen.add(folder)
        pending += _packages_in(folder / "node_modules")
        if "node_modules" in folder.parts:
            with suppress(OSError, ValueError, AttributeError):
                manifest = json.loads((folder / "package.json").read_bytes())
                found.append(f"{manifest.get('name', folder.name)}@{manifest.get('version')}")
            if folder != link:  # pnpm keeps a package's dependencies beside it
                pending += _packages_in(next(p for p in folder.parents if p.name == "node_modules"))
    return found


def _packages_in(modules: Path) -> Iterator[Path]:
    with suppress(OSError):
        for each in modules.iterdir():
            if each.name.startswith("@"):
                yield from _packages_in(each)
            elif not each.name.startswith("."):
                yield each
