"""The reports as lines for a terminal. Nothing that a user wrote can drive it."""

import os
import shutil
import textwrap
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

from truegreen_app.admin.trial.backtest import Backtest
from truegreen_app.admin.trial.judgement import Judgement
from truegreen_app.admin.trial.outcomes import Cause, Merge, Outcome, by_cause, by_outcome
from truegreen_app.admin.trial.report import sentences
from truegreen_core.verdict.findings import Effect, counted
from truegreen_core.verdict.topics import Topic, topic_of

BOLD, DIM, RED, GREEN, YELLOW, BLUE = "1", "2", "31", "32", "33", "34"
MERGES_SHOWN = 5  # for one cause
BAR_WIDTH = 30
_COLOURS = {
    Outcome.GREEN_UNPROVEN: YELLOW,
    Outcome.PAST_FAILURE: RED,
    Outcome.UNFINISHED: BLUE,
    Outcome.PROVEN: GREEN,
}
_ANSWER_COLOURS = {"proven": GREEN, "blocked": RED}


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._encoding = stream.encoding or "utf-8"
        self._width = min(max(shutil.get_terminal_size().columns - 1, 50), 100)
        declined = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._has_colour = stream.isatty() and not declined

    def check(self, name: str, judgement: Judgement) -> None:
        pull = judgement.pull
        self.say(judgement.title, f"{BOLD};{_ANSWER_COLOURS.get(judgement.answer, YELLOW)}")
        self.say(f"{name}#{pull.number}: {pull.title}")
        if pull.merged_at:
            self.say(f"As it stood at its merge, on {pull.merged_at:%Y-%m-%d at %H:%M} UTC.", DIM)
        blockers = "What blocks" if judgement.answer == "blocked" else "What would block"
        for topic in Topic:
            title = blockers if topic is Topic.BLOCKS else topic.value
            findings = [each for each in judgement.findings if topic_of(each) is topic]
            if findings:
                self.heading(title)
            for each in findings:
                self.say(each.headline + (f" ({each.code})" if each.blocks else ""), lead="  - ")
                parts = {"Expected: ": each.expected, "Found: ": each.found, "Do: ": each.remedy}
                for label, text in parts.items():
                    if text and each.effect is not Effect.PROVES:
                        self.say((label if each.blocks else "") + text, lead="    ")
                if each.blocks and each.url:
                    self.say(each.url, DIM, "    ")
        self.heading("Not checked")
        for text in judgement.not_checked:
            self.say(text, lead="  - ")

    def backtest(self, backtest: Backtest) -> None:
        merges = backtest.merges
        self._overview(backtest.name, merges)
        if not merges:
            return
        for outcome, found in by_outcome(merges).items():
            if outcome.is_held or outcome is Outcome.UNKNOWN:
                self.heading(f"{outcome.label}: {len(found)}", _COLOURS.get(outcome, ""))
                for cause in by_cause(found):
                    self._cause(cause)
        self.heading("What the gate would have done")
        self.say(f"{sentences.held(merges)} {sentences.advice(backtest)}", lead="  ")
        if backtest.proposal.frees:
            self._write("")
            for line in backtest.proposal.text.splitlines():
                self._write(f"    {line}")

    def owner(self, name: str, backtests: Sequence[Backtest]) -> None:
        self._overview(name, [merge for each in backtests for merge in each.merges])
        for each in backtests:
            if any(merge.outcome is not Outcome.PROVEN for merge in each.merges):
                self.heading("-" * self._width)
                self.backtest(each)
        if clean := [e.name for e in backtests if {*by_outcome(e.merges)} == {Outcome.PROVEN}]:
            self.heading("Every merge was proven in")
            self.say(", ".join(clean), lead="  ")

    def next_steps(self, backtests: Sequence[Backtest], page: Path | None) -> None:
        self.heading("Next")
        held = (
            (e.name, m.judgement.pull) for e in backtests for m in e.merges if m.outcome.is_held
        )
        for name, pull in islice(held, 1):
            self._write(f"  See one merge in full:  truegreen-app check {name}#{pull.number}")
        sharing = f"send {page}" if page else "add --html backtest.html"
        self._write(f"  Show a colleague:       {sharing}")
        self._write("  Guard the next merge:   truegreen-app serve")

    def heading(self, text: str, colour: str = "") -> None:
        self._write("")
        self.say(text, f"{BOLD};{colour}".rstrip(";"))

    def say(self, text: str, colour: str = "", lead: str = "") -> None:
        for line in self._wrapped(text, lead) or [""]:
            self._write(line, colour)

    def _overview(self, name: str, merges: Sequence[Merge]) -> None:
        self.say(sentences.answer(name, merges), BOLD)
        if not merges:
            return
        self.say(sentences.period(merges), DIM)
        self._write("")
        block = "■" if self._encoding.lower().startswith("utf") else "#"
        for outcome, found in by_outcome(merges).items():
            bar = block * max(1, round(BAR_WIDTH * len(found) / len(merges)))
            self._write(f"  {outcome.label:<30}{len(found):>4}  {bar}", _COLOURS.get(outcome, DIM))

    def _cause(self, cause: Cause) -> None:
        self.say(f"{counted(len(cause.merges), 'merge')}: {cause.text}", BOLD, "  ")
        if cause.why_green:
            self.say(cause.why_green, DIM, "    ")
        for merge in cause.merges[:MERGES_SHOWN]:
            pull = merge.judgement.pull
            room = max(self._width - len(pull.html_url) - 6, 20)
            title = pull.title if len(pull.title) <= room else pull.title[: room - 3] + "..."
            self._write(f"    {pull.html_url}  {title}")
        if rest := cause.merges[MERGES_SHOWN:]:
            self.say("and " + ", ".join(f"#{e.judgement.pull.number}" for e in rest), lead="    ")

    def _wrapped(self, text: str, lead: str) -> list[str]:
        return textwrap.wrap(
            text,
            self._width,
            initial_indent=lead,
            subsequent_indent=" " * len(lead),
            break_long_words=False,
            break_on_hyphens=False,
        )

    def _write(self, text: str, colour: str = "") -> None:
        line = printable(text).encode(self._encoding, "backslashreplace").decode(self._encoding)
        painted = f"\x1b[{colour}m{line}\x1b[0m" if self._has_colour and colour else line
        print(painted, file=self._stream)


class Progress:
    """One line that is rewritten on a terminal. In a log, every tenth."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._told = stream, 0

    def tell(self, text: str) -> None:
        if self._stream.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{text[:width]:<{width}}\r", end="", file=self._stream, flush=True)
        elif self._told % 10 == 0:
            print(text, file=self._stream, flush=True)
        self._told += 1

    def announce(self, text: str) -> None:
        self._told = 0
        self.tell(text)

    def clear(self) -> None:
        if self._stream.isatty():
            self.tell("")
