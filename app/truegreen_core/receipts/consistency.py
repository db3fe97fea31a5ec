"""Reads a receipt from an untrusted sender, and checks that it agrees with itself."""

from collections.abc import Iterator

from pydantic import ValidationError

from truegreen_core.errors import TruegreenError
from truegreen_core.policy.policy import CheckKind
from truegreen_core.receipts.bounds import MAX_RECEIPT_BYTES
from truegreen_core.receipts.outcome import Observation, Outcome, decide_outcome
from truegreen_core.receipts.receipt import RunReceipt
from truegreen_core.verdict.findings import quote


class InvalidReceiptError(TruegreenError):
    def __init__(self, code: str, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.code = code
        self.cause = cause
        self.remedy = remedy


_RUN_AGAIN = "Run the check again, and send its receipt unedited."


def read_receipt(unverified_json: bytes) -> RunReceipt:
    """Raises InvalidReceiptError. Its commit, trees and digest remain the sender's claims."""
    if len(unverified_json) > MAX_RECEIPT_BYTES:
        cause = f"The receipt is larger than {MAX_RECEIPT_BYTES:,} bytes."
        raise InvalidReceiptError("receipt-too-large", cause, _RUN_AGAIN)
    try:
        receipt = RunReceipt.model_validate_json(unverified_json)
    except ValidationError as error:
        raise _unreadable(error) from None
    if found := contradictions(receipt):
        cause = f"The receipt contradicts itself: {'; '.join(found)}."
        raise InvalidReceiptError("receipt-inconsistent", cause, _RUN_AGAIN)
    return receipt


def _unreadable(error: ValidationError) -> InvalidReceiptError:
    faults = error.errors(include_url=False, include_input=False)
    if any(fault["loc"] == ("version",) for fault in faults):
        return InvalidReceiptError(
            "receipt-version-unknown",
            "The receipt has a format that this version of Truegreen does not know.",
            "Upgrade the App, or use the release of the Action that matches it.",
        )
    where = ".".join(str(part) for part in faults[0]["loc"]) or "its start"
    cause = f"The receipt cannot be read at {quote(where)}: {quote(faults[0]['msg'])}."
    return InvalidReceiptError("receipt-unreadable", cause, _RUN_AGAIN)


def contradictions(receipt: RunReceipt) -> list[str]:
    """Each way in which the receipt's fields disagree; empty for a consistent one."""
    return [*_in_identity(receipt), *_in_outcome(receipt)]


def _in_identity(receipt: RunReceipt) -> Iterator[str]:
    if (receipt.check is None) != (receipt.definition is None):
        yield "it has only one of a check and a definition"
    if receipt.tree_before is None and (
        receipt.commit or receipt.base or receipt.tree_after or receipt.inputs_digest
    ):
        yield "it has a reference but no tree"
    if receipt.tree_before is not None and receipt.inputs_digest is None:
        yield "it has a tree but no input digest"


def _in_outcome(receipt: RunReceipt) -> Iterator[str]:
    if receipt.outcome is Outcome.NO_TESTS:
        if receipt.returncode is not None or receipt.tests or receipt.check:
            yield "it claims that nothing ran, yet describes a run"
    elif receipt.returncode is None:
        yield "it has no exit code"
    elif receipt.outcome in (Outcome.PASS, Outcome.PASS_DIRTY):
        implied, _ = decide_outcome(_observation(receipt, receipt.returncode))
        if implied is not receipt.outcome:
            yield f"it claims `{receipt.outcome}`, but its own fields give `{implied}`"


def _observation(receipt: RunReceipt, returncode: int) -> Observation:
    return Observation(
        returncode=returncode,
        needs_tests=receipt.kind is CheckKind.TEST,
        stopped_by=receipt.cause,
        dirty=receipt.is_dirty,
        tree_changed=receipt.tree_before != receipt.tree_after or receipt.changed.count > 0,
        tests=receipt.tests,
        min_tests=receipt.min_tests,
        shows_failure=receipt.findings.count > 0 or bool(receipt.tests and receipt.tests.failing),
        only_inherited_findings=receipt.kind is CheckKind.FORMAT and receipt.inherited.count > 0,
    )
