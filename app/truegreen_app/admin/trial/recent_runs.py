"""The runs of many commits from the repository's one list, which holds a hundred in a call."""

import threading
from collections.abc import Iterator
from datetime import datetime

from truegreen_app.github.actions import Run
from truegreen_app.github.errors import UnavailableError


class RecentRuns:
    """Reads `listed`, the newest first, as far back as it is asked and `most` allows."""

    def __init__(self, listed: Iterator[Run], most: int) -> None:
        self._listed, self._left = listed, most
        self._by_commit: dict[str, dict[int, Run]] = {}
        self._oldest: datetime | None = None
        self._is_whole = False
        self._lock = threading.Lock()

    def on(self, sha: str, since: datetime) -> list[Run]:
        """For a commit that had no run before `since`. None are given unless all can be."""
        with self._lock:
            while not self._reaches(since) and self._left:
                self._read_one()
            return list(self._by_commit.get(sha, {}).values()) if self._reaches(since) else []

    def _reaches(self, since: datetime) -> bool:
        return self._is_whole or (self._oldest is not None and self._oldest < since)

    def _read_one(self) -> None:
        # A list that has failed would seem to have ended, so it is not read again.
        left, self._left = self._left, 0
        try:
            run = next(self._listed, None)
        except UnavailableError:
            return
        self._left, self._is_whole = left - 1, run is None
        if run:
            self._oldest = run.created_at
            self._by_commit.setdefault(run.head_sha, {}).setdefault(run.id, run)
