"""Reads stored evidence as the rules take it: with whose it is, and whether it serves others."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar, TypeVarTuple

from sqlmodel import Session

from truegreen_app.background.context import Context
from truegreen_app.gather.receipts.source import ArtifactRecord, EvidenceQuery
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.settings import Settings
from truegreen_app.store.evidence.artifacts import imported_artifacts
from truegreen_app.store.evidence.evidence import EvidenceRow, earlier_passes, evidence_matching
from truegreen_app.store.evidence.flakes import flaky_among
from truegreen_app.store.evidence.reuses import reuses_on
from truegreen_app.store.gates.deployments import DeploymentRow, deployments_on
from truegreen_app.store.subjects.pull_origins import (
    PullOriginRow,
    base_of_queue,
    pull_origins,
    pulls_by_head,
    queues_entered,
    save_pull_origin,
    stale_origins,
)
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.runs import known_runs
from truegreen_app.store.subjects.subjects import pulls_that_had_head
from truegreen_app.store.views.base_runs import (
    runs_since_a_failure,
    stored_receipt,
    tested_heads,
)
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.evidence import Evidence, Reuse, Trust
from truegreen_core.facts.failures import FlakyTest
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.stages import StageFacts
from truegreen_core.receipts.test_names import Listing

Args = TypeVarTuple("Args")
Found = TypeVar("Found")


@dataclass(frozen=True)
class StoredEvidence:
    """The service's `EvidenceSource`."""

    context: Context
    client: RepositoryClient

    def now(self) -> datetime:
        return self.context.clock()

    def default_branch(self) -> str:
        with self.context.database.reading() as session:
            return session.get_one(RepositoryRow, self.client.id).default_branch

    def pulls_that_had_head(self, head_sha: str) -> Collection[int]:
        return self._read(pulls_that_had_head, head_sha)

    def asked_deployments(self, head_sha: str) -> list[DeploymentRow]:
        return [row for row in self._read(deployments_on, head_sha) if row.is_open or row.decision]

    def known_runs(self, head_sha: str) -> Sequence[WorkflowRun]:
        return self._read(known_runs, head_sha)

    def artifacts(self, run_ids: Collection[int]) -> list[ArtifactRecord]:
        return self._read(imported_artifacts, run_ids)

    def evidence(self, query: EvidenceQuery) -> list[Evidence]:
        return as_facts(self.context, self.client, self._read(evidence_matching, query))

    def reuses(self, head_sha: str, run_ids: Collection[int]) -> tuple[Reuse, ...]:
        return self._read(reuses_on, head_sha, run_ids)

    def earlier_passes(self, number: int, check: str, variant: str | None) -> list[Evidence]:
        rows = self._read(earlier_passes, number, check, variant)
        return as_facts(self.context, self.client, rows)

    def runs_since_a_failure(self, number: int) -> list[Evidence]:
        found = as_facts(self.context, self.client, self._read(runs_since_a_failure, number))
        return [each for each in found if number in each.pulls]

    def tested_heads(self, commits: Collection[str]) -> dict[str, list[tuple[str, int | None]]]:
        return self._read(tested_heads, commits)

    def flaky_tests(self, title: str, tests: Collection[str]) -> list[FlakyTest]:
        found = []
        for times, flake in self._read(flaky_among, title, tests):
            named = flake.model_dump(include={"test", "failed", "passed"})
            failed, passed = self._url_of(flake.failed), self._url_of(flake.passed)
            found.append(FlakyTest(times=times, failed_url=failed, passed_url=passed, **named))
        return found

    def _url_of(self, receipt_id: str) -> str:
        row = self._read(stored_receipt, receipt_id)
        return evidence_url(self.context.settings, self.client.id, row.evidence) or row.job_url

    def names(self, evidence: Evidence) -> Listing | None:
        tests = self._read(stored_receipt, evidence.receipt.id).whole.receipt.tests
        return tests.names.unpacked() if tests and tests.names else None

    def _read(self, query: Callable[[Session, int, *Args], Found], *arguments: *Args) -> Found:
        with self.context.database.reading() as session:
            return query(session, self.client.id, *arguments)


def misses_evidence(
    session: Session, repository_id: int, query: EvidenceQuery, facts: CommitFacts | StageFacts
) -> bool:
    """Whether a receipt or a reuse was stored after these facts were read."""
    held = {each.receipt.id for each in facts.evidence}
    if any(row.id not in held for row in evidence_matching(session, repository_id, query)):
        return True
    return reuses_on(session, repository_id, facts.head_sha, query.run_ids) != facts.reuses


def as_facts(
    context: Context, client: RepositoryClient, rows: Sequence[EvidenceRow]
) -> list[Evidence]:
    """Without output tails. May call GitHub, so never call it inside a transaction."""
    if not rows:
        return []
    with context.database.reading() as session:
        by_head = pulls_by_head(session, client.id, {row.head_sha for row in rows if row.head_sha})
    stored = [row.evidence for row in rows]
    numbers = {number for each in by_head.values() for number in each}
    # A synced receipt also names the pull request of the branch that it was made on.
    numbers |= {number for each in stored for number in each.pulls}
    origins = _current_origins(context, client, numbers)
    with context.database.reading() as session:
        landed = queues_entered(session, client.id, numbers)
        trunk = session.get_one(RepositoryRow, client.id).default_branch
    for origin in origins.values():
        landed[origin.number].update(filter(None, [origin.merged_into]))
    facts = []
    for row, evidence in zip(rows, stored, strict=True):
        had_head = (origins[n] for n in by_head.get(row.head_sha or "", ()) if n in origins)
        pulls = tuple(sorted({*evidence.pulls, *_pulls_of(row, evidence, had_head)}))
        branches = {branch for number in pulls for branch in landed[number]}
        if row.is_mainline:
            branches.add(base_of_queue(row.head_branch) or trunk)
        placed = {
            "pulls": pulls,
            "shared": trunk in branches and evidence.trust is not Trust.FORK,
            "landed_on": tuple(sorted(branches - {trunk})),
            "url": evidence_url(context.settings, client.id, evidence) or row.job_url,
        }
        facts.append(evidence.model_copy(update=placed))
    return facts


def evidence_url(settings: Settings, repository_id: int, evidence: Evidence) -> str:
    """Empty if the App has no public address."""
    public_url = settings.public_url
    return public_url and f"{public_url}/repos/{repository_id}/evidence/{evidence.receipt.id}"


def _pulls_of(
    row: EvidenceRow, evidence: Evidence, had_head: Iterable[PullOriginRow]
) -> tuple[int, ...]:
    """Anyone can open a pull request from another's commit. That makes no run theirs."""
    return tuple(
        pull.number
        for pull in had_head
        if evidence.producer is None
        or (
            row.head_repository_id == pull.head_repository_id
            and row.head_branch in (None, pull.head_ref)
        )
    )


def _current_origins(
    context: Context, client: RepositoryClient, numbers: Collection[int]
) -> dict[int, PullOriginRow]:
    """The sweep notices a closed pull request even with no webhook. GitHub says if it merged."""
    with context.database.reading() as session:
        stale = stale_origins(session, client.id, numbers)
    for number in stale:
        try:
            pull = client.pulls.get(number)
        except NotFoundError:
            continue
        with context.database.writing() as session:
            save_pull_origin(session, client.id, pull)
    with context.database.reading() as session:
        return pull_origins(session, client.id, numbers)
