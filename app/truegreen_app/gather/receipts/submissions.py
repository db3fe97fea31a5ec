"""Reads what an untrusted sender hands in. All that it says remains a claim."""

from pydantic import ValidationError

from truegreen_app.gather.receipts import refusals
from truegreen_app.refusals import RefusedError
from truegreen_core.exchange.submission import Submission
from truegreen_core.receipts.consistency import InvalidReceiptError, read_receipt


def read_submission(unverified_json: bytes) -> Submission:
    try:
        submission = Submission.model_validate_json(unverified_json)
    except ValidationError as error:
        raise _unreadable(error) from None
    try:
        for receipt in submission.receipts:
            read_receipt(receipt.model_dump_json().encode())
    except InvalidReceiptError as error:
        raise RefusedError(error.code, error.cause, error.remedy) from None
    return submission


def _unreadable(error: ValidationError) -> RefusedError:
    faults = error.errors(include_url=False, include_input=False)
    # A later release adds fields without raising the version.
    only_additions = all(fault["type"] == "extra_forbidden" for fault in faults)
    if only_additions or any(fault["loc"][-1:] == ("version",) for fault in faults):
        return refusals.newer_format()
    where = ".".join(map(str, faults[0]["loc"])) or "its start"
    return refusals.unreadable(where, faults[0]["msg"])
