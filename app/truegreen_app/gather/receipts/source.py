"""What reading receipts needs to know besides GitHub. The service answers from its database."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from truegreen_app.github.client import RepositoryClient
from truegreen_core.facts.evidence import Evidence, RefusedReceipt, Reuse
from truegreen_core.facts.failures import FlakyTest
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.receipts.test_names import Listing

Identity = tuple[str, str]  # a check's name, and an input digest


@dataclass(frozen=True)
class EvidenceQuery:
    """All with one of these identities, for this head, or from these runs on other commits."""

    identities: Collection[Identity] = ()
    head_sha: str | None = None
    run_ids: Collection[int] = ()


@dataclass(frozen=True)
class Origin:
    """Where a receipt's run came from. Whose evidence that makes it is worked out on reading."""

    head_repository_id: int | None = None
    head_branch: str | None = None
    is_mainline: bool = False  # it ran for a merge group, or on the default branch
    job_url: str = ""


@dataclass(frozen=True)
class ArtifactRecord:
    id: int
    size: int  # packed or unpacked, whichever is more
    jobs_seen: int  # how many of the run's jobs were known to have started
    refusal: RefusedReceipt | None


class AskedDeployment(Protocol):
    id: int
    run_id: int
    decision: str | None
    decided_at: datetime | None


class EvidenceSource(Protocol):
    """For one repository. Evidence comes with its `pulls`, and without the output's tail."""

    @property
    def client(self) -> RepositoryClient: ...

    def now(self) -> datetime: ...

    def default_branch(self) -> str: ...

    def pulls_that_had_head(self, head_sha: str) -> Collection[int]: ...

    def asked_deployments(self, head_sha: str) -> Sequence[AskedDeployment]:
        """Those on which the App's protection rule was asked."""

    def known_runs(self, head_sha: str) -> Sequence[WorkflowRun]:
        """As they were last read, which may be before they ended."""

    def artifacts(self, run_ids: Collection[int]) -> Sequence[ArtifactRecord]:
        """Those that were read before, newest first."""

    def evidence(self, query: EvidenceQuery) -> list[Evidence]: ...

    def reuses(self, head_sha: str, run_ids: Collection[int]) -> tuple[Reuse, ...]: ...

    def earlier_passes(self, number: int, check: str, variant: str | None) -> list[Evidence]:
        """On any head that the pull request has had, newest first. No variant means any."""

    def runs_since_a_failure(self, number: int) -> list[Evidence]:
        """What its jobs sent on any head, newest first. Empty if none of it is a failure."""

    def tested_heads(self, commits: Collection[str]) -> dict[str, list[tuple[str, int | None]]]:
        """For commits of a branch: the head and number of the pull request that each merged, then
        the commit itself if anything ran on it."""

    def flaky_tests(self, title: str, tests: Collection[str]) -> list[FlakyTest]:
        """Those of a check's or command's tests that are known to be flaky."""

    def names(self, evidence: Evidence) -> Listing | None:
        """Its tests, of which facts carry only a digest."""
