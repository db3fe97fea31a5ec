"""What the readers of the XML formats have in common."""

from collections.abc import Mapping
from typing import ClassVar

from truegreen_action.counting.reports.errors import UnreadableReportError
from truegreen_action.counting.tally import Result, Tally

Attributes = Mapping[str, str]

UNEXPLAINED = "Its header reports a failure that no test case explains."
NO_CASES = "Its header counts tests, but it lists no test case."


class XmlFormat:
    """Receives a document's elements in order, so that no tree is built."""

    NAME: ClassVar[str]

    def __init__(self) -> None:
        self.tally = Tally()

    def start(self, tag: str, attributes: Attributes) -> None:
        """An element opens. Its tag comes without a namespace."""

    def end(self, tag: str) -> None:
        """An element closes."""

    def text(self, text: str) -> None:
        """Part of an element's text."""

    def comment(self, text: str) -> None:
        """A whole comment."""

    def finish(self) -> None:
        """The document is complete."""

    def claim_failure(self, claimed: object) -> None:
        """Note that a header reports a failure, whether or not a case turns out to show it."""
        if claimed:
            self.tally.fault = self.tally.fault or UNEXPLAINED


def number(attributes: Attributes, *names: str) -> int:
    """The sum of a header's counts. An absent or empty one is zero."""
    values = [attributes.get(name, "").strip() or "0" for name in names]
    try:
        return sum(max(0, int(float(value))) for value in values)
    except (ValueError, OverflowError):
        raise UnreadableReportError(
            f"has a header whose {' or '.join(names)} count is not a number."
        ) from None


def result_of(word: str, results: Mapping[str, Result]) -> Result:
    """Translate a format's own status. An unknown one could hide a failure, so it is refused."""
    try:
        return results[word.lower()]
    except KeyError:
        raise UnreadableReportError(f"has a test with the unknown result {word[:40]!r}.") from None
