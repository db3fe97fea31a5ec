"""A receipt as lines for the terminal."""

from truegreen_core.receipts.changed_tests import BaseTests
from truegreen_core.receipts.describe import (
    describe_confinement,
    describe_label,
    describe_outcome,
    describe_reference,
    describe_set,
    remedy,
)
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.receipts.receipt import Baseline, Label, RunReceipt
from truegreen_core.verdict.findings import quote, quote_some

_MESSAGES_SHOWN = 10


def receipt_name(receipt: RunReceipt) -> str:
    if receipt.outcome is Outcome.NO_TESTS:
        return "tests"
    name = receipt.check or f"ad hoc {quote(receipt.command)}"
    return f"{name} [{receipt.variant}]" if receipt.variant else name


def receipt_headline(receipt: RunReceipt) -> str:
    cause = f" ({receipt.cause})" if receipt.cause else ""
    return (
        f"{receipt_name(receipt)}: {receipt.outcome}{cause} in {receipt.duration_ms / 1000:.1f} s"
    )


def receipt_text(receipt: RunReceipt) -> str:
    is_plain_pass = receipt.is_green and not receipt.inherited.count
    rows = {
        "result": "" if is_plain_pass else describe_outcome(receipt),
        "set": describe_set(receipt),
        "reference": describe_reference(receipt),
        "confinement": describe_confinement(receipt),
        "baseline": _baseline_text(receipt.baseline) if receipt.baseline else "",
        "base tests": _base_tests_text(receipt.base_tests) if receipt.base_tests else "",
        "next": remedy(receipt),
    }
    messages = list(receipt.tests.messages.items()) if receipt.tests else []
    failures = [("failed", f"{quote(test)}: {quote(why)}") for test, why in messages]
    shown = (*failures[:_MESSAGES_SHOWN], *rows.items())
    lines = (f"  {title:<12} {text}" for title, text in shown if text)
    return "\n".join([receipt_headline(receipt), *lines])


def _base_tests_text(second: BaseTests) -> str:
    names = f": {quote_some(second.failing)}" if second.failing else ""
    return {
        "unedited": "The change edits none, so there was no second run.",
        "passed": "They pass on the new code as the base has them.",
        "failed": f"They fail on the new code as the base has them{names}.",
        "unknown": quote(second.note),
    }[second.result]


def _baseline_text(baseline: Baseline) -> str:
    parts = [f"{describe_label(baseline.label)}."]
    if baseline.outcome:
        parts.append(f"Outcome there: {baseline.outcome}.")
        for label in Label:
            if names := [name for name, each in baseline.tests.items() if each is label]:
                parts.append(f"{label}: {quote_some(names)}.")
    else:
        parts.append(" ".join(baseline.note.split()) or "`truegreen run --baseline` measures it.")
    return " ".join(parts)
