"""The Common Test Report Format, which is JSON."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import count
from sys import intern
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, InstanceOf, ValidationError

from truegreen_action.counting.reports.errors import UnreadableReportError
from truegreen_action.counting.reports.xml_format import NO_CASES, UNEXPLAINED, result_of
from truegreen_action.counting.tally import Result, Tally
from truegreen_core.receipts.test_names import MAX_NAMED_TESTS
from truegreen_core.receipts.test_set import MAX_MESSAGE_LENGTH

_RESULTS: dict[str, Result] = {
    "passed": "passed",
    "failed": "failed",
    **dict.fromkeys(("skipped", "pending", "other"), "skipped"),
}


_KEPT_KEYS = ("results", "summary", "tests", "passed", "failed")


class _TestWithStatus(NamedTuple):
    status: str
    name: str
    retried: bool
    file: str
    message: str


class _Summary(BaseModel):
    tests: int | None = None
    passed: int = 0
    failed: int = 0


class _Results(BaseModel):
    summary: _Summary = _Summary()
    tests: list[InstanceOf[_TestWithStatus]] = Field(fail_fast=True)


class _Report(BaseModel):
    results: _Results


@lru_cache
def _unnamed(status: str, file: str) -> _TestWithStatus:
    return _TestWithStatus(status, "", False, file, "")


def _reduced(seen: Iterator[int], members: dict[str, Any]) -> object:
    """Only what is counted stays of each object, so that a large report takes little memory."""
    if "status" not in members or "tests" in members or "results" in members:
        return {key: members[key] for key in _KEPT_KEYS if key in members}
    status, retried = str(members["status"]), bool(members.get("flaky") or members.get("retries"))
    name, file = str(members.get("name", "")), str(members.get("filePath") or "")
    if next(seen) > MAX_NAMED_TESTS and not (retried or status.lower() == "failed"):
        return _unnamed(status, file)
    message = str(members.get("message") or "")[:MAX_MESSAGE_LENGTH]
    return _TestWithStatus(intern(status), name, retried, intern(file), message)


def read_ctrf(text: str) -> Tally:
    try:
        results = _Report.model_validate(
            json.loads(text, object_hook=partial(_reduced, count()))
        ).results
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise UnreadableReportError(f"is not a CTRF report ({place}: {first['msg']}).") from None
    except (ValueError, RecursionError) as error:
        raise UnreadableReportError(f"is not a CTRF report ({error}).") from None
    tally = Tally()
    for test in results.tests:
        result = result_of(test.status, _RESULTS)
        tally.record(result, test.name, (test.file, test.name), test.message)
        if test.retried and result == "passed":
            tally.name_flaky(test.name)
    if results.summary.failed > 0:
        tally.fault = UNEXPLAINED
    if results.summary.passed > 0 and not results.tests:
        tally.why_uncounted = NO_CASES
    if results.summary.tests == 0 and tally.passed:
        tally.why_uncounted = "Its summary counts no test, but it lists passing ones."
    return tally
