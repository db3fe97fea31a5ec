"""Keeps a run from testing the code, or the build, of another checkout of the same repository."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from truegreen_action.git.repository import GitError, Repository
from truegreen_action.installed import node, python
from truegreen_action.installed.command import Command

_INSTALLERS = frozenset({"install", "build", "uv", "tox", "nox", "hatch"})
_BUILD_FOLDERS = ("build", "_build", "dist", "out", "target")


def borrowed_code(command: Command, *, may_be_installed_first: bool) -> Iterator[str]:
    """Each way in which the command would run other code than this tree, with what to do."""
    root = command.root
    if (sites := python.site_folders(command)) is not None:
        entries = filter(None, command.variables.get("PYTHONPATH", "").split(os.pathsep))
        ahead = [(command.folder / each).resolve() for each in entries]
        sources = [each.resolve() for each in python.source_folders(sites)]
        # An editable install says more exactly than its project's folder what Python imports.
        copied = [
            project
            for project in map(Path.resolve, python.project_folders(sites))
            if not any(source.is_relative_to(project) for source in sources)
        ]
        for path, other in _sources_elsewhere(root, [*ahead, *sources, *copied]):
            own = root / path.relative_to(other)
            first = ahead[: ahead.index(path)] if path in ahead else ahead
            if own not in first and not (path in copied and own / "src" in first):
                yield (
                    f"would import Python code from {path}, which is another checkout. Give this "
                    f"one its own virtual environment, or start PYTHONPATH with {own}."
                )
        for project in () if may_be_installed_first or command.names & _INSTALLERS else copied:
            is_used = project.is_relative_to(root) and not {project, project / "src"} & {*ahead}
            if is_used and (file := next(python.outdated_copies(command, sites, project), None)):
                yield (
                    f"would import an installed copy of {file} that differs from it. "
                    "Install the project again, best with `pip install -e`."
                )
    linked = (each.resolve() for each in node.package_folders(command) or () if each.is_symlink())
    for path, _ in _sources_elsewhere(root, (p for p in linked if "node_modules" not in p.parts)):
        yield (
            f"would load the package {path} of another checkout, through `node_modules`. "
            "Install the dependencies in this checkout, in a `node_modules` of its own."
        )
    for path, _ in _sources_elsewhere(root, map(Path.resolve, command.programs)):
        yield f"would start {path}, of another checkout. Put this checkout's first on PATH."
    for folder in command.files(*_BUILD_FOLDERS):
        home = _made_from(folder)
        # Cargo gets a folder of its own instead.
        if not (folder.name == "target" and _uses_cargo(command)) and _other_checkout(root, home):
            yield (
                f"would use {folder}, which is the build of another checkout, {home}. "
                "Remove it, and build in this one."
            )


def own_cargo_target(command: Command, repository: Repository) -> Path | None:
    """A folder for this checkout alone, if Cargo's lies outside it.

    Cargo compares only the times of files, so it would run what another checkout built there.
    """
    if not _uses_cargo(command):
        return None
    target = _cargo_target(command)
    if target is None or target.resolve().is_relative_to(command.root):
        return None
    return target / f"truegreen-{hashlib.sha256(bytes(repository.git_directory)).hexdigest()[:12]}"


def _uses_cargo(command: Command) -> bool:
    return "cargo" in command.names or command.may_use("Cargo.toml")


def _cargo_target(command: Command) -> Path | None:
    import tomllib  # late, as only Cargo projects need it

    variables, folder = command.variables, command.folder
    if named := variables.get("CARGO_TARGET_DIR") or variables.get("CARGO_BUILD_TARGET_DIR"):
        return folder / named
    home = Path(variables.get("CARGO_HOME") or Path.home() / ".cargo")
    for place in (*(each / ".cargo" for each in (folder, *folder.parents)), home):
        for name in ("config", "config.toml"):
            with suppress(OSError, ValueError, KeyError, TypeError):
                settings = tomllib.loads((place / name).read_text("utf-8"))
                return place.parent / str(settings["build"]["target-dir"])
    return next(iter(command.files("target")), None)


def _made_from(build: Path) -> Path:
    """The sources that CMake configured a folder for, or else where the folder really is."""
    with suppress(OSError):
        cache = (build / "CMakeCache.txt").read_text("utf-8", "replace")
        if found := re.search(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(.+)", cache, re.MULTILINE):
            return Path(found[1]).resolve()
    return build.resolve()


def _sources_elsewhere(root: Path, paths: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Those that hold tracked files of another checkout, each with that checkout's root."""
    for path in dict.fromkeys(paths):
        other = _other_checkout(root, path)
        if other and other.ask("--literal-pathspecs", "ls-files", "--", str(path)):
            yield path, other.root


def _other_checkout(root: Path, path: Path) -> Repository | None:
    """The worktree or clone of this repository that holds `path`, unless it is this one."""
    top = next((p for p in (path, *path.parents) if os.path.lexists(p / ".git")), root)
    if top == root:
        return None
    with suppress(GitError):
        own, other = Repository.open(root), Repository.open(top)
        origin = own.ask("remote", "get-url", "origin")
        if (
            own.common_directory == other.common_directory
            or (origin and origin == other.ask("remote", "get-url", "origin"))
            or any((head := a.head()) and b.commit(head) for a, b in ((own, other), (other, own)))
        ):
            return other
    return None
