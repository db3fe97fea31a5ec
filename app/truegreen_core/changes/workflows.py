"""Weakenings in a workflow file: every change but the few that cannot make it prove less."""

import re
from collections.abc import Iterator
from typing import Any

from truegreen_core.changes.alignment import fingerprint, same
from truegreen_core.changes.behaviour import workflow_behaviour
from truegreen_core.changes.change import DefinitionChange
from truegreen_core.changes.differences import Difference, Keys, change_at, describe, differences
from truegreen_core.changes.legs import Leg, lost_legs
from truegreen_core.changes.names import new_namesakes
from truegreen_core.documents.yaml import Document

_MATRIX = ("strategy", "matrix")
_WORKFLOW_NAME = re.compile(r"github\s*(?:\.\s*workflow\b|\[\s*'workflow')", re.IGNORECASE)

_Found = tuple[Keys, str]


def workflow_weakenings(
    before: Document, after: Document | None, repository: str | None = None
) -> tuple[DefinitionChange, ...]:
    """The changes that need approval. `repository` is the `owner/name` that holds the file."""
    if after is None:
        return (DefinitionChange(path=before.path, where="", description="deletes the workflow"),)
    old = workflow_behaviour(before.data, repository)
    new = workflow_behaviour(after.data, repository)
    found = dict(_changes(old, new))
    for key, other in new_namesakes(before, after):
        found["jobs", key, "name"] = f"gives job {key} the same name as job {other}"
    if _renames_what_conditions_read(before.data, after.data):
        found["name",] = "renames the workflow, and a condition reads its name"
    return tuple(change_at(after, keys, description) for keys, description in found.items())


def _changes(old: Any, new: Any) -> Iterator[_Found]:
    matrices_seen: set[str] = set()
    for difference in differences(old, new):
        verb, keys = difference
        if keys[:1] != ("jobs",) or len(keys) < 2:
            yield keys, _describe_outside_jobs(difference)
            continue
        job = str(keys[1])
        if keys[2:4] == _MATRIX and len(keys) > 4:
            if job not in matrices_seen:
                matrices_seen.add(job)
                yield from _matrix_changes(job, _jobs(old)[job], _jobs(new)[job])
        elif len(keys) > 2 or verb != "adds":
            yield keys, describe(verb, keys[2:], f"job {job}")


def _describe_outside_jobs(difference: Difference) -> str:
    verb, keys = difference
    if keys[:1] == ("on",) and len(keys) > 1:
        return describe(verb, keys[2:], f"the {keys[1]} trigger")
    return describe(verb, keys, "the workflow")


def _matrix_changes(job: str, before: Any, after: Any) -> Iterator[_Found]:
    keys = ("jobs", job, *_MATRIX)
    lost = lost_legs(before["strategy"]["matrix"], after["strategy"]["matrix"])
    if lost is None:
        yield keys, f"changes the matrix of job {job}, whose legs are not known in advance"
    elif lost:
        more = f" and {len(lost) - 1} more" if len(lost) > 1 else ""
        yield keys, f"drops or changes the leg ({_shown(lost[0])}){more} of job {job}"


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
        _WORKFLOW_NAME.search(condition) for condition in _conditions(_jobs(before))
    )


def _conditions(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (str(value[key]) for key in ("if", "continue-on-error") if key in value)
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _conditions(item)


def _jobs(workflow: Any) -> dict[str, Any]:
    jobs = workflow.get("jobs") if isinstance(workflow, dict) else None
    return jobs if isinstance(jobs, dict) else {}
