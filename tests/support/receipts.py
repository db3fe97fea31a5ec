"""A passing receipt, for tests that change one fact at a time."""

from datetime import UTC, datetime

from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.receipts.test_names import Ending, Listing
from truegreen_core.receipts.test_set import TestSet


def receipt(**changes):
    fields = {
        "id": "1" * 32,
        "check": "unit",
        "definition": "d" * 64,
        "kind": "test",
        "command": "pytest",
        "outcome": "pass",
        "returncode": 0,
        "duration_ms": 1200,
        "started_at": datetime(2026, 1, 1, tzinfo=UTC),
        "tests": TestSet(passed=2),
        "commit": "c" * 40,
        "tree_before": "a" * 40,
        "tree_after": "a" * 40,
        "inputs_digest": "e" * 64,
    }
    return RunReceipt(**{**fields, **changes})


def listed(files, by="test"):
    """From each file's lines, as in `{"test_a.py": ["ppasses", "ffails", "sis_skipped"]}`."""
    listing = Listing.of(files)
    names = {"test": listing.packed(), "file": listing.by_file().packed(), "count": None}
    passed, failed, skipped = map(listing.total, Ending)
    failing = [name or file for file, name in listing.each(Ending.FAILED)]
    return TestSet(passed=passed, failed=failed, skipped=skipped, failing=failing, names=names[by])
