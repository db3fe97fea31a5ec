"""Entries of `workflows.ignore` and `workflows.must-run`: `FILE` or `FILE:JOB/INNER`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from truegreen_core.policy.globs import GlobSet

WORKFLOWS_FOLDER = ".github/workflows/"
_ANY = ("*", "**")


@dataclass(frozen=True)
class Selector:
    file: str
    job: str

    def covers(self, file: str, keys: Sequence[str]) -> bool:
        """Whether it names this job, a job that calls it, or its whole file."""
        if not self._names(file):
            return False
        if not self.job or self.job in _ANY:
            return True
        jobs = GlobSet([self.job])
        return any(jobs.matches("/".join(keys[: end + 1])) for end in range(len(keys)))

    def lies_within(self, file: str, keys: Sequence[str]) -> bool:
        """Whether it names something inside this calling job or, with no keys, this file."""
        segments = self.job.split("/")
        if not self._names(file) or len(segments) <= len(keys):
            return False
        # `*/inner` does not make every job a caller of `inner`.
        return all(
            segment not in ("", *_ANY) and GlobSet([segment]).matches(key)
            for segment, key in zip(segments, keys, strict=False)
        )

    def _names(self, file: str) -> bool:
        return GlobSet([self.file]).matches(file.removeprefix(WORKFLOWS_FOLDER))


@lru_cache(maxsize=1024)
def parse_selector(entry: str) -> Selector:
    file, _, job = entry.partition(":")
    return Selector(file.strip().removeprefix(WORKFLOWS_FOLDER), job.strip())
