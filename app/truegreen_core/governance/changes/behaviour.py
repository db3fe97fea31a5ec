"""Reduces jobs, steps and triggers to what they do: no display names or layout.

Whatever has an unexpected shape is kept as it is, so that a change to it still shows.
"""

import re
from typing import Any

from truegreen_core.governance.changes.alignment import fingerprint

_FILTERS = ("types", "branches", "tags", "paths", "workflows")
# A key that takes a string, and the key inside its mapping that the string stands for.
_SHORTHANDS = {"environment": "name", "container": "image", "concurrency": "group"}


def workflow_behaviour(workflow: Any) -> Any:
    if not isinstance(workflow, dict):
        return workflow
    kept = _common(without(workflow, "name", "run-name"))
    if "on" in kept:
        kept["on"] = _triggers(kept["on"])
    if isinstance(jobs := kept.get("jobs"), dict):
        kept["jobs"] = {key: _job(job) for key, job in jobs.items()}
    return kept


def steps_behaviour(steps: Any) -> Any:
    return [_step(step) for step in steps] if isinstance(steps, list) else steps


def without(value: Any, *keys: str) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: item for key, item in value.items() if key not in keys}


def _job(job: Any) -> Any:
    if not isinstance(job, dict):
        return job
    kept = _common(without(job, "name"))
    for key in ("needs", "runs-on"):
        if key in kept:
            kept[key] = _unordered(kept[key])
    if "steps" in kept:
        kept["steps"] = steps_behaviour(kept["steps"])
    return kept


def _step(step: Any) -> Any:
    if not isinstance(step, dict):
        return step
    kept = _common(without(step, "name"))
    if "with" in kept:
        kept["with"] = _as_strings(kept["with"])
    # `run: x` and `run: |` with the same line differ in a final newline.
    if isinstance(run := kept.get("run"), str) and not run.rstrip("\n").endswith("\\"):
        kept["run"] = run.rstrip("\n")
    return kept


def _common(mapping: dict[str, Any]) -> dict[str, Any]:
    kept = dict(mapping)
    for key, inner in _SHORTHANDS.items():
        if isinstance(kept.get(key), str):
            kept[key] = {inner: kept[key]}
    if isinstance(kept.get("if"), str):
        kept["if"] = _condition(kept["if"])
    if "env" in kept:
        kept["env"] = _as_strings(kept["env"])
    return kept


def _condition(text: str) -> str:
    if text.startswith("${{") and text.endswith("}}") and text.count("}}") == 1:
        text = text[3:-2]
    # Anything around `${{ }}`, even a newline, makes it a string, which is always true.
    if "${{" in text:
        return text
    parts = text.strip().split("'")
    parts[::2] = [re.sub(r"\s+", " ", unquoted) for unquoted in parts[::2]]
    return "'".join(parts)


def _as_strings(values: Any) -> Any:
    """Variables and an action's inputs arrive as strings, so quotes around them are layout."""
    if not isinstance(values, dict):
        return values
    return {
        key: fingerprint(value) if isinstance(value, int) else value
        for key, value in values.items()
    }


def _triggers(on: Any) -> Any:
    events = [on] if isinstance(on, str) else on
    if isinstance(events, list) and all(isinstance(event, str) for event in events):
        return {event: {} for event in events}
    if not isinstance(on, dict):
        return on
    return {event: _filters(filters) for event, filters in on.items()}


def _filters(filters: Any) -> Any:
    if not isinstance(filters, dict):
        return {} if filters is None else filters
    return {
        key: _unordered(value) if key.removesuffix("-ignore") in _FILTERS else value
        for key, value in filters.items()
    }


def _unordered(value: Any) -> Any:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list):
        return value
    # A negated pattern acts only on the patterns before it.
    if all(isinstance(item, str) and not item.startswith("!") for item in items):
        return sorted(set(items))
    return items
