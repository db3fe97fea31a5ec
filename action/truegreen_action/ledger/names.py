"""Keeps each listing of tests once, beside the ledger, whose entries hold only its digest."""

import os
from contextlib import suppress
from pathlib import Path

from truegreen_action.ledger.ledger import Ledger
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.receipts.test_names import Listing


def keep_names(ledger: Ledger, receipt: RunReceipt) -> RunReceipt:
    """Gives the receipt as the ledger holds it. Names that cannot be kept leave it its counts."""
    if (names := receipt.tests and receipt.tests.names) and names.packed:
        with suppress(OSError):
            write_whole(ledger.folder / "names" / names.digest, names.packed)
    return receipt.without_names()


def kept_names(ledger: Ledger, receipt: RunReceipt) -> Listing | None:
    if names := receipt.tests and receipt.tests.names:
        with suppress(OSError):
            packed = (ledger.folder / "names" / names.digest).read_text("ascii", "replace")
            return names.model_copy(update={"packed": packed}).unpacked()
    return None


def write_whole(path: Path, text: str) -> None:
    """Another process reads all of it or none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(6).hex()}")
    draft.write_text(text, "utf-8")
    draft.replace(path)
