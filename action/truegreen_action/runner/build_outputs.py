"""The ignored files that a build wrote, so that it runs again once they are cleaned or replaced."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from truegreen_action.git.repository import GitError, Repository
from truegreen_core.policy.inputs.listing import path_text

# Installed packages and caches are large, and their own tools keep them up to date.
# CACHEDIR.TAG is no sign of one: Cargo puts it beside the programs that it builds.
_LEFT_OUT = frozenset({"node_modules", "__pycache__", ".cache", ".git"})
_VIRTUAL_ENVIRONMENT = "pyvenv.cfg"


class _Output(NamedTuple):
    stamp: list[int]  # its size, mode and time of writing
    digest: str | None  # of a regular file


@contextmanager
def noting_outputs(repository: Repository, record: Path) -> Iterator[None]:
    """A build that finds an output up to date leaves it alone, so earlier ones stay noted."""
    before, earlier = _stamps(repository.root, _ignored_files(repository)), _noted(record) or {}
    yield
    after = _stamps(repository.root, _ignored_files(repository))
    written = {}
    for path, stamp in after.items():
        if path in earlier and earlier[path].stamp == stamp:
            written[path] = earlier[path]
        elif path in earlier or before.get(path) != stamp:
            written[path] = _Output(stamp, _digest(repository.root / path))
    with suppress(OSError):  # without the record it is built again
        record.parent.mkdir(exist_ok=True)
        record.write_text(json.dumps(written))


def are_untouched(root: Path, record: Path) -> bool:
    noted = _noted(record)
    if noted is None:
        return False
    stamps = _stamps(root, noted)
    return all(p in stamps and _is_same(root / p, stamps[p], each) for p, each in noted.items())


def _is_same(path: Path, stamp: list[int], output: _Output) -> bool:
    """A script such as `pretest` may build again, and write the same bytes at a later time."""
    if stamp == output.stamp:
        return True
    is_alike = stamp[:-1] == output.stamp[:-1] and output.digest is not None
    return is_alike and _digest(path) == output.digest


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        if stat.S_ISREG(path.lstat().st_mode):
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _noted(record: Path) -> dict[str, _Output] | None:
    try:
        listed = dict(json.loads(record.read_bytes()))
        return {path: _Output(list(stamp), digest) for path, (stamp, digest) in listed.items()}
    except (OSError, ValueError, TypeError):
        return None


def _stamps(root: Path, paths: Iterable[str]) -> dict[str, list[int]]:
    found = {}
    for path in paths:
        with suppress(OSError):
            status = (root / path).lstat()
            found[path] = [status.st_size, status.st_mode, status.st_mtime_ns]
    return found


def _ignored_files(repository: Repository) -> Iterator[str]:
    try:
        listed = repository.git("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    except GitError:  # the run's own reading of the tree says why
        return
    for path in path_text(listed).split("\0")[:-1]:
        if not _LEFT_OUT.isdisjoint(path.split("/")):
            continue
        if not path.endswith("/"):
            yield path
        for folder, folders, files in os.walk(repository.root / path):
            is_marked = _VIRTUAL_ENVIRONMENT in files
            folders[:] = [] if is_marked else [each for each in folders if each not in _LEFT_OUT]
            place = Path(folder).relative_to(repository.root).as_posix()
            yield from () if is_marked else (f"{place}/{each}" for each in files)
