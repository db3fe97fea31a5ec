"""The values of an expression, known or not, and GitHub's coercions between them.

A context is nested mappings and lists. A key that a plain mapping lacks is unknown; a key that
a `Known` mapping lacks is null.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

MAX_TEXT_LENGTH = 25_000

_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|-?Infinity")
_PREFIXED = re.compile(r"0x[0-9a-fA-F]{1,8}|0o[0-7]{1,11}")


class Truth(Enum):
    """Three-valued logic, with `~`, `&` and `|`."""

    TRUE = "true"
    FALSE = "false"
    UNKNOWN = "unknown"

    @staticmethod
    def of(holds: bool) -> "Truth":
        return Truth.TRUE if holds else Truth.FALSE

    @staticmethod
    def all(truths: Iterable["Truth"]) -> "Truth":
        return ~Truth.any(~truth for truth in truths)

    @staticmethod
    def any(truths: Iterable["Truth"]) -> "Truth":
        seen = set(truths)
        if Truth.TRUE in seen:
            return Truth.TRUE
        return Truth.UNKNOWN if Truth.UNKNOWN in seen else Truth.FALSE

    def __invert__(self) -> "Truth":
        return self if self is Truth.UNKNOWN else Truth.of(self is Truth.FALSE)

    def __and__(self, other: "Truth") -> "Truth":
        return Truth.all((self, other))

    def __or__(self, other: "Truth") -> "Truth":
        return Truth.any((self, other))


# Text with gaps: anything may stand between one fragment and the next.
Fragments = tuple[str, ...]


@dataclass(frozen=True)
class Unknown:
    """A value that is not known, with the little that is: `x && false` is falsy whatever x is."""

    truth: Truth = Truth.UNKNOWN
    fragments: Fragments = ("", "")


UNKNOWN = Unknown()


class Known(dict[str, object]):
    """A mapping that is complete: its absent keys are null."""


def truth_of(value: object) -> Truth:
    if isinstance(value, Unknown):
        return value.truth
    if isinstance(value, float) and math.isnan(value):
        return Truth.FALSE
    return Truth.of(not is_primitive(value) or bool(value))


def value_of(truth: Truth) -> object:
    return UNKNOWN if truth is Truth.UNKNOWN else truth is Truth.TRUE


def is_primitive(value: object) -> bool:
    return value is None or isinstance(value, str | int | float)


def fold_case(text: str) -> str:
    """Ignore case as .NET does: letter by letter, so that ß is not SS."""
    upper = text.upper()
    if len(upper) == len(text):
        return upper
    return "".join(letter.upper() if len(letter.upper()) == 1 else letter for letter in text)


def find_key(mapping: Mapping[str, object], key: str) -> str | None:
    """The mapping's own spelling of a key."""
    if key in mapping:
        return key
    folded = fold_case(key)
    return next((candidate for candidate in mapping if fold_case(candidate) == folded), None)


def to_number(value: object) -> float:
    if isinstance(value, str):
        text = value.strip() or "0"
        if _PREFIXED.fullmatch(text):
            return float(int(text, 0))
        return float(text) if _DECIMAL.fullmatch(text) else math.nan
    if isinstance(value, int | float):
        try:
            return float(value)
        except OverflowError:
            return math.inf if value > 0 else -math.inf
    return 0.0 if value is None else math.nan


def to_text(value: object) -> str:
    """A known value as GitHub prints it."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        text = f"{to_number(value):.15G}"
        return {"NAN": "NaN", "INF": "Infinity", "-INF": "-Infinity", "-0": "0"}.get(text, text)
    return "Object" if isinstance(value, Mapping) else "Array"


def fragments_of(value: object) -> Fragments:
    return value.fragments if isinstance(value, Unknown) else (to_text(value),)


def concatenate(values: Iterable[object]) -> str | Unknown:
    """The values' texts in a row. Unknown values leave gaps, and the rest is remembered."""
    runs: list[list[str]] = [[]]
    length = 0
    for value in values:
        first, *rest = fragments_of(value)
        length += len(first) + sum(len(fragment) + 1 for fragment in rest)
        if length > MAX_TEXT_LENGTH:
            return UNKNOWN
        runs[-1].append(first)
        runs.extend([fragment] for fragment in rest)
    head, *tail = ("".join(run) for run in runs)
    if not tail:
        return head
    fragments = (head, *filter(None, tail[:-1]), tail[-1])
    return Unknown(Truth.TRUE if any(fragments) else Truth.UNKNOWN, fragments)


def equal(left: object, right: object) -> Truth:
    """The `==` of expressions: strings ignore case, and unlike types compare as numbers."""
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return Truth.UNKNOWN
    if isinstance(left, str) and isinstance(right, str):
        return Truth.of(fold_case(left) == fold_case(right))
    if is_primitive(left) and is_primitive(right):
        return Truth.of(to_number(left) == to_number(right))
    return Truth.of(left is right)


def less(left: object, right: object) -> Truth:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return Truth.UNKNOWN
    if isinstance(left, str) and isinstance(right, str):
        return Truth.of(fold_case(left) < fold_case(right))
    return Truth.of(to_number(left) < to_number(right))
