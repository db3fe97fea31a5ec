"""Weakenings in a workflow file: every change but the few that cannot make it prove less."""

import re
from collections.abc import Iterator
from typing import Any

from truegreen_core.documents.yaml import Document
from truegreen_core.governance.changes.alignment import fingerprint, same
from truegreen_core.governance.changes.behaviour import without, workflow_behaviour
from truegreen_core.governance.changes.change import DefinitionChange, Lost, whole_file
from truegreen_core.governance.changes.differences import (
    Difference,
    change_at,
    describe,
    differences,
    version_note,
)
from truegreen_core.governance.changes.edited import Edited, file_name, jobs_of, mapping
from truegreen_core.governance.changes.housekeeping import touches_only_housekeeping
from truegreen_core.governance.changes.legs import Leg, lost_legs, what_legs_lose
from truegreen_core.governance.changes.losses import loss_of
from truegreen_core.governance.changes.names import new_namesakes
from truegreen_core.governance.changes.routine import is_routine
from truegreen_core.governance.changes.triggers import FILTER_KEYS, narrowings
from truegreen_core.verdict.findings import quote, quote_some
from truegreen_core.workflows.housekeeping import Excuses

_MATRIX = ("strategy", "matrix")
# These run a workflow with secrets on what anyone sends.
_PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run")
_WORKFLOW_NAME = re.compile(r"github\s*(?:\.\s*workflow\b|\[\s*'workflow')", re.IGNORECASE)


def workflow_weakenings(
    before: Document,
    after: Document | None,
    repository: str | None = None,
    excuses: Excuses | None = None,
) -> tuple[DefinitionChange, ...]:
    """The changes that need approval. `repository` is the `owner/name` that holds the file."""
    if after is None:
        jobs = quote_some(jobs_of(before.data)) or "it"
        lost = Lost("job", f"{file_name(before.path)} is deleted, so {jobs} can no longer run")
        return (whole_file(before.path, "deletes the workflow", lost),)
    found = list(_changes(before, after, repository, excuses or Excuses()))
    for key, other in new_namesakes(before, after):
        description = f"gives job {key} the same name as job {other}"
        found.append(change_at(after, ("jobs", key, "name"), description))
    if _renames_what_conditions_read(before.data, after.data):
        description = "renames the workflow, and a condition reads its name"
        found.append(change_at(after, ("name",), description))
    return tuple(found)


def _changes(
    before: Document, after: Document, repository: str | None, excuses: Excuses
) -> Iterator[DefinitionChange]:
    old, new = workflow_behaviour(before.data), workflow_behaviour(after.data)
    edited = Edited(after.path, old, new, before.data, repository)
    matrices_seen: set[str] = set()
    for edit in differences(old, new):
        is_privileged = edit.keys[:2] in [("on", event) for event in _PRIVILEGED_EVENTS]
        if touches_only_housekeeping(edit, excuses) and not is_privileged:
            continue
        description = _describe(edit) + version_note(edit)
        if edit.job and edit.place.startswith("jobs.*.strategy.matrix."):
            if edit.job not in matrices_seen:
                matrices_seen.add(edit.job)
                for description, text in _matrix_changes(edit.job, *edited.jobs(edit)):
                    lost = Lost("leg", f"{quote(edit.job)} {text}")
                    yield change_at(after, ("jobs", edit.job, *_MATRIX), description, lost)
        elif _edits_a_trigger(edit):
            narrowed = _narrowed(edit, edited)
            if narrowed or is_privileged:
                yield change_at(after, edit.keys, description, narrowed)
        elif not is_routine(edit, edited):
            loss = loss_of(edit, edited) or _default_that_conditions_read(edit, edited)
            yield change_at(after, edit.keys, description, loss)


def _edits_a_trigger(edit: Difference) -> bool:
    is_event = edit.keys[:1] == ("on",) and len(edit.keys) > 1
    return is_event and (len(edit.keys) == 2 or edit.keys[2] in FILTER_KEYS)


def _narrowed(edit: Difference, edited: Edited) -> Lost | None:
    event = str(edit.keys[1])
    old, new = (mapping(each["on"]).get(event) for each in (edited.old, edited.new))
    texts = [] if old is None else list(narrowings(event, old, new))
    return Lost("trigger", f"{edited.owner(edit)} {', and '.join(texts)}") if texts else None


def _describe(edit: Difference) -> str:
    verb, keys = edit.verb, edit.keys
    if keys[:1] == ("jobs",) and len(keys) > 1:
        return describe(verb, keys[2:], f"job {keys[1]}")
    if keys[:1] == ("on",) and len(keys) > 1:
        return describe(verb, keys[2:], f"the {keys[1]} trigger")
    return describe(verb, keys, "the workflow")


def _matrix_changes(job: str, before: Any, after: Any) -> Iterator[tuple[str, str]]:
    """A description, and what the job loses."""
    matrix = after["strategy"]["matrix"]
    lost = lost_legs(before["strategy"]["matrix"], matrix, str(without(after, "strategy")))
    if lost is None:
        description = f"changes the matrix of job {job}, whose legs are not known in advance"
        yield description, "may run fewer legs: its matrix changed, and is not known in advance"
    elif lost:
        more = f" and {len(lost) - 1} more" if len(lost) > 1 else ""
        description = f"drops or changes the leg ({_shown(lost[0])}){more} of job {job}"
        yield description, what_legs_lose(lost, matrix)


def _default_that_conditions_read(edit: Difference, edited: Edited) -> Lost | None:
    if edit.keys[:3] != ("on", "workflow_call", "inputs") or edit.keys[4:] != ("default",):
        return None
    name = str(edit.keys[3])
    for key, job in jobs_of(edited.new).items():
        if any(name.lower() in condition.lower() for condition in _conditions(job)):
            default = f"{quote(name)} now defaults to {quote(fingerprint(edit.after))}"
            return Lost("condition", f"{quote(key)} may skip work, since the input {default}")
    return None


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
