"""The step's log. A command can give the runner workflow commands, and Truegreen's text cannot.

Everything goes to one stream, since the runner reads two in no fixed order.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Literal
from urllib.parse import unquote

from truegreen_action.runner.masking import Masker
from truegreen_action.runner.process import STDERR, STDOUT, Output
from truegreen_core.receipts.bounds import fit

Level = Literal["error", "warning", "notice"]

_MAX_ANNOTATION = 4000
_LONGEST_HELD_LINE = 1024 * 1024
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}
_ESCAPE = re.compile(r"%(?:25|0D|0A)")
_LEADING_COLONS = re.compile(r"^(\s*):(?=:)")
_WORKFLOW_COMMAND = re.compile(rb"(?<![^\r\n])[ \t]*::([^ :\r\n]+)( [^\r\n]*?)?::([^\r\n]*)")


class Log:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._secrets: list[str] = []
        self._resumes = ""  # the token of a `stop-commands` that is in force
        self._is_in_group = self._is_mid_line = False
        self.outputs: dict[str, str] = {}  # from `set-output`

    def say(self, text: str) -> None:
        """Plain lines, whatever they hold. The runner finds `##[` anywhere in a line."""
        for line in text.replace("##[", "## [").splitlines():
            self._line(_LEADING_COLONS.sub(r"\1: ", line))

    def annotate(self, level: Level, message: str, **properties: object) -> None:
        listed = ",".join(
            f"{name}={str(value).translate(_IN_PROPERTY)}"
            for name, value in {"title": "Truegreen", **properties}.items()
            if value is not None
        )
        self._line(f"::{level} {listed}::{fit(message, _MAX_ANNOTATION).translate(_IN_DATA)}")

    def mask(self, secret: str) -> str:
        self._secrets.append(secret)
        self._line(f"::add-mask::{secret.translate(_IN_DATA)}")
        return secret

    def masker(self) -> Masker:
        """Hides in other texts what the runner was told to hide in the log."""
        return Masker({f"SECRET_{index}": each for index, each in enumerate(self._secrets)})

    @contextmanager
    def relaying(self) -> Iterator[Output]:
        """Takes a command's output, line by line as the runner shows it."""
        held = {STDOUT: b"", STDERR: b""}

        def output(chunk: bytes, stream: int) -> None:
            data = held[stream] + chunk
            end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
            end = len(data) if len(data) - end > _LONGEST_HELD_LINE else end
            held[stream] = data[end:]
            self._relay(data[:end])

        try:
            yield output
        finally:
            for rest in filter(None, held.values()):
                self._relay(rest + b"\n")
            # What the end of a `run` step would undo must not swallow the step's own lines.
            if self._is_mid_line:
                self._line("")
            if self._resumes:
                self._relay(f"::{self._resumes}::\n".encode())
            if self._is_in_group:
                self._relay(b"::endgroup::\n")

    def _relay(self, lines: bytes) -> None:
        for found in _WORKFLOW_COMMAND.finditer(lines) if b"::" in lines else ():
            self._follow(*(part.decode(errors="replace") for part in found.groups(b"")))
        self._write(lines)

    def _follow(self, name: str, properties: str, escaped: str) -> None:
        data = _ESCAPE.sub(lambda found: unquote(found[0]), escaped)
        if name == "add-mask":
            self._secrets.append(data)
        elif self._resumes:
            self._resumes = "" if name == self._resumes else self._resumes
        elif name == "stop-commands":
            self._resumes = data
        elif name in ("group", "endgroup"):
            self._is_in_group = name == "group"
        elif name == "set-output":
            self.outputs[properties.strip().removeprefix("name=")] = data

    def _line(self, text: str) -> None:
        self._write(f"{text}\n".encode(errors="replace"))

    def _write(self, data: bytes) -> None:
        if data:
            self._is_mid_line = not data.endswith((b"\n", b"\r"))
        # A log that has gone must not cost the run its receipt.
        with suppress(OSError):
            self._stream.write(data)
            self._stream.flush()
