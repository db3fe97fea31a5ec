"""Finds the base's receipts for a pull request, and compares their tests with the head's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from truegreen_app.gather.receipts.edited_heads import edits_tests_alone
from truegreen_app.gather.receipts.source import EvidenceQuery, EvidenceSource
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.session import PAGE_SIZE
from truegreen_core.facts.comparisons import Comparison
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.facts.failures import Failure
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.merge.lost_tests import runs_to_compare
from truegreen_core.governance.lost_tests.compare import BaseRun, Comparer
from truegreen_core.governance.lost_tests.pairing import (
    Family,
    Legs,
    by_family,
    counts_tests,
    family_of,
)
from truegreen_core.planning.known_failures.rules import failing_tests, failure_of, title_of

_MOST_BASES = 5
_BYTES_PER_COMMIT = 100


def comparisons_of(source: EvidenceSource, scope: Scope) -> tuple[Comparison, ...]:
    return tuple(e for runs in runs_to_compare(scope) for e in _compare(source, scope, runs))


def _compare(
    source: EvidenceSource, scope: Scope, standing: Sequence[tuple[Evidence, str | None]]
) -> list[Comparison]:
    if scope.pull is None or not standing:
        return []
    client, change = source.client, scope.pull.change
    merges = {evidence.receipt.id: merge for evidence, merge in standing}
    earlier = list(filter(counts_tests, source.runs_since_a_failure(scope.pull.number)))
    comparer = Comparer(
        scope.policy, change.files, source.names, partial(edits_tests_alone, client)
    )
    histories: dict[str, _History] = {}
    found: list[Comparison] = []
    for family, legs in by_family(evidence for evidence, _ in standing).items():
        if not all(each.receipt.is_green for each in legs.values()):
            continue
        merge = merges[next(iter(legs.values())).receipt.id]
        start = _first_parent(client, merge) or change.merge_base.commit
        if start not in histories:
            histories[start] = _History.before(source, start)
        bases = list(islice(histories[start].runs_of(family), _MOST_BASES))
        own = [each for each in earlier if family_of(each) == family]
        used = (*legs.values(), *(e for base in bases for e in base.legs.values()), *own)
        edits = (change.merge_base.commit, change.head.commit, scope.policy.model_dump_json())
        found += client.memo.remember(
            ("comparisons", tuple(each.receipt.id for each in used), start, edits),
            partial(comparer.compare, legs, bases, own),
            lambda listed: sum(len(each.model_dump_json()) for each in listed),
        )
    return found


def failures_of(source: EvidenceSource, scope: Scope) -> Iterator[Failure]:
    """Costs nothing unless a job's latest run on this head names a failing test."""
    if (pull := scope.pull) is None:
        return
    on_head = (e for e in scope.facts.evidence if e.producer and e.head_sha == scope.facts.head_sha)
    history = None
    for family, legs in by_family(e for e in on_head if pull.number in e.pulls).items():
        if not (failed := [each for each in legs.values() if failing_tests([each])]):
            continue
        receipt = failed[0].receipt
        merge = receipt.commit if receipt.commit != failed[0].head_sha else None
        history = history or _History.before(
            source, _first_parent(source.client, merge) or pull.change.merge_base.commit
        )
        flaky = source.flaky_tests(title_of(failed[0]), failing_tests(failed))
        yield failure_of(failed, flaky, *history.nearest_result(family))


@dataclass(frozen=True)
class _History:
    """A branch's latest commits, newest first, and what was tested for each."""

    source: EvidenceSource
    commits: Sequence[str]
    heads: dict[str, list[tuple[str, int | None]]]
    _read: dict[str, dict[Family, Legs]]

    @classmethod
    def before(cls, source: EvidenceSource, start: str) -> "_History":
        commits = _first_parents(source.client, start)
        return cls(source, commits, source.tested_heads(commits), {})

    def runs_of(self, family: Family) -> Iterator[BaseRun]:
        """The nearest. Then, if it was tested on an older base, those that landed since that."""
        end = None
        for commit in self.commits:
            if commit == end:
                return
            if legs := self._at(commit).get(family):
                yield BaseRun(commit, legs)
                end = end or self._tested_on(next(iter(legs.values())))
                if end not in self.commits[self.commits.index(commit) + 1 :]:
                    return

    def nearest_result(self, family: Family) -> tuple[str | None, list[Evidence]]:
        """Green or not. A fork's job may fail for lack of a secret, so only its passes count."""
        for commit in self.commits:
            for head_sha, number in reversed(self.heads.get(commit, ())):
                runs = self._runs(head_sha, number)
                trusted = (e for e in runs if e.receipt.is_green or e.trust is Trust.CI)
                if legs := by_family(trusted).get(family):
                    return commit, list(legs.values())
        return None, []

    def _tested_on(self, evidence: Evidence) -> str | None:
        commit = evidence.receipt.commit
        if commit == evidence.head_sha:
            return None if commit in self.commits else evidence.receipt.base
        return _first_parent(self.source.client, commit)

    def _at(self, commit: str) -> dict[Family, Legs]:
        if commit not in self._read:
            self._read[commit] = {}
            # The commit's own runs come last, and replace those of the pull request that it merged.
            for head_sha, number in self.heads.get(commit, ()):
                self._read[commit] |= by_family(
                    e for e in self._runs(head_sha, number) if e.receipt.is_green
                )
        return self._read[commit]

    def _runs(self, head_sha: str, number: int | None) -> Iterator[Evidence]:
        reuses = self.source.reuses(head_sha, ())
        originals = {each.original for each in reuses}
        identities = {(each.check, each.inputs_digest) for each in reuses}
        for each in self.source.evidence(EvidenceQuery(identities, head_sha)):
            if number is None:
                is_its = each.trust is Trust.CI and each.receipt.commit == head_sha
            else:
                is_its = each.trust is not Trust.LOCAL and number in each.pulls
            is_its = is_its and each.head_sha == head_sha
            if is_its or each.receipt.id in originals:
                yield each


def _first_parent(client: RepositoryClient, merge: str | None) -> str | None:
    try:
        parents = client.git.commit(merge).parents if merge else ()
    except NotFoundError:  # GitHub drops a test merge that has been replaced
        return None
    return parents[0].sha if parents else None


def _first_parents(client: RepositoryClient, start: str) -> list[str]:
    """As far as one page of the log goes."""

    def read() -> list[str]:
        listed = islice(client.landings.log(start), PAGE_SIZE)
        parent = {each.sha: each.parents[0].sha for each in listed if each.parents}
        line = [start]
        while line[-1] in parent:
            line.append(parent[line[-1]])
        return line

    return client.memo.remember(
        ("first parents", start), read, lambda line: len(line) * _BYTES_PER_COMMIT
    )
