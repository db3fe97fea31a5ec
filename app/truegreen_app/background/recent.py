"""The facts of each waiting commit's last evaluation, which spare the next one most calls."""

import threading
from contextlib import suppress

from cachetools import LRUCache

from truegreen_core.facts.commit import CommitFacts

MAX_BYTES = 6 * 2**20
_BYTES_PER_COMMIT, _BYTES_PER_JOB, _BYTES_PER_STEP = 30_000, 1500, 500


class RecentFacts:
    """Kept by generation, so facts are never used after any later evaluation, here or elsewhere."""

    def __init__(self) -> None:
        self._facts: LRUCache[tuple[int, str, int], CommitFacts] = LRUCache(MAX_BYTES, _size)
        self._lock = threading.Lock()

    def keep(self, facts: CommitFacts, generation: int) -> None:
        with self._lock, suppress(ValueError):  # larger than the whole cache
            self._facts[facts.repository.id, facts.head_sha, generation] = facts

    def take(self, repository_id: int, head_sha: str, generation: int) -> CommitFacts | None:
        with self._lock:
            return self._facts.pop((repository_id, head_sha, generation), None)


def _size(facts: CommitFacts) -> int:
    jobs = (job for run in facts.runs for job in run.jobs)
    return _BYTES_PER_COMMIT + sum(_BYTES_PER_JOB + _BYTES_PER_STEP * len(j.steps) for j in jobs)
