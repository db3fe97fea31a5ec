"""Lengths of time as people write them: `90s`, `10m`, `1h30m`."""

import re

from truegreen_core.errors import TruegreenError

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
_PART = rf"({_NUMBER}) ?(ms|s|m|h|d|w)"
DURATION_PATTERN = rf"^(?:{_NUMBER}|(?:{_PART} ?){{1,6}})$"


class InvalidDurationError(TruegreenError, ValueError):
    """Text that is not a duration."""


def parse_duration(text: str) -> float:
    """The duration in seconds. A bare number is seconds. Raises InvalidDurationError."""
    text = text.strip()
    if not re.fullmatch(DURATION_PATTERN, text):
        raise InvalidDurationError(
            f"`{text[:80]}` is not a duration."
            " Write a number and a unit (ms, s, m, h, d or w), such as `90s` or `1h30m`."
        )
    parts = re.findall(_PART, text) or [(text, "s")]
    return sum(float(number) * _SECONDS[unit] for number, unit in parts)
