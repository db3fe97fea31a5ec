"""Weakenings in a local action's action.yml."""

from typing import Any

from truegreen_core.documents.yaml import Document
from truegreen_core.governance.changes.behaviour import steps_behaviour, without
from truegreen_core.governance.changes.change import DefinitionChange, Lost, whole_file
from truegreen_core.governance.changes.differences import (
    change_at,
    describe,
    differences,
    version_note,
)
from truegreen_core.governance.changes.edited import Edited, file_name
from truegreen_core.governance.changes.losses import loss_of
from truegreen_core.governance.changes.routine import is_routine


def action_weakenings(
    before: Document, after: Document | None, repository: str | None = None
) -> tuple[DefinitionChange, ...]:
    """The changes that need approval. `repository` is the `owner/name` that holds the file."""
    if after is None:
        lost = Lost("job", f"{file_name(before.path)} is deleted, and its steps no longer run")
        return (whole_file(before.path, "deletes the action", lost),)
    old, new = _behaviour(before.data), _behaviour(after.data)
    edited = Edited(after.path, old, new, before.data, repository)
    changes = []
    for edit in differences(old, new):
        if not is_routine(edit, edited):
            shown = edit.keys[1:] if edit.keys[:2] == ("runs", "steps") else edit.keys
            description = describe(edit.verb, shown, "the action") + version_note(edit)
            changes.append(change_at(after, edit.keys, description, loss_of(edit, edited)))
    return tuple(changes)


def _behaviour(action: Any) -> Any:
    if not isinstance(action, dict):
        return action
    kept = without(action, "name", "description")
    for key in ("inputs", "outputs"):
        if isinstance(kept.get(key), dict):
            kept[key] = {name: without(each, "description") for name, each in kept[key].items()}
    if isinstance(runs := kept.get("runs"), dict) and "steps" in runs:
        kept["runs"] = runs | {"steps": steps_behaviour(runs["steps"])}
    return kept
