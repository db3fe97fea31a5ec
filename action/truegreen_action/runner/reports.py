"""Finds the reports that one run wrote, and never those that an earlier run left."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from stat import S_ISREG

from truegreen_core.policy.globs import expand_glob

# A report in a folder of this name is never committed, since the folder ignores itself.
REPORTS_FOLDER = ".truegreen"
# Some file systems keep times only to the nearest two seconds.
_TIME_STEP_SECONDS = 2


def is_outside(pattern: str) -> bool:
    """An ad hoc command's report may lie outside the repository, and is then an absolute glob."""
    return PurePath(pattern).is_absolute()


class ReportWatch:
    """Create it just before the command starts."""

    def __init__(self, root: Path, patterns: Sequence[str]) -> None:
        self._root = root
        self._patterns = patterns
        for folder in {(root / each).parent for each in patterns if not set(each) & set("*?[{")}:
            if folder.name == REPORTS_FOLDER and not (folder / ".gitignore").exists():
                with suppress(OSError):  # the command will say that it cannot write there
                    folder.mkdir(exist_ok=True)
                    (folder / ".gitignore").write_text("*\n", "utf-8")
        self._before = {name: found.st_mtime_ns for name, found in self._files()}
        self._started = time.time()

    def written(self) -> dict[str, Path] | None:
        """The fresh reports by name; None if none was declared."""
        if not self._patterns:
            return None
        return {
            name: self._root / name
            for name, found in sorted(self._files())
            # A report that was moved here or restored from a cache is new, but keeps its old time.
            if found.st_mtime_ns != self._before.get(name)
            and found.st_mtime > self._started - _TIME_STEP_SECONDS
        }

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        if not self._patterns:
            return
        # Importing wcmatch is a good part of a short run's time.
        from wcmatch import glob

        flags = glob.GLOBSTAR | glob.DOTGLOB
        for name in glob.iglob(list(self._globs()), root_dir=self._root, flags=flags, limit=0):
            with suppress(OSError):  # a dangling link, or a file that has just gone
                if S_ISREG((found := (self._root / name).stat()).st_mode):
                    yield PurePath(name).as_posix(), found

    def _globs(self) -> Iterator[str]:
        for pattern in self._patterns:
            anchor = PurePath(pattern).anchor.replace("\\", "/") if is_outside(pattern) else ""
            yield from (anchor + each for each in expand_glob(pattern.removeprefix(anchor)))
