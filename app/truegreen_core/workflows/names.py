"""The names that a job may appear under. The API gives no key and no matrix, only this name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from truegreen_core.workflows.expressions.values import Fragments

MAX_UNITS = 100
SEPARATOR = " / "
_ELLIPSIS = "..."
_KEPT_UNITS = MAX_UNITS - len(_ELLIPSIS)
_HALF_CHARACTER = "\ufffd"
_LONGEST_READING = 1_000
_SPACES = re.compile(r"\s+")


@dataclass(frozen=True)
class Segment:
    """One level of `caller / callee`: how to show it, and each way that GitHub may write it."""

    shown: Fragments
    readings: frozenset[Fragments]

    @staticmethod
    def of(first: Fragments, *others: Fragments) -> "Segment":
        """A segment from its likeliest reading and the others, each before trimming and cutting."""
        trimmed = [form for reading in (first, *others) for form in _trimmings(_bounded(reading))]
        readings = frozenset(form for reading in set(trimmed) for form in _cuts(reading))
        return Segment(_cuts(trimmed[0])[0], readings)

    def ends(self, actual: str, starts: set[int]) -> set[int]:
        """Where this segment can end in `actual`, if it begins at one of `starts`."""
        ends: set[int] = set()
        for reading in self.readings:
            ends |= _ends(reading, actual, starts)
            if len(reading) > 1:
                ends |= _cut_ends(reading[0], actual, starts)
        return ends


ANYTHING = Segment(("", ""), frozenset({("", "")}))


@dataclass(frozen=True)
class JobName:
    segments: tuple[Segment, ...] = ()

    def then(self, segment: Segment) -> "JobName":
        return JobName((*self.segments, segment))

    @cached_property
    def text(self) -> str:
        """The name for display, with `*` for each unknown part."""
        return SEPARATOR.join("*".join(segment.shown) for segment in self.segments)

    @cached_property
    def exact(self) -> bool:
        return all(len(reading) == 1 for segment in self.segments for reading in segment.readings)

    @cached_property
    def specificity(self) -> int:
        return len(SEPARATOR.join("".join(segment.shown) for segment in self.segments))

    def matches(self, actual: str) -> bool:
        positions = {0}
        for level, segment in enumerate(self.segments):
            if level:
                positions = _after(SEPARATOR, actual, positions)
            positions = segment.ends(actual, positions)
            if not positions:
                return False
        return len(actual) in positions

    def __str__(self) -> str:
        return self.text


def _after(literal: str, actual: str, starts: Iterable[int]) -> set[int]:
    return {start + len(literal) for start in starts if actual.startswith(literal, start)}


def _ends(reading: Fragments, actual: str, starts: set[int]) -> set[int]:
    ends = _after(reading[0], actual, starts)
    if len(reading) == 1 or not ends:
        return ends
    # Between two gaps the earliest match is as good as any, so nothing is tried twice.
    position = min(ends)
    for fragment in reading[1:-1]:
        position = actual.find(fragment, position)
        if position < 0:
            return set()
        position += len(fragment)
    return _after(reading[-1], actual, range(position, len(actual) + 1))


def _cut_ends(head: str, actual: str, starts: set[int]) -> set[int]:
    """A gap can be long enough to push everything behind it over the limit."""
    head = _first_units(head, _KEPT_UNITS).removesuffix(_HALF_CHARACTER)
    ends = set()
    for start in starts:
        if actual.startswith(head, start):
            cut = _first_units(actual[start : start + MAX_UNITS], MAX_UNITS)
            if _units(cut) == MAX_UNITS and cut.endswith(_ELLIPSIS):
                ends.add(start + len(cut))
    return ends


def _bounded(reading: Fragments) -> Fragments:
    return reading if len("*".join(reading)) <= _LONGEST_READING else (reading[0][:MAX_UNITS], "")


def _trimmings(reading: Fragments) -> list[Fragments]:
    """How GitHub treats a name's spaces is not confirmed. Trimming reaches past an empty gap."""
    forms = [_strip(reading), reading, _strip(tuple(_SPACES.sub(" ", text) for text in reading))]
    for outer, inner, rest in ((-1, -2, slice(None, -1)), (0, 1, slice(1, None))):
        for form in list(forms):
            if len(form) > 1 and not form[outer].strip() and form[inner].strip():
                forms.append(_strip(form[rest]))
    return forms


def _strip(reading: Fragments) -> Fragments:
    if len(reading) == 1:
        return (reading[0].strip(),)
    return (reading[0].lstrip(), *reading[1:-1], reading[-1].rstrip())


def _cuts(reading: Fragments) -> list[Fragments]:
    """The cut form first. The whole one stays, as only default names are known to be cut."""
    if _units(reading[0]) <= MAX_UNITS:
        return [reading]
    kept = _first_units(reading[0], _KEPT_UNITS)
    # The cut can split a surrogate pair, and the half may come back in any of these forms.
    halves = (_HALF_CHARACTER, "?", "") if kept.endswith(_HALF_CHARACTER) else ("",)
    return [*((kept.removesuffix(_HALF_CHARACTER) + h + _ELLIPSIS,) for h in halves), reading]


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _first_units(text: str, count: int) -> str:
    return text[:count].encode("utf-16-le", "replace")[: 2 * count].decode("utf-16-le", "replace")
