"""Weakenings in a local action's action.yml."""

from typing import Any

from truegreen_core.documents.yaml import Document
from truegreen_core.governance.changes.behaviour import steps_behaviour, without
from truegreen_core.governance.changes.change import DefinitionChange
from truegreen_core.governance.changes.differences import (
    change_at,
    describe,
    differences,
    version_note,
)
from truegreen_core.governance.changes.losses import is_loss
from truegreen_core.governance.changes.routine import is_routine


def action_weakenings(
    before: Document, after: Document | None, repository: str | None = None
) -> tuple[DefinitionChange, ...]:
    """The changes that need approval. `repository` is the `owner/name` that holds the file."""
    if after is None:
        return (
            DefinitionChange(
                path=before.path, where="", description="deletes the action", is_loss=True
            ),
        )
    changes = []
    for edit in differences(_behaviour(before.data), _behaviour(after.data)):
        if not is_routine(edit, repository):
            shown = edit.keys[1:] if edit.keys[:2] == ("runs", "steps") else edit.keys
            description = describe(edit.verb, shown, "the action") + version_note(edit)
            changes.append(change_at(after, edit.keys, description, is_loss=is_loss(edit)))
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
