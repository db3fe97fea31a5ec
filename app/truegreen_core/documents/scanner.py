"""ruamel's scanner takes only spaces between tokens. YAML 1.2, and so GitHub, takes tabs too."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruamel.yaml.scanner import Scanner

_BLANKS = re.compile(r"[ \t]*")
_LINE_ENDS = "\0\r\n\x85\u2028\u2029"


class TabScanner(Scanner):
    """A tab still cannot indent, and one inside a value is kept."""

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.reader.peek() == "\t" and not self._is_indenting():
            self._take_blanks()
            super().scan_to_next_token()

    def scan_plain_spaces(self, indent: int, start_mark: Any) -> Any:
        blanks = self._take_blanks()
        if self.reader.peek() not in _LINE_ENDS:
            return [blanks] if blanks else []
        line = self.reader.line
        folded = super().scan_plain_spaces(indent, start_mark)
        while folded and self.reader.peek() == "\t":
            if self.reader.column < indent and not self.flow_level and self._is_indenting():
                break
            self._take_blanks()
            if (
                self.reader.peek() in _LINE_ENDS
                and super().scan_plain_spaces(indent, start_mark) is None
            ):
                return None  # the document ends
        empty_lines = self.reader.line - line - 1
        return ["\n" * empty_lines] if folded and empty_lines > 0 else folded

    def scan_block_scalar_indicators(self, start_mark: Any) -> Any:
        with self._tabs_as_spaces():
            return super().scan_block_scalar_indicators(start_mark)

    def scan_block_scalar_ignored_line(self, start_mark: Any) -> Any:
        with self._tabs_as_spaces():
            return super().scan_block_scalar_ignored_line(start_mark)

    def scan_tag(self) -> Any:
        with self._tabs_as_spaces():
            return super().scan_tag()

    def _blanks(self) -> str:
        found = _BLANKS.match(self.reader.buffer, self.reader.pointer)
        return found[0] if found else ""

    def _take_blanks(self) -> str:
        blanks = self._blanks()
        self.reader.forward(len(blanks))
        return blanks

    def _is_indenting(self) -> bool:
        """Whether these blanks start a line that holds more than a comment."""
        reader = self.reader
        before = reader.buffer[reader.pointer - reader.column : reader.pointer]
        return not before.strip(" \t") and reader.peek(len(self._blanks())) not in f"#{_LINE_ENDS}"

    @contextmanager
    def _tabs_as_spaces(self) -> Iterator[None]:
        peek = self.reader.peek
        self.reader.peek = lambda index=0: peek(index).replace("\t", " ")
        try:
            yield
        finally:
            del self.reader.peek
