"""Shows a run as it happens. A reader that goes away never costs the run its receipt."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from truegreen_action.cli.output import print_text
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.process import STDOUT
from truegreen_action.runner.receipt_text import receipt_text
from truegreen_action.runner.request import RunRequest
from truegreen_core.receipts.receipt import RunReceipt


class Progress:
    """With `as_json`, everything goes to standard error."""

    def __init__(self, *, as_json: bool) -> None:
        self._main = sys.stderr if as_json else sys.stdout
        self._in_mid_line = False

    def output(self, chunk: bytes, stream: int) -> None:
        target = self._main if stream == STDOUT else sys.stderr
        self._in_mid_line = not chunk.endswith(b"\n")
        with _surviving_loss_of(target):
            target.buffer.write(chunk)
            target.buffer.flush()

    def announce(self, request: RunRequest, on_base: bool) -> None:
        place = " on the base commit" if on_base else ""
        command = Masker(os.environ).mask(request.check.run.strip())
        self.say(f"==> {request.name or 'ad hoc'}{place}: {command}")

    def conclude(self, receipt: RunReceipt) -> None:
        self.say(receipt_text(receipt))

    def warn(self, text: str) -> None:
        with _surviving_loss_of(sys.stderr):
            print_text(text, sys.stderr)

    def say(self, text: str) -> None:
        with _surviving_loss_of(self._main):
            print_text("\n" + text if self._in_mid_line else text, self._main)
        self._in_mid_line = False


@contextmanager
def _surviving_loss_of(stream: TextIO) -> Iterator[None]:
    try:
        yield
    except OSError:  # a closed pipe, a closed terminal or a full disk
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, stream.fileno())
        os.close(nowhere)
