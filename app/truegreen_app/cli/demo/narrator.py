"""The demo's words and layout."""

import os
import shutil
import textwrap
from typing import TextIO

INDENT = "   "
LABEL_WIDTH = 14
NARROWEST, WIDEST = 50, 100
PLAIN, BOLD, RED, GREEN, YELLOW = "", "1", "31", "32", "33"

_STATES = {
    "success": ("PASSES", GREEN),
    "failure": ("BLOCKS", RED),
    "action_required": ("BLOCKS", RED),
    "in_progress": ("WAITS", YELLOW),
}
_AS_ASCII = str.maketrans({"…": "...", "·": "-", "→": "->", "’": "'", "“": '"', "”": '"'})


class Narrator:
    """Writes only ASCII, and colour only to a terminal."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._width = min(max(shutil.get_terminal_size().columns - 1, NARROWEST), WIDEST)
        declined = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._has_colour = stream.isatty() and not declined

    def introduce(self) -> None:
        self._write(self._paint("Truegreen demo", BOLD))
        self._paragraph(
            "The real service judges pull requests on a simulated GitHub, all on this machine."
            " Each verdict is read from the check that it publishes."
        )

    def prepare(self) -> None:
        self._write(self._paint("Truegreen demo", BOLD))
        self._paragraph(
            "Playing a few weeks of sample work to the real service, on a simulated GitHub."
            " All of it stays on this machine, and is removed when the demo ends."
        )

    def invite(self, url: str) -> None:
        self._write(f"\nOpen {self._paint(url, BOLD)} and sign in as maintainer.")
        self._paragraph("Press Ctrl-C to end the demo.")

    def begin(self, number: int, title: str) -> None:
        self._write("\n" + self._paint(f"{number}. {title}", BOLD))

    def tell(self, text: str) -> None:
        self._paragraph(text, INDENT)

    def github_alone(self, required: str, *, merges: bool) -> None:
        answer, how = ("MERGES", "satisfied") if merges else ("BLOCKS", "not satisfied")
        self._row("GitHub alone", f"Required check `{required}` is {how}", answer, YELLOW)

    def truegreen(self, state: str, title: str, next_step: str) -> None:
        self._row("Truegreen", title, *_STATES.get(state, (state.upper(), YELLOW)))
        if next_step:
            self._row("", f"Next step: {next_step}")

    def complain(self, expectation: str) -> None:
        self._row("Unexpected", expectation, "FAULT", RED)

    def conclude(self, played: int, failed: int) -> None:
        self._write("")
        if failed:
            self._paragraph(f"{failed} of {played} stories did not go as expected.")
        else:
            self._paragraph(f"All {played} stories went as expected.")

    def introduce_backtest(self, name: str) -> None:
        self._write("\n" + self._paint(f"$ truegreen-app backtest {name}", BOLD))
        self._paragraph("This repository has no App. A token is all that the backtest uses.")
        self._write("")

    def send_off(self) -> None:
        self._write("")
        self._paragraph("Try it on your own repository: `truegreen-app backtest OWNER/REPO`.")

    def _row(self, label: str, text: str, answer: str = "", colour: str = PLAIN) -> None:
        lead = f"{INDENT}  {label:<{LABEL_WIDTH}}{answer:<6}  "
        row = self._wrap(text, lead, " " * len(lead))
        self._write(row.replace(answer, self._paint(answer, colour), 1))

    def _paragraph(self, text: str, indent: str = "") -> None:
        self._write(self._wrap(text, indent, indent))

    def _wrap(self, text: str, first: str, others: str) -> str:
        return textwrap.fill(
            text.translate(_AS_ASCII).encode("ascii", "backslashreplace").decode(),
            self._width,
            initial_indent=first,
            subsequent_indent=others,
            break_long_words=False,
            break_on_hyphens=False,
        )

    def _paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._has_colour and colour else text

    def _write(self, text: str) -> None:
        print(text, file=self._stream, flush=True)
