"""What this clone's ledger knows of the tests that fail now."""

from collections.abc import Iterable, Iterator

from truegreen_action.planning.planner import Planner
from truegreen_core.facts.evidence import Evidence
from truegreen_core.facts.failures import FlakyTest
from truegreen_core.planning.known_failures.rules import failing_tests, failure_of
from truegreen_core.planning.known_failures.words import failure_findings
from truegreen_core.receipts.flakiness import Flake, flakes_of
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.verdict.findings import Finding

_RUNS_READ = 200


def known_failures(planner: Planner, failed: Iterable[Evidence]) -> Iterator[Finding]:
    """Only what is known is told, since a clone has seen too little for silence to be news."""
    base = planner.change.base
    for evidence in (each for each in failed if failing_tests([each])):
        runs = [e for e in planner.available.from_here if e.receipt.check == evidence.receipt.check]
        tree = base and planner.repository.tree_of(base)
        on_base = [each for each in runs if base and each.receipt.tree_before == tree][-1:]
        flaky = _flaky([each.receipt for each in runs[-_RUNS_READ:]])
        findings = failure_findings(failure_of([evidence], flaky, base, on_base))
        yield from (each for each in findings if each.code != "test-not-known-to-fail")


def _flaky(receipts: list[RunReceipt]) -> Iterator[FlakyTest]:
    by_test: dict[str, dict[str, Flake]] = {}
    by_inputs: dict[str | None, list[RunReceipt]] = {}
    for receipt in receipts:
        same = by_inputs.setdefault(receipt.inputs_digest, [])
        for flake in flakes_of(receipt, same):
            by_test.setdefault(flake.test, {}).setdefault(flake.failed, flake)
        same.append(receipt)
    for flakes in by_test.values():
        yield FlakyTest(times=len(flakes), **next(reversed(flakes.values()))._asdict())
