"""Counts a project's own summary lines by the check's `count` pattern."""

import re

from truegreen_action.counting.tally import Tally

# Output is searched a window at a time. A match may span lines, up to the overlap.
_WINDOW = 1 << 18
_OVERLAP = 1 << 14
_NUMBER = re.compile(r"[0-9]{1,9}|[0-9]{1,3}(?:,[0-9]{3}){1,2}")
NO_MATCH = "Nothing in the output matches `count`. Compare the pattern with what the tests print."


class PatternCounter:
    """Adds every match in one stream to a tally."""

    def __init__(self, pattern: re.Pattern[str], tally: Tally) -> None:
        self._pattern, self._tally = pattern, tally
        self._text = ""

    def feed(self, lines: str) -> None:
        self._text += lines
        if len(self._text) > _WINDOW:
            self._search(self._text.rfind("\n", 0, -_OVERLAP) + 1)

    def finish(self) -> None:
        self._search(len(self._text))

    def _search(self, before: int) -> None:
        done = before
        for found in self._pattern.finditer(self._text):
            if found.start() >= before:
                break
            done = max(done, found.end())
            for group, text in found.groupdict().items():
                if text:
                    self._add(group, text.strip())
        self._text = self._text[done:]

    def _add(self, group: str, text: str) -> None:
        tally = self._tally
        if not _NUMBER.fullmatch(text):
            tally.why_uncounted = (
                f"The group `{group}` of `count` matched {text[:40]!r}. Match digits."
            )
            return
        setattr(tally, group, getattr(tally, group) + int(text.replace(",", "")))
        if tally.why_uncounted == NO_MATCH:
            tally.why_uncounted = ""
