"""Decides whether an edited matrix still runs every leg that it ran, with the same values."""

from collections.abc import Mapping
from typing import Any

from truegreen_core.governance.changes.alignment import fingerprint, same
from truegreen_core.workflows.expressions.templates import OPENER
from truegreen_core.workflows.matrix import MatrixError, combinations

Leg = Mapping[str, object]


def lost_legs(before: dict[str, Any], after: dict[str, Any]) -> list[Leg] | None:
    """The legs that no longer run as they did, or None if the file alone cannot tell."""
    try:
        old, new = _legs(before), _legs(after)
    except MatrixError:
        return None
    if OPENER in fingerprint([before, after]) and not _only_grows(before, after):
        return None
    remaining = set(map(fingerprint, new))
    return [leg for leg in old if fingerprint(leg) not in remaining]


def _legs(matrix: dict[str, Any]) -> list[Leg]:
    # An expression stands for one value, which is the same value as long as its text is.
    listed = {key: [value] if isinstance(value, str) else value for key, value in matrix.items()}
    # With every combination excluded, the job runs once without values.
    return [combination.values for combination in combinations(listed) or ()] or [{}]


def _only_grows(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """An expression may match any leg, so beside one no `include` or `exclude` may be new."""
    excluded = set(map(fingerprint, before.get("exclude") or ()))
    return same(before.get("include"), after.get("include")) and all(
        fingerprint(entry) in excluded for entry in after.get("exclude") or ()
    )
