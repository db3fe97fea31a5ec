"""Git's look at the working files, through a private index. It runs while Python goes on.

This module imports little, so that a command can start the reading before its own imports.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from truegreen_action.git.repository import GitError, Repository, output_of, run_git, start_git
from truegreen_core.policy.inputs.listing import path_text

# Git's shortcuts that would hide an edit, or write beside the real index.
_SETTINGS = (
    "core.checkStat=default",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "index.sparse=false",
)
_OPTIONS = tuple(word for setting in _SETTINGS for word in ("-c", setting))
# One `git status` would check the tracked files first, and only then walk the folders.
STATUS = (
    "status",
    "--porcelain=v2",
    "-z",
    "--no-renames",
    "--untracked-files=no",
    "--ignore-submodules=dirty",
)
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
# In `ls-files -v -s`, a small letter marks assume-unchanged and an S marks skip-worktree.
_SPECIAL_ENTRY = re.compile(rb"\0(?=[a-zS]|. 1[26]0000)(.) (\d+) \w+ \d\t([^\0]+)")
_CHECKSUM_BYTES = 32

_Entries = list[tuple[str, ...]]
# Of the index that was read last, by its time, size and checksum. A run seldom changes the index.
_special_entries: dict[tuple[int, int, bytes], _Entries] = {}
# The reading that was started ahead, until it is taken or dropped.
_ahead: list["Reading"] = []


class Reading:
    """A copy of the index, with an object store of its own on top of the real one."""

    def __init__(self, repository: Repository) -> None:
        self.repository, self.began_ns = repository, time.time_ns()
        head = (repository.ask("rev-list", "-1", "--format=%T", "HEAD", "--") or "").split()
        self.commit: str | None = head[1] if head else None
        self.tree = head[2] if head else repository.tree_of(None)
        with ExitStack() as self._held:
            made = tempfile.TemporaryDirectory(prefix="truegreen-", ignore_cleanup_errors=True)
            self._folder = Path(self._held.enter_context(made))
            self._variables = self._copy_index()
            self.status = self._start("status", STATUS)
            self.untracked = self._start("untracked", _UNTRACKED)
            self.special_entries = self._start_special_entries()
            self._held = self._held.pop_all()

    def close(self) -> None:
        self._held.close()

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        root = self.repository.root
        return output_of(
            run_git(root, *_OPTIONS, *arguments, stdin=stdin, variables=self._variables)
        )

    def _copy_index(self) -> dict[str, str]:
        index, objects = self._folder / "index", self._folder / "objects"
        # The copy keeps its time, by which git tells whether it may trust the files' times.
        if (self.repository.git_directory / "index").exists():
            shutil.copy2(self.repository.git_directory / "index", index)
        (objects / "info").mkdir(parents=True)
        real_objects = (self.repository.common_directory / "objects").as_posix()
        (objects / "info" / "alternates").write_bytes(os.fsencode(real_objects) + b"\n")
        return {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(objects)}

    def _start(self, name: str, arguments: tuple[str, ...]) -> Callable[[], bytes]:
        """Gives what waits for the output. That goes to a file, since a full pipe stops git."""
        output, errors = self._folder / f"{name}.out", self._folder / f"{name}.err"
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            root = self.repository.root
            process = start_git(root, (*_OPTIONS, *arguments), self._variables, stdout, stderr)
        self._held.enter_context(process)
        self._held.callback(process.kill)
        return lambda: output_of(
            subprocess.CompletedProcess(
                arguments, process.wait(), output.read_bytes(), errors.read_bytes()
            )
        )

    def _start_special_entries(self) -> Callable[[], _Entries]:
        """The tag, mode and path of each link, submodule and file that git would overlook."""
        if not (index := self._folder / "index").exists():
            return list
        with index.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _CHECKSUM_BYTES))
            key = (index.stat().st_mtime_ns, size, file.read())
        if key in _special_entries:
            return _special_entries[key].copy
        listed = self._start("entries", ("ls-files", "-v", "-s", "-z"))

        def entries() -> _Entries:
            found = [tuple(map(path_text, e)) for e in _SPECIAL_ENTRY.findall(b"\0" + listed())]
            _special_entries.clear()
            _special_entries[key] = found
            return found

        return entries


@contextmanager
def read_ahead(folder: Path) -> Iterator[None]:
    """Starts the reading that the first snapshot of this checkout will take."""
    with suppress(GitError, OSError):  # the command meets the same error, and says what to do
        _ahead.append(Reading(Repository.open(folder)))
    try:
        yield
    finally:
        drop_reading_ahead()


def drop_reading_ahead() -> None:
    """Call it before anything that may change the working files, or waits for what may."""
    while _ahead:
        _ahead.pop().close()


def next_reading(repository: Repository) -> Reading:
    """The caller closes it."""
    if _ahead and _ahead[0].repository == repository:
        return _ahead.pop()
    drop_reading_ahead()
    return Reading(repository)
