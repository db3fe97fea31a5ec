"""The ignored files that a build wrote, so that it runs again once they are cleaned or replaced."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from truegreen_action.git.repository import GitError, Repository
from truegreen_core.policy.inputs.listing import path_text

# Installed packages and caches are large, and their own tools keep them up to date.
# CACHEDIR.TAG is no sign of one: Cargo puts it beside the programs that it builds.
_LEFT_OUT = frozenset({"node_modules", "__pycache__", ".cache", ".git"})
_VIRTUAL_ENVIRONMENT = "pyvenv.cfg"

_Stamps = dict[str, list[int]]  # each path's size and time of writing


@contextmanager
def noting_outputs(repository: Repository, record: Path) -> Iterator[None]:
    """A build that finds an output up to date leaves it alone, so earlier ones stay noted."""
    before, earlier = _stamps(repository.root, _ignored_files(repository)), _noted(record) or {}
    yield
    after = _stamps(repository.root, _ignored_files(repository))
    written = {p: stamp for p, stamp in after.items() if p in earlier or before.get(p) != stamp}
    with suppress(OSError):  # without the record it is built again
        record.parent.mkdir(exist_ok=True)
        record.write_text(json.dumps(written))


def are_untouched(root: Path, record: Path) -> bool:
    noted = _noted(record)
    return noted is not None and _stamps(root, noted) == noted


def _noted(record: Path) -> _Stamps | None:
    try:
        return dict(json.loads(record.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _stamps(root: Path, paths: Iterable[str]) -> _Stamps:
    found = {}
    for path in paths:
        with suppress(OSError):
            status = (root / path).lstat()
            found[path] = [status.st_size, status.st_mtime_ns]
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
