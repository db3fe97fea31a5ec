"""Keeps a record of each temporary worktree, so that one whose command was killed is removed."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "truegreen-worktree-"


@contextmanager
def recorded_folder(common_directory: Path) -> Iterator[Path]:
    """A temporary folder. The system releases its record's lock however the process ends."""
    from filelock import FileLock

    folder = Path(tempfile.gettempdir(), _PREFIX + os.urandom(8).hex()).resolve()
    record = common_directory / f"{folder.name}.path"
    lock = FileLock(record.with_suffix(".lock"))
    try:
        with lock:
            try:
                record.write_bytes(os.fsencode(folder))
                folder.mkdir(0o700)
                yield folder
            finally:
                _remove(record, folder)
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)


def remove_abandoned(common_directory: Path) -> None:
    for record in common_directory.glob(f"{_PREFIX}*.path"):
        from filelock import FileLock  # slow to import, and seldom needed

        # The lock's Timeout is an OSError too: that worktree is in use.
        with suppress(OSError):
            with FileLock(record.with_suffix(".lock"), timeout=0):
                folder = Path(os.fsdecode(record.read_bytes()))
                if folder.name == record.stem:
                    _remove(record, folder)
            record.with_suffix(".lock").unlink()


def _remove(record: Path, folder: Path) -> None:
    """`git worktree prune` would also forget the user's worktrees on a disk that is unplugged."""
    shutil.rmtree(folder, ignore_errors=True)
    for pointer in record.parent.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            if os.fsencode(folder.name) in pointer.read_bytes():
                shutil.rmtree(pointer.parent)
    record.unlink(missing_ok=True)
