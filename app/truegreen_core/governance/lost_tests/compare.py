"""Compares one check or command on the head with the base, and with the change's own failures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice

from truegreen_core.facts.comparisons import Comparison, FileFall, SomeTests
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.evidence import Evidence
from truegreen_core.governance.changed_tests.files import CheckFiles
from truegreen_core.governance.lost_tests.changed import (
    ChangeFinder,
    EditsTestsAlone,
    by_recorded_edits,
)
from truegreen_core.governance.lost_tests.difference import (
    EXECUTED,
    Difference,
    Tests,
    alike,
    joined,
    no_longer_executed,
)
from truegreen_core.governance.lost_tests.pairing import (
    Leg,
    Legs,
    is_selective,
    is_split,
    leg_of,
    paired_legs,
)
from truegreen_core.governance.lost_tests.rules import is_held
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.test_files import files_of_tests
from truegreen_core.receipts.bounds import MAX_NAME, fit
from truegreen_core.receipts.test_names import Ending, Listing

NAMES_KEPT = 5
FILES_KEPT = 10
# Of each leg, the newest.
EARLIER_RUNS_READ = 20


@dataclass(frozen=True)
class BaseRun:
    commit: str  # of the base branch
    legs: Legs


@dataclass(frozen=True)
class Comparer:
    policy: Policy
    changed: ChangedFiles
    read_names: Callable[[Evidence], Listing | None]
    edits_tests_alone: EditsTestsAlone = by_recorded_edits
    _read: dict[str, Listing | None] = field(default_factory=dict)  # by digest

    def compare(
        self, head: Legs, bases: Sequence[BaseRun], earlier: Sequence[Evidence]
    ) -> list[Comparison]:
        """All are of one family. `earlier` are the change's own runs, newest first."""
        first, *others = self._mildest(head, bases, earlier)
        finder = ChangeFinder(self.policy, self.changed, self._listing, self.edits_tests_alone)
        changed = finder.find(head, bases[0].legs if bases else {}, earlier)
        return [first.model_copy(update={"changed": changed}), *others]

    def _mildest(
        self, head: Legs, bases: Sequence[BaseRun], earlier: Sequence[Evidence]
    ) -> list[Comparison]:
        """There are several `bases` where changes merged without being tested together. What one
        of them removed is still in the others' receipts, so the mildest comparison stands.
        """
        if not bases:
            return list(self._with(head, None, earlier))
        results = [list(self._with(head, base, earlier)) for base in bases]
        compared = [each for each in results if any(c.obstacle is None for c in each)]
        return min(compared or results, key=lambda each: sum(map(is_held, each)))

    def _with(
        self, head: Legs, base: BaseRun | None, earlier: Sequence[Evidence]
    ) -> Iterator[Comparison]:
        if any(map(is_selective, (base.legs if base else head).values())):
            yield self._about(next(iter(head.values()))).model_copy(
                update={"obstacle": "selective"}
            )
            return
        olds, commit = (base.legs, base.commit) if base else ({}, None)
        if is_split(olds or head, self._listing):
            # A leg that the head lacks may be a package that the change did not affect.
            shared = [olds[leg] for leg in head if leg in olds]
            named = [e for e in earlier if leg_of(e) in head and self._listing(e).is_named]
            yield self._one(list(head.values()), shared, commit, named)
            return
        partners = dict(paired_legs(head, olds))
        for leg, evidence in head.items():
            old = [olds[partners[leg]]] if leg in partners else []
            if old and partners[leg] != leg and is_split(_both(evidence, *old), self._listing):
                old = []
            yield self._one([evidence], old, commit, [e for e in earlier if leg_of(e) == leg])

    def _one(
        self,
        head: list[Evidence],
        base: list[Evidence],
        commit: str | None,
        earlier: list[Evidence],
    ) -> Comparison:
        now = joined([self._listing(each) for each in head])
        found: dict[str, object] = {
            "after": now.total(*EXECUTED),
            "had_failed": self._had_failed(now, earlier[: EARLIER_RUNS_READ * len(head)]),
            "obstacle": None if base else "no_base",
        }
        if base:
            then = joined([self._listing(each) for each in base])
            found["hides_names"] = then.is_named and not now.is_named
            then, now = alike(then, now)
            since = Difference(then, now)
            left_out = since.left_out(self.changed.paths) if self.changed.complete else Tests()
            found |= {
                "base": commit,
                "by": "test" if now.is_named else "file" if now.blocks.keys() - {""} else "count",
                "before": then.total(*EXECUTED),
                "files": tuple(
                    FileFall(file=fit(file, MAX_NAME), tests=_some(number, iter(names)))
                    for file, (number, names) in islice(since.falls.items(), FILES_KEPT)
                ),
                "switched_off": _placed(since.skipped | left_out),
            }
            if head[0].receipt.check and head[0].receipt.command != base[0].receipt.command:
                found["edits_test_files"] = True  # its command chooses tests as they do
        return self._about(head[0]).model_copy(update=found)

    def _had_failed(self, now: Listing, earlier: list[Evidence]) -> SomeTests:
        lost, names = Tests(), dict[str, None]()
        for index, evidence in enumerate(earlier):
            tests = evidence.receipt.tests
            if not (tests and tests.failed + tests.errored):
                continue
            listing = self._listing(evidence)
            gone = list(no_longer_executed(listing, [now, *map(self._listing, earlier[:index])]))
            if listing.is_named:
                lost |= Tests(gone)
            elif gone:
                names |= dict.fromkeys(tests.failing or ["a test"])
        found = _placed(lost)
        return _some(found.count + len(names), iter((*found.names, *names)))

    def _about(self, evidence: Evidence) -> Comparison:
        receipt, producer = evidence.receipt, evidence.producer
        is_test_file = files_of_tests(self.policy.checks.get(receipt.check or "")).matches
        # Rust keeps its tests in the files of the code.
        is_rust = receipt.tests is not None and receipt.tests.source in ("cargo test", "nextest")
        edited = (is_test_file(p) or (is_rust and p.endswith(".rs")) for p in self.changed.paths)
        files = CheckFiles(self.policy, receipt.check)
        code = files.relevant(filterfalse(files.is_test_file, self.changed.paths))
        return Comparison(
            title=receipt.check or (producer.job_name if producer else receipt.command),
            check=receipt.check,
            evidence=receipt.id,
            url=evidence.url,
            edits_test_files=not self.changed.complete or any(edited),
            edits_code=not self.changed.complete or bool(code),
        )

    def _listing(self, evidence: Evidence) -> Listing:
        """A receipt with no names is one nameless file."""
        tests = evidence.receipt.tests
        assert tests is not None, "only counted runs are compared"
        if tests.names and self._read.get(tests.names.digest) is None:
            self._read[tests.names.digest] = self.read_names(evidence)
        numbers = (tests.passed, tests.failed + tests.errored, tests.skipped)
        counted = Listing.of_counts({"": dict(zip(Ending, numbers, strict=True))})
        return (tests.names and self._read[tests.names.digest]) or counted


def _both(new: Evidence, old: Evidence) -> dict[Leg, Evidence]:
    return {leg_of(old): old, leg_of(new): new}


def _placed(tests: Tests) -> SomeTests:
    return _some(tests.total(), ("::".join(filter(None, test)) for test in tests))


def _some(count: int, names: Iterator[str]) -> SomeTests:
    first = islice(filter(None, names), NAMES_KEPT)
    return SomeTests(count=count, names=tuple(fit(name, MAX_NAME) for name in first))
