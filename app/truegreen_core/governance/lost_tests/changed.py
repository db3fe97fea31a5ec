"""Which tests had to change: by the second run, or by how an earlier failure went away."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from truegreen_core.facts.comparisons import ChangedTests, SomeTests
from truegreen_core.facts.definitions import ChangedFiles
from truegreen_core.facts.evidence import Evidence
from truegreen_core.governance.changed_tests.files import CheckFiles
from truegreen_core.governance.lost_tests.difference import EXECUTED
from truegreen_core.governance.lost_tests.pairing import Legs, leg_of
from truegreen_core.policy.policy import Policy
from truegreen_core.receipts.bounds import MAX_NAME, fit
from truegreen_core.receipts.changed_tests import BaseTests
from truegreen_core.receipts.test_names import Ending, Listing

# Whether the second of two runs differs from the first in its tests, and in nothing else.
EditsTestsAlone = Callable[[CheckFiles, Evidence, Evidence], bool]
_Test = tuple[str, str]  # its file and its name

_NAMES_KEPT = 5
_EARLIER_RUNS_READ = 20
_NOT_MEASURED = BaseTests(result="unknown")


def by_recorded_edits(files: CheckFiles, first: Evidence, second: Evidence) -> bool:
    old, new = first.receipt.edits, second.receipt.edits
    if old is None or new is None or first.receipt.base != second.receipt.base:
        return False
    return old.code == new.code and old.tests != new.tests


@dataclass(frozen=True)
class ChangeFinder:
    policy: Policy
    changed: ChangedFiles
    listing: Callable[[Evidence], Listing]
    edits_tests_alone: EditsTestsAlone

    def find(self, head: Legs, base: Legs, earlier: Sequence[Evidence]) -> ChangedTests | None:
        """All are of one check or command. `earlier` are the change's own runs, newest first."""
        files = CheckFiles(self.policy, next(iter(head.values())).receipt.check)
        candidates = filter(files.may_hold_tests, self.changed.paths)
        if self.changed.complete and not files.relevant(candidates):
            return None
        seconds = [each.receipt.base_tests or _NOT_MEASURED for each in head.values()]
        if failed := [each for each in seconds if each.result == "failed"]:
            names = dict.fromkeys(name for each in failed for name in each.failing)
            count = max(len(names), *(each.failed for each in failed))
            return ChangedTests(seen_by="second_run", tests=_some(count, list(names)))
        unknown = next((each for each in seconds if each.result == "unknown"), None)
        passed: dict[_Test, None] = {}
        for leg, evidence in head.items():
            own = [e for e in earlier if leg_of(e) == leg and e.receipt.id != evidence.receipt.id]
            passed |= self._passed_by_an_edit(files, [*own[:_EARLIER_RUNS_READ][::-1], evidence])
        # The second run has shown that the base's tests pass as they were.
        cleared = () if unknown else [self.listing(each) for each in base.values()]
        if left := [test for test in passed if not any(_has(each, test) for each in cleared)]:
            shown = ["::".join(filter(None, test)) for test in left]
            return ChangedTests(seen_by="history", tests=_some(len(left), shown))
        is_asked = self.policy.changed_tests == "approve" or unknown is not _NOT_MEASURED
        return ChangedTests(seen_by="nothing", note=unknown.note) if unknown and is_asked else None

    def _passed_by_an_edit(self, files: CheckFiles, runs: list[Evidence]) -> dict[_Test, None]:
        """`runs` are oldest first. Only the last time that a test began to pass counts."""
        found: dict[_Test, None] = {}
        for before, after in pairwise(runs):
            if passing := list(self._began_to_pass(before, after)):
                is_edit = self.edits_tests_alone(files, before, after)
                found = {test: None for test in found if test not in passing}
                found |= dict.fromkeys(passing if is_edit else ())
        return found

    def _began_to_pass(self, before: Evidence, after: Evidence) -> Iterator[_Test]:
        old, new = before.receipt.tests, after.receipt.tests
        if not (old and new and old.failed + old.errored):
            return
        then, now = self.listing(before), self.listing(after)
        if then.is_named and now.is_named:
            failed = list(then.each(Ending.FAILED))
            passed = {file: now.tests(file, Ending.PASSED) for file in {f for f, _ in failed}}
            yield from ((file, name) for file, name in failed if name in passed[file])
        elif new.executed >= old.executed and len(new.failing) >= new.failed + new.errored:
            yield from (("", name) for name in old.failing if name not in new.failing)


def _has(listing: Listing, test: _Test) -> bool:
    """A listing with no names may have any test."""
    return not listing.is_named or test[1] in listing.tests(test[0], *EXECUTED)


def _some(count: int, names: list[str]) -> SomeTests:
    return SomeTests(count=count, names=tuple(fit(e, MAX_NAME) for e in names[:_NAMES_KEPT]))
