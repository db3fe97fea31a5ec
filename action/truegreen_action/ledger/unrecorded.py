"""Marks that a check ended badly when its receipt cannot be written, as on a full disk.

The mark is the time of an empty file that was made before the run, so it needs no space.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from truegreen_action.ledger.ledger import Ledger
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import RunReceipt

_PASSES = (Outcome.PASS, Outcome.PASS_DIRTY)


def prepare(ledger: Ledger, checks: Iterable[str | None]) -> None:
    """Raises UnwritableLedgerError if a run could not be recorded."""
    with ledger.writing():
        for path in (_mark(ledger, check) for check in checks):
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                path.touch()
                os.utime(path, (0, 0))


def mark_unrecorded(ledger: Ledger, receipt: RunReceipt) -> None:
    if receipt.outcome not in _PASSES:
        with suppress(OSError):  # the caller reports why nothing can be written
            os.utime(_mark(ledger, receipt.check))


def still_standing(ledger: Ledger, receipts: Iterable[RunReceipt]) -> list[RunReceipt]:
    """Leaves out each pass that an unrecorded run of its check came after."""

    @cache
    def marked_at(check: str | None) -> float:
        path = _mark(ledger, check)
        return path.stat().st_mtime if path.exists() else 0

    return [
        each
        for each in receipts
        if each.outcome not in _PASSES or each.started_at.timestamp() > marked_at(each.check)
    ]


def _mark(ledger: Ledger, check: str | None) -> Path:
    return ledger.folder / "unrecorded" / hashlib.sha256((check or "").encode()).hexdigest()[:16]
