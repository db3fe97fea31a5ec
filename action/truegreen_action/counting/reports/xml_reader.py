"""Streams an XML report to the reader that its root element calls for."""

import re
from collections.abc import Iterable, Iterator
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
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9a-fA-F]{1,4})|([0-9]{1,5}));")
_CUT_REFERENCE = re.compile(r"&(?:#\w*)?\Z")
_LONGEST_REFERENCE = len("&#xffff;")


def read_xml(pieces: Iterable[str]) -> tuple[str, Tally]:
    """The format's name and the tally of a document that arrives in pieces."""
    target = _Target()
    parser = DefusedXMLParser(target=target)
    try:
        for piece in _with_legal_characters(pieces):
            parser.feed(piece)
        parser.close()
    except DefusedXmlException:
        raise UnreadableReportError("declares XML entities, which are never expanded.") from None
    except ParseError as error:
        raise UnreadableReportError(f"is cut short or is not well-formed XML ({error}).") from None
    target.format.finish()
    return target.format.NAME, target.format.tally


def _with_legal_characters(pieces: Iterable[str]) -> Iterator[str]:
    """Runners copy what tests print into reports, with control codes that XML forbids."""
    held = ""
    for piece in pieces:
        text = held + piece
        cut = _CUT_REFERENCE.search(text, max(0, len(text) - _LONGEST_REFERENCE))
        text, held = (text[: cut.start()], cut[0]) if cut else (text, "")
        yield _FORBIDDEN.sub(" ", _REFERENCE.sub(_legal_reference, text))
    yield held


def _legal_reference(found: re.Match[str]) -> str:
    character = chr(int(found[1], 16) if found[1] else int(found[2]))
    return " " if _FORBIDDEN.match(character) else found[0]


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
