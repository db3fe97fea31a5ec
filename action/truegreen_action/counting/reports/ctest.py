"""CTest's own `Test.xml`."""

from truegreen_action.counting.reports.xml_format import Attributes, XmlFormat, result_of
from truegreen_action.counting.signs import MAX_OUTPUT, why_empty
from truegreen_action.counting.tally import Result

NEVER_STARTED = "CTest could not start a test: its program, a file or a fixture is missing."

_RESULTS: dict[str, Result] = {"passed": "passed", "failed": "failed", "notrun": "skipped"}
_START_FAILURES = ("Unable to find executable", "Required Files Missing", "Fixture dependency")


def could_not_start(reason: str) -> bool:
    """Whether a test that CTest writes down as skipped is one that it fails the run for."""
    return reason.startswith(_START_FAILURES)


class CTest(XmlFormat):
    NAME = "ctest"

    def __init__(self) -> None:
        super().__init__()
        self._result: Result | None = None
        self._name = self._text = self._empty = ""

    def start(self, tag: str, attributes: Attributes) -> None:
        self._text = ""
        # The entries of <TestList> are also called <Test>, and have no status.
        if tag == "Test" and "Status" in attributes:
            self._result = result_of(attributes["Status"], _RESULTS)
            self._name = self._empty = ""

    def text(self, text: str) -> None:
        self._text += text[: MAX_OUTPUT - len(self._text)]

    def end(self, tag: str) -> None:
        if tag == "Name":
            self._name = self._name or self._text.strip()
        elif tag == "Value" and self._result == "skipped" and could_not_start(self._text.strip()):
            self.tally.fault = NEVER_STARTED
        elif tag == "Value" and self._result == "passed":
            self._empty = self._empty or why_empty(self._text)
        elif tag == "Test" and self._result:
            self.tally.record(self._result, self._name)
            self.tally.skip_passes(bool(self._empty), self._empty)
            self._result = None
