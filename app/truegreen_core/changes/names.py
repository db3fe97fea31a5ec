"""Finds jobs that an edit gives the same name. GitHub tells a run's jobs apart by name alone."""

import re
from collections.abc import Iterator
from typing import Any

from truegreen_core.changes.alignment import fingerprint
from truegreen_core.changes.legs import Leg, legs, matrix_of

_LONGEST_NAME = 100
_EXPRESSION = re.compile(r"\$\{\{\s*(?:matrix\.([\w.-]+)|'([^']*)')\s*\}\}", re.IGNORECASE)


def new_namesakes(before: dict[str, Any], after: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each new or edited job that now shares a name with a job that was there, and that job."""
    edited = [key for key in after if _naming(before.get(key)) != _naming(after[key])]
    if not edited:
        return
    old = {key: _names(key, job) for key, job in before.items()}
    new = {key: _names(key, after[key]) if key in edited else old[key] for key in after}
    for key in edited:
        for other in after:
            if other == key or other not in before or not _collide(new[key], new[other]):
                continue
            if not _collide(old.get(key, set()), old[other]):
                yield key, other
                break


def _naming(job: Any) -> str | None:
    return repr((job.get("name"), matrix_of(job), "uses" in job)) if isinstance(job, dict) else None


def _collide(names: set[str], others: set[str]) -> bool:
    # A called workflow's jobs are named `caller / job`.
    return not names.isdisjoint(others) or any(
        name.startswith(caller)
        for callers, inner in ((names, others), (others, names))
        for caller in callers
        if caller.endswith(" / ")
        for name in inner
    )


def _names(key: str, job: Any) -> set[str]:
    if not isinstance(job, dict):
        return {key}
    template = _text(job.get("name"))[:1000].strip() or key
    matrix = matrix_of(job)
    names = {_leg_name(template, leg, matrix) for leg in legs(matrix) or [{}]}
    suffix = " / " if "uses" in job else ""
    return {(n if len(n) <= _LONGEST_NAME else f"{n[:97]}...") + suffix for n in names}


def _leg_name(template: str, leg: Leg, matrix: Any) -> str:
    name = _EXPRESSION.sub(lambda match: _substitute(match, leg), template)
    if "matrix" in template.lower() and "${{" in template:
        # What is left of the expression may differ from leg to leg.
        return f"{name} {fingerprint(leg)}" if "${{" in name else name
    axes = [key.lower() for key in matrix if key.lower() in leg] if leg else []
    # Whether an included key shows in the name depends on how the leg came about.
    values = ", ".join(filter(None, (_text(leg[key]) for key in axes or leg)))
    return f"{name} ({values})" if values else name


def _substitute(match: re.Match[str], leg: Leg) -> str:
    if match[1] is None:
        return match[2]
    value: Any = leg
    for key in match[1].lower().split("."):
        value = (
            {k.lower(): v for k, v in value.items()}.get(key) if isinstance(value, dict) else None
        )
    return _text(value) if leg else match[0]


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return ", ".join(filter(None, map(_text, items)))
    if isinstance(value, float):
        return f"{value:.15g}"
    return value if isinstance(value, str) else "" if value is None else fingerprint(value)
