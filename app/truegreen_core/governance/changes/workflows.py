"""Weakenings in a workflow file: every change but the few that cannot make it prove less."""

import re
from collections.abc import Iterator
from typing import Any

from truegreen_core.documents.yaml import Document
from truegreen_core.governance.changes.alignment import fingerprint, same
from truegreen_core.governance.changes.behaviour import workflow_behaviour
from truegreen_core.governance.changes.change import DefinitionChange
from truegreen_core.governance.changes.differences import (
    Difference,
    change_at,
    describe,
    differences,
    version_note,
)
from truegreen_core.governance.changes.legs import Leg, lost_legs
from truegreen_core.governance.changes.losses import is_loss
from truegreen_core.governance.changes.names import new_namesakes
from truegreen_core.governance.changes.routine import is_routine

_MATRIX = ("strategy", "matrix")
_WORKFLOW_NAME = re.compile(r"github\s*(?:\.\s*workflow\b|\[\s*'workflow')", re.IGNORECASE)


def workflow_weakenings(
    before: Document, after: Document | None, repository: str | None = None
) -> tuple[DefinitionChange, ...]:
    """The changes that need approval. `repository` is the `owner/name` that holds the file."""
    if after is None:
        return (
            DefinitionChange(
                path=before.path, where="", description="deletes the workflow", is_loss=True
            ),
        )
    found = list(_changes(before, after, repository))
    for key, other in new_namesakes(before, after):
        description = f"gives job {key} the same name as job {other}"
        found.append(change_at(after, ("jobs", key, "name"), description))
    if _renames_what_conditions_read(before.data, after.data):
        description = "renames the workflow, and a condition reads its name"
        found.append(change_at(after, ("name",), description))
    return tuple(found)


def _changes(
    before: Document, after: Document, repository: str | None
) -> Iterator[DefinitionChange]:
    old, new = workflow_behaviour(before.data), workflow_behaviour(after.data)
    matrices_seen: set[str] = set()
    for edit in differences(old, new):
        if edit.place.startswith("jobs.*.strategy.matrix."):
            job = str(edit.keys[1])
            if job not in matrices_seen:
                matrices_seen.add(job)
                for description in _matrix_changes(job, jobs_of(old)[job], jobs_of(new)[job]):
                    yield change_at(after, ("jobs", job, *_MATRIX), description, is_loss=True)
        elif not is_routine(edit, repository):
            is_lost = is_loss(edit) or _changes_a_default_that_conditions_read(edit, new)
            yield change_at(after, edit.keys, _describe(edit) + version_note(edit), is_loss=is_lost)


def _describe(edit: Difference) -> str:
    verb, keys = edit.verb, edit.keys
    if keys[:1] == ("jobs",) and len(keys) > 1:
        return describe(verb, keys[2:], f"job {keys[1]}")
    if keys[:1] == ("on",) and len(keys) > 1:
        return describe(verb, keys[2:], f"the {keys[1]} trigger")
    return describe(verb, keys, "the workflow")


def _matrix_changes(job: str, before: Any, after: Any) -> Iterator[str]:
    lost = lost_legs(before["strategy"]["matrix"], after["strategy"]["matrix"])
    if lost is None:
        yield f"changes the matrix of job {job}, whose legs are not known in advance"
    elif lost:
        more = f" and {len(lost) - 1} more" if len(lost) > 1 else ""
        yield f"drops or changes the leg ({_shown(lost[0])}){more} of job {job}"


def _changes_a_default_that_conditions_read(edit: Difference, workflow: Any) -> bool:
    if edit.keys[:3] != ("on", "workflow_call", "inputs") or edit.keys[4:] != ("default",):
        return False
    name = str(edit.keys[3]).lower()
    return any(name in condition.lower() for condition in _conditions(jobs_of(workflow)))


def _shown(leg: Leg) -> str:
    text = ", ".join(
        f"{key}: {value if isinstance(value, str) else fingerprint(value)}"
        for key, value in leg.items()
    )
    return text if len(text) <= 120 else f"{text[:119]}…"


def _renames_what_conditions_read(before: Any, after: Any) -> bool:
    if not isinstance(before, dict) or not isinstance(after, dict):
        return False
    return not same(before.get("name"), after.get("name")) and any(
        _WORKFLOW_NAME.search(condition) for condition in _conditions(jobs_of(before))
    )


def _conditions(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (str(value[key]) for key in ("if", "continue-on-error") if key in value)
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _conditions(item)


def jobs_of(workflow: Any) -> dict[str, Any]:
    jobs = workflow.get("jobs") if isinstance(workflow, dict) else None
    return jobs if isinstance(jobs, dict) else {}
