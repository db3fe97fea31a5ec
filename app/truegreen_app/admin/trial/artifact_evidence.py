"""The receipts that one pull request's runs left as artifacts, held in memory."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import islice

from truegreen_app.gather.lag import LagDetector
from truegreen_app.gather.receipts.artifacts import ReadArtifact, read_artifacts
from truegreen_app.gather.receipts.binding import Bound
from truegreen_app.gather.receipts.facts import read_receipts, with_evidence
from truegreen_app.gather.receipts.source import ArtifactRecord, AskedDeployment, EvidenceQuery
from truegreen_app.gather.runs import RunReader, matters
from truegreen_app.gather.subjects import with_reviews_of_lost_tests
from truegreen_app.github.client import RepositoryClient
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.evidence import Evidence, Reuse, Trust
from truegreen_core.facts.failures import FlakyTest
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.facts.subjects import PullRequest
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.test_names import Listing

# Of the base and of the branch, for what lost tests are measured against. Each costs several calls.
COMMITS_SEARCHED = 5


class ArtifactEvidence:
    """An `EvidenceSource` for a pull request's head, and then for its merge group."""

    def __init__(self, client: RepositoryClient, facts: CommitFacts) -> None:
        self.client, self._facts = client, facts
        self._pulls = [each for each in facts.subjects if isinstance(each, PullRequest)]
        self._read: list[ReadArtifact] = []
        self._is_queued = False
        self._merged: dict[str, int] = {}  # the base's pull requests that were read, by head

    def added_to(self, facts: CommitFacts, scopes: Sequence[Scope]) -> CommitFacts:
        self._is_queued = any(scope.pull is None for scope in scopes)
        read_receipts(self, facts, scopes, self._read.append)
        facts, _ = with_evidence(self, facts, scopes)
        no_webhooks = LagDetector((), facts.now, timedelta())
        return with_reviews_of_lost_tests(self.client, facts, no_webhooks)

    def now(self) -> datetime:
        return self._facts.now

    def default_branch(self) -> str:
        return self._facts.repository.default_branch

    def pulls_that_had_head(self, head_sha: str) -> Collection[int]:
        if head_sha in self._merged:
            return [self._merged[head_sha]]
        return [pull.number for pull in self._pulls]

    def asked_deployments(self, head_sha: str) -> Sequence[AskedDeployment]:
        return ()

    def known_runs(self, head_sha: str) -> Sequence[WorkflowRun]:
        return [run for run in self._facts.runs if run.head_sha == head_sha]

    def artifacts(self, run_ids: Collection[int]) -> Sequence[ArtifactRecord]:
        return [each.record for each in reversed(self._read) if each.run.id in run_ids]

    def evidence(self, query: EvidenceQuery) -> list[Evidence]:
        return [
            self._placed(bound, each)
            for bound in self._bound()
            for each in bound.evidence
            if each.head_sha == query.head_sha
            or (each.receipt.check, each.inputs_digest) in query.identities
            or (each.producer and each.producer.run_id in query.run_ids)
        ]

    def reuses(self, head_sha: str, run_ids: Collection[int]) -> tuple[Reuse, ...]:
        claimed = (each for bound in self._bound() for each in bound.reuses)
        return tuple(e for e in claimed if e.head_sha == head_sha or e.producer.run_id in run_ids)

    def earlier_passes(self, number: int, check: str, variant: str | None) -> list[Evidence]:
        return []

    def runs_since_a_failure(self, number: int) -> list[Evidence]:
        heads = [each.sha for each in self.client.landings.commits_of(number)[-COMMITS_SEARCHED:]]
        found = [each for head in heads if head != self._facts.head_sha for each in self._on(head)]
        found += self.evidence(EvidenceQuery(head_sha=self._facts.head_sha))
        own = [each for each in reversed(found) if number in each.pulls]
        return own if any(each.receipt.outcome is Outcome.FAIL for each in own) else []

    def flaky_tests(self, title: str, tests: Collection[str]) -> list[FlakyTest]:
        return []

    def tested_heads(self, commits: Collection[str]) -> dict[str, list[tuple[str, int | None]]]:
        """Reads the receipts of several: the newest may have been tested without the others."""
        found: dict[str, list[tuple[str, int | None]]] = {}
        for commit in islice(commits, COMMITS_SEARCHED):
            pulls = self.client.landings.pulls_with(commit)
            merged = {p.head.sha: p.number for p in pulls if p.merge_commit_sha == commit}
            self._merged |= merged
            found[commit] = [*merged.items(), (commit, None)]
            for head_sha, _ in found[commit]:
                self._on(head_sha)
        return found

    def names(self, evidence: Evidence) -> Listing | None:
        tests = evidence.receipt.tests
        return tests.names.unpacked() if tests and tests.names else None

    def _on(self, head_sha: str) -> list[Evidence]:
        reader = RunReader(self.client, self.now(), timedelta(), reread_jobs=False)
        for run in reader.read_all(self.client.actions.runs_on(head_sha), {}, {}):
            if matters(run):
                read_artifacts(self, run, self._read.append)
        return self.evidence(EvidenceQuery(head_sha=head_sha))

    def _bound(self) -> list[Bound]:
        return [each.content for each in self._read if isinstance(each.content, Bound)]

    def _placed(self, bound: Bound, evidence: Evidence) -> Evidence:
        origin = bound.origin
        pulls = tuple(
            pull.number
            for pull in self._pulls
            if origin.head_repository_id == pull.head_repository_id
            and origin.head_branch in (None, pull.head_ref)
        )
        has_landed = origin.is_mainline or (self._is_queued and bool(pulls))
        if number := self._merged.get(evidence.head_sha or ""):
            pulls = (number,)
        shared = has_landed and evidence.trust is not Trust.FORK
        return evidence.model_copy(update={"pulls": pulls, "shared": shared, "url": origin.job_url})
