"""Compares this clone's passes with the merge base, and with the branch's earlier failures."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from truegreen_action.ledger.ledger import Ledger
from truegreen_action.ledger.names import kept_names
from truegreen_action.planning.change import paths_since
from truegreen_action.planning.planner import Planner
from truegreen_action.runner.base_run import measured_base
from truegreen_core.facts.comparisons import Comparison
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.evidence import Evidence
from truegreen_core.governance.lost_tests.compare import BaseRun, Comparer
from truegreen_core.governance.lost_tests.pairing import by_family, counts_tests
from truegreen_core.governance.lost_tests.words import lost_test_findings
from truegreen_core.planning.acceptance import is_pass
from truegreen_core.verdict.findings import Finding

_IF_THEY_SHOULD_GO = "If that is intended, say so, and why: a person must approve that."
_GET_A_BASE = (
    "No run of it on the merge base was counted. Run it there, or name it to `truegreen run`, "
    "which measures the base if the runner lists its tests or the change edits test files."
)


@dataclass(frozen=True)
class LostTests:
    planner: Planner

    def findings(self, passes: Iterable[Evidence]) -> list[Finding]:
        return lost_test_findings(
            self.comparisons(passes),
            self.planner.policy,
            approved_by=None,
            how_to_approve=_IF_THEY_SHOULD_GO,
            how_to_get_a_base=_GET_A_BASE,
        )

    def comparisons(self, passes: Iterable[Evidence]) -> list[Comparison]:
        planner, base = self.planner, self.planner.workspace.base
        families = by_family(each for each in passes if each.receipt.check)
        if not (base and families and self._changed.paths):
            return []
        ledger = Ledger.of(planner.repository)
        comparer = Comparer(planner.policy, self._changed, lambda e: kept_names(ledger, e.receipt))
        found = []
        for family, legs in families.items():
            on_base = [old for each in legs.values() if (old := self._on_base(base, each))]
            bases = [BaseRun(base, each) for each in by_family(on_base).values()]
            earlier = [each for each in self._of_this_branch if (each.receipt.check,) == family]
            found += comparer.compare(legs, bases, earlier)
        return found

    def should_measure_base(self, passed: Evidence) -> bool:
        """A second run is worth its time where it can show something, and only once."""
        planner, tests = self.planner, passed.receipt.tests
        base = planner.workspace.base
        if not (base and tests) or measured_base(planner.repository, base, passed.receipt):
            return False
        return any(
            each.obstacle == "no_base" and (tests.names or each.edits_test_files)
            for each in self.comparisons([passed])
        )

    def _on_base(self, base: str, head: Evidence) -> Evidence | None:
        """Another machine may skip other tests, so only this one's runs are compared."""
        wanted = (head.receipt.check, head.receipt.variant, self._base_tree)
        if head.receipt.id not in self.planner.available.branches:
            return None
        for each in reversed(self.planner.available.from_here):
            receipt = each.receipt
            if (receipt.check, receipt.variant, receipt.tree_before) == wanted and is_pass(each):
                return each
        measured = measured_base(self.planner.repository, base, head.receipt)
        if measured and measured.tests and measured.tests.passed:
            return head.model_copy(update={"receipt": measured})
        return None

    @cached_property
    def _base_tree(self) -> str:
        return self.planner.repository.tree_of(self.planner.workspace.base)

    @cached_property
    def _changed(self) -> ChangedFiles:
        planner, base = self.planner, self.planner.workspace.base
        paths = paths_since(planner.repository, base, planner.snapshot) if base else ()
        return ChangedFiles(paths=tuple(sorted(paths)))

    @cached_property
    def _of_this_branch(self) -> list[Evidence]:
        """Newest first. A branch's name may have served other work, on an older base."""
        planner, base = self.planner, self.planner.workspace.base
        counted = list(filter(counts_tests, reversed(planner.available.from_here)))
        if all(map(is_pass, counted)):
            return []
        commits = set((planner.repository.ask("rev-list", f"{base}..HEAD") or "").split())
        here, branches = (planner.change.branch, base), planner.available.branches
        return [
            each
            for each in counted
            if each.receipt.commit in commits
            or (branches.get(each.receipt.id), each.receipt.base) == here
        ]


def finding_text(finding: Finding) -> str:
    return f"{finding.headline}. {finding.found} {finding.remedy}".rstrip()
