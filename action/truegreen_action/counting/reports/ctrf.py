"""The Common Test Report Format, which is JSON."""

from pydantic import BaseModel, ValidationError

from truegreen_action.counting.reports.errors import UnreadableReportError
from truegreen_action.counting.reports.xml_format import NO_CASES, UNEXPLAINED, result_of
from truegreen_action.counting.tally import Result, Tally

_RESULTS: dict[str, Result] = {
    "passed": "passed",
    "failed": "failed",
    **dict.fromkeys(("skipped", "pending", "other"), "skipped"),
}


class _Test(BaseModel):
    name: str = ""
    status: str


class _Summary(BaseModel):
    tests: int | None = None
    passed: int = 0
    failed: int = 0


class _Results(BaseModel):
    summary: _Summary = _Summary()
    tests: list[_Test]


class _Report(BaseModel):
    results: _Results


def read_ctrf(text: str) -> Tally:
    try:
        results = _Report.model_validate_json(text).results
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise UnreadableReportError(f"is not a CTRF report ({place}: {first['msg']}).") from None
    tally = Tally()
    for test in results.tests:
        tally.record(result_of(test.status, _RESULTS), test.name)
    if results.summary.failed > 0:
        tally.fault = UNEXPLAINED
    if results.summary.passed > 0 and not results.tests:
        tally.doubt = NO_CASES
    if results.summary.tests == 0 and tally.passed:
        tally.doubt = "Its summary counts no test, but it lists passing ones."
    return tally
