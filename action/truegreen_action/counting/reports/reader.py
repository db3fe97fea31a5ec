"""Reads one report file, whose content tells its format."""

import hashlib
import io
import json
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TextIO

from truegreen_action.counting.reports.errors import UnreadableReportError
from truegreen_action.counting.reports.tap import read_tap
from truegreen_action.counting.reports.xml_reader import read_xml
from truegreen_action.counting.tally import Tally

_PIECE = 1 << 20
# JSON is the one format that is parsed whole.
MAX_JSON_BYTES = 128 << 20


@dataclass(frozen=True)
class Report:
    format: str
    tally: Tally
    sha256: str


def read_report(path: Path) -> Report:
    """Count a report's test cases, or raise `UnreadableReportError`."""
    try:
        # Opening a named pipe would wait for ever.
        if not path.is_file():
            raise UnreadableReportError("is not a regular file.")
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.peek(4))
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)
            with io.TextIOWrapper(file, encoding, errors="replace", newline="") as text:
                format_name, tally = _read(text, path.stat().st_size)
    except OSError as error:
        raise UnreadableReportError(f"cannot be read ({error.strerror}).") from None
    except MemoryError:
        raise UnreadableReportError("does not fit in this machine's memory.") from None
    if tally.failed or tally.errored:
        tally.fault = ""
    return Report(format_name, tally, sha256)


def _read(text: TextIO, size: int) -> tuple[str, Tally]:
    head = text.read(_PIECE).lstrip()
    if not head:
        raise UnreadableReportError("is empty.")
    if head.startswith("<"):
        return read_xml(chain([head], iter(partial(text.read, _PIECE), "")))
    if head.startswith("{"):
        # Its models take a while to build, and few projects write this format.
        from truegreen_action.counting.reports.ctrf import read_ctrf

        if size > MAX_JSON_BYTES:
            raise UnreadableReportError("is over 128 MB of JSON.")
        text.seek(0)
        return "ctrf", read_ctrf(text.read())
    text.seek(0)
    return "tap", read_tap(iter(partial(text.readline, _PIECE), ""))
