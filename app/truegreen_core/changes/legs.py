"""Decides whether an edited matrix still runs every leg that it ran, with the same values."""

import math
from itertools import product
from typing import Any

from truegreen_core.changes.alignment import fingerprint, same
from truegreen_core.changes.behaviour import without

# Past this product of legs and characters a matrix is not expanded, and an edit needs approval.
_MOST_WORK = 2_000_000

Leg = dict[str, Any]


def matrix_of(job: Any) -> Any:
    strategy = job.get("strategy") if isinstance(job, dict) else None
    return strategy.get("matrix") if isinstance(strategy, dict) else None


def lost_legs(before: Any, after: Any) -> list[Leg] | None:
    """The legs that no longer run as they did, or None if the file alone cannot tell."""
    old, new = legs(before), legs(after)
    if old is None or new is None:
        return None
    if "${{" in fingerprint([before, after]) and not _only_grows(before, after):
        return None
    remaining = set(map(fingerprint, new))
    return [leg for leg in old if fingerprint(leg) not in remaining]


def legs(matrix: Any) -> list[Leg] | None:
    """Every leg, with an expression standing for one value; None if the matrix is not plain."""
    if not isinstance(matrix, dict):
        return None
    axes = {
        key.lower(): values if isinstance(values, list) else [values]
        for key, values in without(matrix, "include", "exclude").items()
    }
    includes, excludes = _entries(matrix.get("include")), _entries(matrix.get("exclude"))
    if includes is None or excludes is None:
        return None
    if math.prod(map(len, axes.values())) * len(fingerprint(matrix)) > _MOST_WORK:
        return None
    crossed = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    kept = [leg for leg in crossed if leg and not any(_agrees(each, leg) for each in excludes)]
    extra: list[Leg] = []
    for entry in includes:
        on_axes = {key: value for key, value in entry.items() if key in axes}
        matching = [leg for leg in kept if _agrees(on_axes, leg)]
        for leg in matching:
            leg.update(without(entry, *on_axes))
        if not matching:
            extra.append(entry)
    return kept + extra


def _entries(entries: Any) -> list[Leg] | None:
    if entries is None:
        return []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return None
    return [{key.lower(): value for key, value in entry.items()} for entry in entries]


def _only_grows(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """An expression may match any leg, so beside one no `include` or `exclude` may be new."""
    excluded = set(map(fingerprint, before.get("exclude") or ()))
    return same(before.get("include"), after.get("include")) and all(
        fingerprint(entry) in excluded for entry in after.get("exclude") or ()
    )


def _agrees(wanted: Any, value: Any) -> bool:
    """GitHub's partial match, with the `==` of expressions at the leaves."""
    if isinstance(wanted, dict):
        found = {k.lower(): item for k, item in value.items()} if isinstance(value, dict) else {}
        return all(_agrees(item, found.get(key.lower())) for key, item in wanted.items())
    if isinstance(wanted, list):
        padded = [*(value if isinstance(value, list) else ()), *[None] * len(wanted)]
        return all(map(_agrees, wanted, padded))
    if isinstance(wanted, str) and isinstance(value, str):
        return wanted.upper() == value.upper()
    return _number(wanted) == _number(value)


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, dict | list) else float(value or 0)
    except ValueError:
        return math.nan
