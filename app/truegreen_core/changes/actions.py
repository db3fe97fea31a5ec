"""Weakenings in a local action's action.yml."""

from typing import Any

from truegreen_core.changes.behaviour import steps_behaviour, unversioned, without
from truegreen_core.changes.change import DefinitionChange
from truegreen_core.changes.differences import change_at, describe, differences
from truegreen_core.documents.yaml import Document


def action_weakenings(
    before: Document, after: Document | None, repository: str | None = None
) -> tuple[DefinitionChange, ...]:
    """The changes that need approval. `repository` is the `owner/name` that holds the file."""
    if after is None:
        return (DefinitionChange(path=before.path, where="", description="deletes the action"),)
    found = differences(_behaviour(before.data, repository), _behaviour(after.data, repository))
    changes = []
    for verb, keys in found:
        shown = keys[1:] if keys[:2] == ("runs", "steps") else keys
        changes.append(change_at(after, keys, describe(verb, shown, "the action")))
    return tuple(changes)


def _behaviour(action: Any, repository: str | None) -> Any:
    if not isinstance(action, dict):
        return action
    kept = without(action, "name", "description")
    for key in ("inputs", "outputs"):
        if isinstance(kept.get(key), dict):
            kept[key] = {name: without(each, "description") for name, each in kept[key].items()}
    if isinstance(runs := kept.get("runs"), dict):
        kept["runs"] = runs = dict(runs)
        if "steps" in runs:
            runs["steps"] = steps_behaviour(runs["steps"], repository)
        # Any other image is the path of a Dockerfile.
        if str(runs.get("image")).startswith("docker://"):
            runs["image"] = unversioned(runs["image"], repository)
    return kept
