"""Shows the events of `go test -json` as plain `go test` would: only failing tests speak."""

import json
from contextlib import suppress

from truegreen_action.runner.process import STDOUT, Output

_STARTS = (b'{"Time":"', b'{"Action":"', b'{"ImportPath":"')
_MAX_LINE_BYTES = 64 * 1024
_KEPT_CHARACTERS = 16_000  # the end of each test's output
_MAX_RUNNING = 2_000


class GoEvents:
    """An `Output` that passes everything else on as it comes."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._unended = b""
        self._said: dict[tuple[str, str], str] = {}

    def feed(self, chunk: bytes, stream: int) -> None:
        if stream != STDOUT or not (self._unended or b"{" in chunk):
            self._output(chunk, stream)
            return
        *lines, rest = (self._unended + chunk).split(b"\n")
        may_be_event = any(each.startswith(rest[: len(each)]) for each in _STARTS)
        self._unended = rest if may_be_event and len(rest) < _MAX_LINE_BYTES else b""
        if shown := b"".join(map(self._shown, lines)) + rest[len(self._unended) :]:
            self._output(shown, stream)

    def finish(self) -> None:
        """A test that panicked or hung has no result, and its output says why."""
        if rest := "".join(self._said.values()).encode(errors="replace") + self._unended:
            self._output(rest, STDOUT)

    def _shown(self, line: bytes) -> bytes:
        if line.startswith(_STARTS):
            with suppress(ValueError, KeyError, RecursionError):
                return self._text_of(json.loads(line)).encode(errors="replace")
        return line + b"\n"

    def _text_of(self, event: dict[str, object]) -> str:
        action, text = event["Action"], str(event.get("Output", ""))
        if not ("Package" in event or "ImportPath" in event):
            raise KeyError("Package")  # some other program's JSON
        if "Test" not in event:
            return "" if text == "PASS\n" else text
        test = (str(event.get("Package")), str(event["Test"]))
        said = self._said.pop(test, "")
        if action in ("pass", "skip", "fail"):
            return said if action == "fail" else ""
        said += "" if text.startswith("=== ") else text
        if len(said) > _KEPT_CHARACTERS:
            # At a line's end, so that no secret is cut in two before it is masked.
            said = said[-_KEPT_CHARACTERS:].partition("\n")[2]
        if said and len(self._said) < _MAX_RUNNING:
            self._said[test] = said
        return ""
