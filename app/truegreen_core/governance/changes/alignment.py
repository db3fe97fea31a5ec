"""Compares plain data, and works out which elements of two lists are the same element."""

import json
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

# The matcher's worst case is cubic. Lists with more pairs than this are paired by position.
_MOST_PAIRS = 200 * 200


def fingerprint(value: Any) -> str:
    """Equal for equal data, whatever the key order. Unlike `==`, it tells `true` from `1`."""
    return json.dumps(value, sort_keys=True)


def same(one: Any, other: Any) -> bool:
    return fingerprint(one) == fingerprint(other)


def align(before: Sequence[Any], after: Sequence[Any]) -> dict[int, int]:
    """The index in `after` of each element of `before` that was kept or edited in place."""
    if len(before) * len(after) > _MOST_PAIRS:
        return {index: index for index in range(min(len(before), len(after)))}
    old, new = list(map(fingerprint, before)), list(map(fingerprint, after))
    pairs: dict[int, int] = {}
    for _, start, end, to_start, to_end in SequenceMatcher(None, old, new, False).get_opcodes():
        pairs.update(zip(range(start, end), range(to_start, to_end), strict=False))
    return pairs
