"""The end of a command's output, as plain text with its secrets masked."""

import re

from truegreen_action.runner.masking import Masker
from truegreen_core.receipts.bounds import MAX_TAIL, fit

# Far more than is stored, so that a secret is masked before the cut can split it.
_KEPT_BYTES = 64 * 1024
_LONGEST_TOKEN = 4_000
_TERMINAL_CODES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B|[\x00-\x08\x0e-\x1f\x7f]"
)


def plain_text(output: str) -> str:
    text = _TERMINAL_CODES.sub("", output)
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Tail:
    """Joins the two streams by whole lines, so that neither can split a secret in the other."""

    def __init__(self) -> None:
        self._lines = b""
        self._unended: dict[int, bytes] = {}
        self._size = 0

    def feed(self, chunk: bytes, stream: int) -> None:
        self._size += len(chunk)
        lines, ending, rest = (self._unended.get(stream, b"") + chunk).rpartition(b"\n")
        if len(rest) > _KEPT_BYTES:
            lines, ending, rest = b"", b"", rest[-_KEPT_BYTES:]
            self._lines = b""
        self._unended[stream] = rest
        self._lines = (self._lines + lines + ending)[-_KEPT_BYTES:]

    def text(self, masker: Masker) -> str:
        kept = self._lines + b"\n".join(filter(None, self._unended.values()))
        text = masker.mask(plain_text(kept.decode(errors="replace")))
        if self._size > _KEPT_BYTES:
            # What was kept may begin in the middle of a secret, which no pattern would find.
            text = "…" + text[max(_LONGEST_TOKEN, masker.longest_secret) :]
        return fit(text if len(text) <= MAX_TAIL else "…" + text[1 - MAX_TAIL :], MAX_TAIL)
