"""Tests that both failed and passed on the same inputs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

FINISHED = (Outcome.PASS, Outcome.PASS_DIRTY, Outcome.FAIL)


class Flake(NamedTuple):
    test: str
    failed: str  # the id of a receipt. Both are one receipt where the runner retried the test
    passed: str


def flakes_of(receipt: RunReceipt, others: Iterable[RunReceipt]) -> Iterator[Flake]:
    """Those that this receipt shows, alone or with one of the others."""
    if receipt.tests is None or receipt.outcome not in FINISHED:
        return
    yield from (Flake(test, receipt.id, receipt.id) for test in receipt.tests.flaky)
    for other in others:
        if other.outcome in FINISHED and _inputs(other) == _inputs(receipt):
            yield from _passed_in(other, receipt)
            yield from _passed_in(receipt, other)


def _inputs(receipt: RunReceipt) -> tuple[object, ...]:
    return (
        (receipt.check, receipt.definition, receipt.command, receipt.working_directory),
        (receipt.variant, receipt.environment, receipt.setup and receipt.setup.digest),
        (receipt.inputs_digest or receipt.id, receipt.tests and receipt.tests.filter),
    )


def _passed_in(later: RunReceipt, failed: RunReceipt) -> Iterator[Flake]:
    """A run that stopped early, skipped more or cut its list short may not have passed a test."""
    old, new = failed.tests, later.tests
    if not (old and new) or new.executed < old.executed or new.skipped > old.skipped:
        return
    if len(new.failing) >= new.failed + new.errored:
        yield from (Flake(e, failed.id, later.id) for e in old.failing if e not in new.failing)
