"""Stacked bars by day, laid out for SVG in a box one unit wide for each day and 100 high."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

from truegreen_app.web.pages.formats import duration, number
from truegreen_core.history.listing import Figure

HEIGHT = 100
THINNEST = 1.5  # one bypass among a thousand merges still shows
Days = Mapping[date, Counter[str]]


@dataclass(frozen=True)
class Series:
    figure: Figure
    name: str
    tone: str


@dataclass(frozen=True)
class BusyDay:
    place: int
    day: date
    cells: list[tuple[str, int, str]]  # each series' name, its amount, and that as it is shown
    text: str


@dataclass(frozen=True)
class Chart:
    title: str
    series: tuple[Series, ...]
    when_empty: str
    show: Callable[[int], str] = number

    def total(self, days: Days, *series: Series) -> int:
        return sum(day[each.figure] for day in days.values() for each in series or self.series)

    def peak(self, days: Days) -> int:
        return max(sum(day[each.figure] for each in self.series) for day in days.values())

    def busy_days(self, days: Days) -> list[BusyDay]:
        """The rows of its table, the latest first."""
        busy, names = [], [each.name for each in self.series]
        for place, (day, figures) in enumerate(days.items()):
            amounts = [figures[each.figure] for each in self.series]
            if any(amounts):
                shown = list(map(self.show, amounts))
                cells = list(zip(names, amounts, shown, strict=True))
                text = ", ".join(f"{name} {word}" for name, amount, word in cells if amount)
                busy.append(BusyDay(place, day, cells, f"{day}: {text}"))
        return busy[::-1]

    def outlines(self, days: Days) -> dict[Series, str]:
        """One path for all bars of a series, since a year has thousands."""
        peak = self.peak(days)
        bars: dict[Series, list[str]] = {each: [] for each in self.series}
        for place, figures in enumerate(days.values()):
            present = [each for each in self.series if figures[each.figure]]
            heights = [max(figures[each.figure] / peak * HEIGHT, THINNEST) for each in present]
            bottom, squeeze = float(HEIGHT), HEIGHT / max(sum(heights), HEIGHT)
            for each, height in zip(present, heights, strict=True):
                top = max(bottom - height * squeeze, 0)
                bars[each].append(f"M{place}.15 {bottom:.1f}V{top:.1f}h.7V{bottom:.1f}z")
                bottom = top
        return {each: "".join(parts) for each, parts in bars.items() if parts}


MERGES = Chart(
    "Merges",
    (
        Series(Figure.VERIFIED, "Verified", "good"),
        Series(Figure.UNGATED, "Ungated", "blue"),
        Series(Figure.REPORTED, "Report only", "wait"),
        Series(Figure.OVERRIDDEN, "Overridden", "aside"),
        Series(Figure.BYPASSED, "Bypassed", "bad"),
    ),
    "Each merge is counted here by what it rested on.",
)
COMMITS = Chart(
    "Commits delivered",
    (Series(Figure.COMMITS, "Commits", "blue"),),
    "Commits count once they land on a guarded branch.",
)
SAVED = Chart(
    "Time saved by reuse",
    (
        Series(Figure.SAVED_MS, "In CI and releases", "good"),
        Series(Figure.SAVED_LOCALLY_MS, "Locally, self-reported", "plain"),
    ),
    "Name checks in the policy and run them with the Action, and nothing proven runs twice.",
    duration,
)
FLAKY = Chart(
    "Flaky checks",
    (Series(Figure.FLAKY_CHECKS, "Incidents", "wait"),),
    "No check has both passed and failed on the same inputs.",
)
LINES = Chart(
    "Lines delivered",
    (Series(Figure.INSERTIONS, "Added", "blue"), Series(Figure.DELETIONS, "Removed", "plain")),
    "Lines count once they land on a guarded branch.",
)
INVESTIGATIONS = Chart(
    "Investigations",
    (Series(Figure.INVESTIGATIONS, "Investigations", "aside"),),
    "Agents' read-only investigations appear once they are recorded and synced.",
)
OTHERS = (COMMITS, LINES, SAVED, INVESTIGATIONS)
