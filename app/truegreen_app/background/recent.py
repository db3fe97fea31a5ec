"""The facts of each waiting commit's last evaluation, which spare the next one most calls."""

import threading

from cachetools import LRUCache

from truegreen_core.facts.commit import CommitFacts

MAX_COMMITS = 200


class RecentFacts:
    """Kept by generation, so facts are never used after any later evaluation, here or elsewhere."""

    def __init__(self) -> None:
        self._facts: LRUCache[tuple[int, str, int], CommitFacts] = LRUCache(MAX_COMMITS)
        self._lock = threading.Lock()

    def keep(self, facts: CommitFacts, generation: int) -> None:
        with self._lock:
            self._facts[facts.repository.id, facts.head_sha, generation] = facts

    def take(self, repository_id: int, head_sha: str, generation: int) -> CommitFacts | None:
        with self._lock:
            return self._facts.pop((repository_id, head_sha, generation), None)
