"""Notices a command that reads the checkout's history, also through a script or a make target."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from truegreen_core.planning.history import call_reads_history

_VARIABLE = "GIT_TRACE2_EVENT"
_WANTED = ('{"event":"start"', '{"event":"def_repo"')


class GitTrace:
    """Git appends a line to this file for each thing that it does."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"git-trace-{os.urandom(6).hex()}"

    def added_to(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {_VARIABLE: str(self._path), **variables}

    def finish(self, root: Path) -> bool:
        """Whether history was read in `root`. Tests that make their own repositories do not."""
        readers, here = set(), set()
        for event in self._events():
            if event.get("event") == "start" and call_reads_history(event["argv"][1:]):
                readers.add(event["sid"])
            elif event.get("event") == "def_repo" and Path(event["worktree"]) == root.resolve():
                here.add(event["sid"])
        with suppress(OSError):  # it is absent if git never ran, or cannot write there
            self._path.unlink()
        return not readers.isdisjoint(here)

    def _events(self) -> Iterator[dict[str, str]]:
        with suppress(FileNotFoundError), self._path.open(errors="replace") as lines:
            for line in (each for each in lines if each.startswith(_WANTED)):
                with suppress(ValueError):  # a git that was killed leaves half a line
                    yield json.loads(line)
