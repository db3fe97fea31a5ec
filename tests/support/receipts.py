"""A passing receipt, for tests that change one fact at a time."""

from datetime import UTC, datetime

from truegreen_core.receipts.receipt import RunReceipt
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
