"""Sees a file that held something else for part of a run, which equal trees at its ends hide."""

import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from stat import S_ISREG
from threading import Event, Thread

from truegreen_action.git.repository import GitError, Repository
from truegreen_action.git.snapshot import Snapshot
from truegreen_core.policy.inputs.listing import path_text

_POLL_SECONDS = 0.02
_REST_PER_POLL = 30  # a poll is followed by this many times its length, so it slows no run
_CLOCK_STEP_NS = 20_000_000  # by this much a new file's time may lag the clock

# The time of a file's last change, its size and its inode. None for anything but a file.
_Stamp = tuple[int, int, int] | None


class EditWatch:
    """Create it just before the command starts.

    A command may write a file anew with the same content. On the way the file is absent, empty
    or growing, so only content that stays from one poll to the next counts.
    """

    def __init__(self, repository: Repository, before: Snapshot) -> None:
        self._repository, self._root = repository, f"{repository.root}{os.sep}"
        # The snapshot may have missed any write since it began.
        self._since, self._started = before.began_ns, time.time_ns()
        self._git_logs = self._stamps_of_git_logs()
        # The files read at every poll: the uncommitted, and those written since the start.
        self._stamps = {path: _stamp(self._root + path) for path in before.changes}
        self._at_start, self._read = dict(self._stamps), dict(self._stamps)
        self._contents: dict[str, set[bytes]] = defaultdict(set)
        self._seen_absent: set[str] = set()
        self._tracked: list[str] | None = None
        self._ended = Event()

    @contextmanager
    def watching(self) -> Iterator[None]:
        thread = Thread(target=self._watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._ended.set()
            thread.join()

    def undone(self) -> set[str]:
        """The files that were seen with other content than they have now."""
        found = {path for path, seen in self._contents.items() if seen - {self._content(path)}}
        # A file that was moved away and back keeps its time. One that was written anew does not.
        for path in self._written(self._seen_absent):
            with suppress(OSError):
                if os.lstat(self._root + path).st_mtime_ns < self._started - _CLOCK_STEP_NS:
                    found.add(path)
        if self._git_logs != self._stamps_of_git_logs():
            # A stash or a switch of branches writes only files that differ, however briefly.
            found.update(self._written(self._tracked_files()))
            found.update(p for p, old in self._at_start.items() if _stamp(self._root + p) != old)
        return found

    def _watch(self) -> None:
        rest, next_sweep = _POLL_SECONDS, 0.0
        while not self._ended.wait(rest):
            if time.monotonic() >= next_sweep:
                with suppress(GitError):  # the snapshot after the run reports it
                    self._tracked_files()
                began = time.thread_time()
                for path in self._until_ended(self._tracked or ()):
                    if not (now := _stamp(self._root + path)):
                        self._seen_absent.add(path)
                    elif now[0] >= self._since:
                        self._stamps.setdefault(path, None)
                next_sweep = time.monotonic() + (time.thread_time() - began) * _REST_PER_POLL
            began = time.thread_time()
            for path in self._until_ended(self._stamps):
                self._poll(path)
            rest = max(_POLL_SECONDS, (time.thread_time() - began) * _REST_PER_POLL)

    def _until_ended(self, paths: Iterable[str]) -> Iterator[str]:
        for path in paths:
            if self._ended.is_set():
                return
            yield path

    def _poll(self, path: str) -> None:
        earlier, now = self._stamps[path], _stamp(self._root + path)
        self._stamps[path] = now
        if not now:
            self._seen_absent.add(path)
        if now and now[1] and now == earlier and now != self._read.get(path):
            content = self._content(path)
            if content and _stamp(self._root + path) == now:
                self._read[path] = now
                self._contents[path].add(content)

    def _content(self, path: str) -> bytes | None:
        with suppress(OSError), (self._repository.root / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
        return None

    def _written(self, paths: Iterable[str]) -> Iterator[str]:
        return (p for p in paths if (now := _stamp(self._root + p)) and now[0] >= self._since)

    def _tracked_files(self) -> list[str]:
        if self._tracked is None:
            listed = self._repository.git("ls-files", "-z", "--recurse-submodules")
            self._tracked = path_text(listed).split("\0")[:-1]
        return self._tracked

    def _stamps_of_git_logs(self) -> list[int]:
        # A stash that comes and goes leaves its mark on the folder of its log.
        own, common = self._repository.git_directory, self._repository.common_directory
        logs = (own / "logs/HEAD", common / "logs/refs", common / "logs/refs/stash")
        stamps = []
        for log in logs:
            with suppress(OSError):
                stamps.append(log.stat().st_mtime_ns)
        return stamps


def _stamp(path: str) -> _Stamp:
    try:
        found = os.lstat(path)
    except OSError:
        return None
    # On Windows, `st_ctime` is the time of creation.
    changed = found.st_mtime_ns if os.name == "nt" else found.st_ctime_ns
    return (changed, found.st_size, found.st_ino) if S_ISREG(found.st_mode) else None
