"""The step's log, in which only the step itself can give the runner a command.

Everything goes to one stream. The runner reads two in no fixed order, so a fence on one could
not hold the other.
"""

import os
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
_MASK_REQUEST = re.compile(rb"(?<![^\r\n])[ \t]*::add-mask::([^\r\n]*)\r?\n?")


class Log:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._secrets: list[str] = []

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
    def fenced(self) -> Iterator[Output]:
        """Takes a command's output, line by line as the runner shows it."""
        token, held = os.urandom(16).hex(), {STDOUT: b"", STDERR: b""}

        def output(chunk: bytes, stream: int) -> None:
            data = held[stream] + chunk
            end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
            end = len(data) if len(data) - end > _LONGEST_HELD_LINE else end
            held[stream] = data[end:]
            self._relay(data[:end], token)

        self._line(f"::stop-commands::{token}")
        try:
            yield output
        finally:
            for rest in filter(None, held.values()):
                self._relay(rest + b"\n", token)
            self._line(f"\n::{token}::")

    def _relay(self, lines: bytes, token: str) -> None:
        """A request to mask is let through the fence, where it would print its secret."""
        pieces = _MASK_REQUEST.split(lines) if b"::add-mask::" in lines else [lines]
        self._write(pieces[0])
        for secret, following in zip(pieces[1::2], pieces[2::2], strict=True):
            self._line(f"\n::{token}::")
            self.mask(_ESCAPE.sub(lambda found: unquote(found[0]), secret.decode(errors="replace")))
            self._line(f"::stop-commands::{token}")
            self._write(following)

    def _line(self, text: str) -> None:
        self._write(f"{text}\n".encode(errors="replace"))

    def _write(self, data: bytes) -> None:
        # A log that has gone must not cost the run its receipt.
        with suppress(OSError):
            self._stream.write(data)
            self._stream.flush()
