"""Streams an XML report to the reader that its root element calls for."""

from collections.abc import Iterable
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from truegreen_action.counting.reports.ctest import CTest
from truegreen_action.counting.reports.dotnet import NUnit2, NUnit3, Trx, XUnit
from truegreen_action.counting.reports.errors import UnreadableReportError
from truegreen_action.counting.reports.junit import JUnit
from truegreen_action.counting.reports.xml_format import Attributes, XmlFormat
from truegreen_action.counting.tally import Tally

_BY_ROOT: dict[str, type[XmlFormat]] = {
    "testsuites": JUnit,
    "testsuite": JUnit,
    "TestRun": Trx,
    "test-run": NUnit3,
    "test-results": NUnit2,
    "assemblies": XUnit,
    "assembly": XUnit,
    "Site": CTest,
}


def read_xml(pieces: Iterable[str]) -> tuple[str, Tally]:
    """The format's name and the tally of a document that arrives in pieces."""
    target = _Target()
    parser = DefusedXMLParser(target=target)
    try:
        for piece in pieces:
            parser.feed(piece)
        parser.close()
    except DefusedXmlException:
        raise UnreadableReportError("declares XML entities, which are never expanded.") from None
    except ParseError as error:
        raise UnreadableReportError(f"is cut short or is not well-formed XML ({error}).") from None
    target.format.finish()
    return target.format.NAME, target.format.tally


class _Target:
    """Takes the parser's events."""

    def __init__(self) -> None:
        self._before_root = self.format = XmlFormat()

    def start(self, tag: str, attributes: Attributes) -> None:
        tag = tag.rpartition("}")[2]
        if self.format is self._before_root:
            if tag not in _BY_ROOT:
                raise UnreadableReportError(f"is not a test report: its root is <{tag[:40]}>.")
            self.format = _BY_ROOT[tag]()
        self.format.start(tag, attributes)

    def end(self, tag: str) -> None:
        self.format.end(tag.rpartition("}")[2])

    def data(self, text: str) -> None:
        self.format.text(text)

    def comment(self, text: str) -> None:
        self.format.comment(text)
