"""The formats of the .NET runners: TRX, NUnit 2 and 3, and xUnit."""

from truegreen_action.counting.reports.xml_format import Attributes, XmlFormat, number, result_of
from truegreen_action.counting.tally import Result, Tally

_TRX: dict[str, Result] = {
    **dict.fromkeys(("passed", "warning"), "passed"),
    "failed": "failed",
    **dict.fromkeys(("error", "timeout", "aborted", "passedbutrunaborted"), "errored"),
    **dict.fromkeys(("disconnected", "inprogress", "notrunnable"), "errored"),
    **dict.fromkeys(("notexecuted", "inconclusive", "pending", "completed"), "skipped"),
}
_NUNIT3: dict[str, Result] = {
    **dict.fromkeys(("passed", "warning"), "passed"),
    "failed": "failed",
    **dict.fromkeys(("skipped", "inconclusive"), "skipped"),
}
_NUNIT2: dict[str, Result] = {
    **dict.fromkeys(("success", "true"), "passed"),
    **dict.fromkeys(("failure", "false"), "failed"),
    **dict.fromkeys(("error", "cancelled", "notrunnable"), "errored"),
    **dict.fromkeys(("ignored", "skipped", "inconclusive"), "skipped"),
}
_XUNIT: dict[str, Result] = {
    "pass": "passed",
    "fail": "failed",
    **dict.fromkeys(("skip", "notrun"), "skipped"),
}


def _record(tally: Tally, result: Result, name: str) -> None:
    """A name is `Namespace.Class.Method(arguments)`."""
    suite = name.partition("(")[0].rpartition(".")[0]
    tally.record(result, name, (suite, name.removeprefix(f"{suite}.")))


class Trx(XmlFormat):
    """A result with data rows only sums them up, so the innermost results count."""

    NAME = "trx"

    # The open result, until another opens inside it.
    _innermost: tuple[Result, str] | None = None

    def end(self, tag: str) -> None:
        if tag == "UnitTestResult" and self._innermost:
            _record(self.tally, *self._innermost)
            self._innermost = None

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "UnitTestResult":
            # The writer leaves out an outcome that has the default value, which is Error.
            result = result_of(attributes.get("outcome", "Error"), _TRX)
            self.claim_failure(result in ("failed", "errored"))
            has_rows = attributes.get("resultType") == "DataDrivenTest"
            self._innermost = None if has_rows else (result, attributes.get("testName", ""))
        elif tag == "ResultSummary":
            outcome = _TRX.get(attributes.get("outcome", "").lower())
            self.claim_failure(outcome in ("failed", "errored"))
        elif tag == "Counters":
            self.claim_failure(number(attributes, "failed", "error", "timeout", "aborted"))


class NUnit3(XmlFormat):
    NAME = "nunit3"

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "test-case":
            result = result_of(attributes.get("result", ""), _NUNIT3)
            if result == "failed" and attributes.get("label") in ("Error", "Invalid", "Cancelled"):
                result = "errored"
            _record(self.tally, result, attributes.get("fullname") or attributes.get("name", ""))
        elif tag in ("test-run", "test-suite"):
            failed = attributes.get("result", "").startswith("Failed")
            self.claim_failure(failed or number(attributes, "failed"))


class NUnit2(XmlFormat):
    NAME = "nunit2"

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "test-case":
            word = attributes.get("result") or attributes.get("success", "")
            executed = attributes.get("executed", "true").lower() == "true"
            result = result_of(word, _NUNIT2) if executed else "skipped"
            _record(self.tally, result, attributes.get("name", ""))
        elif tag == "test-results":
            self.claim_failure(number(attributes, "failures", "errors", "invalid"))
        elif tag == "test-suite":
            self.claim_failure(attributes.get("result") in ("Failure", "Error"))


class XUnit(XmlFormat):
    NAME = "xunit"

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "test":
            result = result_of(attributes.get("result", ""), _XUNIT)
            _record(self.tally, result, attributes.get("name", ""))
        elif tag in ("assembly", "collection", "class"):
            self.claim_failure(number(attributes, "failed", "errors"))
        elif tag == "error":
            self.tally.fault = "An assembly failed outside its tests."
