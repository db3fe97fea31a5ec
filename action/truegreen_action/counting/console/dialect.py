"""The base of the classes that each read one runner's lines."""

import re
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from truegreen_action.counting.console.summary import ConsoleLog, Summary
from truegreen_action.counting.roll import Roll
from truegreen_action.counting.tally import Tally

Line = re.Match[str]
_Handler = Callable[[Any, Line], None]
_H = TypeVar("_H", bound=_Handler)

# Patterns write a count as COUNT. Its bound keeps a hostile line from costing anything.
_COUNT = r"\d{1,9}"
_COUNTED_WORDS = re.compile(rf"({_COUNT}) ([a-z]+(?: [a-z]+)?)")
_MAX_NESTING = 64
# How a Python or JavaScript exception begins.
EXCEPTION = r"[A-Z]\w*(?<=Error)(?: \[\w+\])?: "


def on(pattern: str) -> Callable[[_H], _H]:
    """Mark a method as the handler of the lines that match `pattern` in full."""

    def mark(handler: _H) -> _H:
        handler.__dict__["pattern"] = re.compile(pattern.replace("COUNT", _COUNT))
        return handler

    return mark


def counted_words(text: str) -> Counter[str]:
    """Read `2 passed, 1 timed out` as a count for each word or pair of words."""
    return Counter({words: int(count) for count, words in _COUNTED_WORDS.findall(text)})


class Dialect:
    """Follows the lines with one stream and prefix, and logs a summary for each run in them."""

    RUNNER: ClassVar[str]
    # Patterns for how its lines begin, after any indent. No other line is shown to it.
    # Each starts with one character or class, unrepeated, which `re` can test at little cost.
    STARTS: ClassVar[tuple[str, ...]]
    # What it means when a run begins and never ends, if that can be told.
    UNFINISHED: ClassVar[str] = ""
    # Whether its lines are ignored inside another runner's run, where a test printed them.
    ONLY_BETWEEN_RUNS: ClassVar[bool] = False
    _rules: ClassVar[list[tuple[re.Pattern[str], _Handler]]]

    def __init_subclass__(cls) -> None:
        methods = vars(cls).values()
        cls._rules = [(each.pattern, each) for each in methods if hasattr(each, "pattern")]

    def __init__(self, log: ConsoleLog, stream: int, prefix: str) -> None:
        self.log = log
        self.stream = stream
        self.prefix = prefix
        self.position = 0
        self._open_runs: deque[int] = deque(maxlen=_MAX_NESTING)
        self._last_start: int | None = None
        # The tests that were listed since the last summary.
        self.roll = Roll()
        self._last_failure = ""

    @property
    def is_running(self) -> bool:
        return bool(self._open_runs)

    def take(self, line: str, position: int) -> None:
        for pattern, handler in self._rules:
            if match := pattern.fullmatch(line):
                self.position = position
                handler(self, match)
                return

    def ends_in(self, text: str) -> None:
        """The stream has ended in the middle of this line."""

    def finish(self) -> None:
        """The stream has ended."""
        if self._open_runs and self.UNFINISHED:
            self.emit(Tally(why_uncounted=self.UNFINISHED))

    def open_run(self) -> None:
        self._open_runs.append(self.position)

    def close_run(self, tally: Tally, **details: Any) -> Summary:
        """End the innermost open run.

        When none is open, the summary that closed the last run was printed by one of its tests,
        and this one takes its place.
        """
        if self._open_runs:
            self._last_start = self._open_runs.pop()
        start = self._last_start
        return self.emit(tally, framed=start is not None, start=start, **details)

    def emit(self, tally: Tally, **details: Any) -> Summary:
        if self.roll:
            tally.roll, self.roll = self.roll, Roll()
        self._last_failure = ""
        summary = Summary(
            self.RUNNER, tally, stream=self.stream, prefix=self.prefix, end=self.position, **details
        )
        self.log.add(summary)
        return summary

    def name_failure(self, name: str, message: str = "") -> None:
        self._last_failure = name.strip()
        self.log.names.name_failure(self._last_failure, message)

    def explain_failure(self, message: str) -> None:
        """The first message after a failure's name is its own."""
        self.log.names.name_failure(self._last_failure, message)
