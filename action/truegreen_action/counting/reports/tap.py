"""The Test Anything Protocol, versions 12 to 14. Of nested tests, the innermost count."""

import re
from collections.abc import Iterable

from truegreen_action.counting.colour import without_colour
from truegreen_action.counting.naming import NODE_FILE_AS_TEST, names_a_script
from truegreen_action.counting.reports.errors import UnreadableReportError
from truegreen_action.counting.tally import Tally

_POINT = re.compile(r"(not\s)?ok(?:\s+\d+)?(?:\s+-)?(?:\s(.*))?")
_DIRECTIVE = re.compile(r"(?<!\\)#\s*(?:skip|todo\b)", re.IGNORECASE)
_PLAN = re.compile(r"1\.\.(\d{1,9})(?:\s*#.*)?")


def read_tap(lines: Iterable[str]) -> Tally:
    reader = TapReader()
    for line in map(without_colour, lines):
        text = line.lstrip()
        reader.take(text.rstrip(), indent=len(line) - len(text))
    return reader.finish()


class TapReader:
    def __init__(self) -> None:
        self._tally = Tally()
        self._is_tap = False
        self._planned: int | None = None
        self._top_level_points = 0
        self._last_indent = 0
        self._yaml_indent: int | None = None
        self._after_point = False
        # The name of the last test point, if it was counted as a pass.
        self._last_pass: str | None = None

    @property
    def has_plan(self) -> bool:
        return self._planned is not None

    @property
    def plan_is_met(self) -> bool:
        return self._planned is not None and self._top_level_points >= self._planned

    def take(self, text: str, indent: int) -> None:
        if not text or self._inside_yaml(text, indent):
            return
        point = _POINT.fullmatch(text)
        if point:
            self._take_point(failed=bool(point[1]), description=point[2] or "", indent=indent)
        elif text == "---" and self._after_point:
            self._yaml_indent = indent
        elif text.lower().startswith("bail out!"):
            self._is_tap = True
            self._tally.fault = f"The run gave up: {text[:200]}"
        elif indent == 0 and (plan := _PLAN.fullmatch(text)):
            self._is_tap = True
            self._planned = (self._planned or 0) + int(plan[1])
        elif text.startswith("TAP version "):
            self._is_tap = True
        self._after_point = bool(point)

    def finish(self) -> Tally:
        tally = self._tally
        if not self._is_tap:
            raise UnreadableReportError("is not JUnit, TRX, NUnit, xUnit, CTest, CTRF or TAP.")
        if self._planned is None:
            tally.why_uncounted = "It has no plan (1..N), so it may be cut short."
        elif self._planned != self._top_level_points and not tally.fault:
            tally.fault = f"It plans {self._planned} tests and reports {self._top_level_points}."
        return tally

    def _inside_yaml(self, text: str, indent: int) -> bool:
        if self._yaml_indent is None or indent < self._yaml_indent:
            self._yaml_indent = None
            return False
        if indent == self._yaml_indent:
            if text == "...":
                self._yaml_indent = None
            else:
                self._take_node_detail(text)
        return True

    def _take_node_detail(self, text: str) -> None:
        if self._last_pass is None:
            return
        if text == "type: 'suite'":
            self._tally.discount(1, "Node reported an empty suite as a passing test.")
        elif (
            text.startswith("duration_ms:")
            and self._last_indent == 0
            and names_a_script(self._last_pass)
        ):
            self._tally.discount(1, NODE_FILE_AS_TEST)
        else:
            return
        self._last_pass = None

    def _take_point(self, *, failed: bool, description: str, indent: int) -> None:
        self._is_tap = True
        self._top_level_points += indent == 0
        closes_subtests = indent < self._last_indent
        self._last_indent, self._last_pass = indent, None
        excused = _DIRECTIVE.search(description)
        if closes_subtests:
            if failed and not excused:
                self._tally.fault = f"The parent test {description[:200]!r} failed."
        elif excused:
            self._tally.record("skipped", description[: excused.start()].rstrip())
        else:
            self._tally.record("failed" if failed else "passed", description)
            self._last_pass = None if failed else description
