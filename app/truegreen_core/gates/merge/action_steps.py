"""A job's steps with the Action, and so how many run receipts it must send."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from truegreen_core.errors import InvalidFileError
from truegreen_core.gates.completeness.plan import PlannedLeg
from truegreen_core.governance.revision import Revision
from truegreen_core.workflows.expected import Leg
from truegreen_core.workflows.expressions.conditions import decide
from truegreen_core.workflows.expressions.values import Truth
from truegreen_core.workflows.housekeeping_steps import OWN_ACTION
from truegreen_core.workflows.used_files import ACTION_FILES

_ENTRY_POINT = b"-m truegreen_action"
_MAX_DEPTH = 5
_IN_A_GREEN_JOB = {"success": Truth.TRUE, "failure": Truth.FALSE, "cancelled": Truth.FALSE}


@dataclass(frozen=True)
class ActionStep:
    """A step with the Action, in a job or in a local action that the job uses."""

    inputs: Mapping[str, Any]  # as written
    context: Mapping[str, object]
    is_certain: bool  # it ran if the job is green

    @property
    def mode(self) -> object:
        return self.inputs.get("mode") or "run"


def receipts_expected(leg: PlannedLeg, revision: Revision) -> int:
    """Counts only steps that certainly ran, in every version of the workflow."""
    return min(
        sum(step.is_certain and step.mode == "run" for step in action_steps(version, revision))
        for version in leg.versions
    )


def action_steps(leg: Leg, revision: Revision) -> Iterator[ActionStep]:
    """Those that may run while no step has failed."""
    for step in leg.steps:
        given = ActionStep(step.inputs, leg.context, is_certain=True)
        yield from _within(step.uses, step.condition, given, revision, 0)


def _within(
    uses: object, condition: object, step: ActionStep, revision: Revision, depth: int
) -> Iterator[ActionStep]:
    if not isinstance(uses, str) or depth > _MAX_DEPTH:
        return
    runs = decide(None if condition is None else str(condition), step.context, _IN_A_GREEN_JOB)
    if runs is Truth.FALSE:
        return
    is_certain = step.is_certain and runs is Truth.TRUE
    content, steps = _local_action(uses.strip(), revision)
    if OWN_ACTION.fullmatch(uses.strip()) or _ENTRY_POINT in content:
        yield replace(step, is_certain=is_certain)
        return
    context = {name: value for name, value in step.context.items() if name != "inputs"}
    for each in steps:
        inner = ActionStep(_inputs(each), context, is_certain)
        yield from _within(each.get("uses"), each.get("if"), inner, revision, depth + 1)


def _local_action(uses: str, revision: Revision) -> tuple[bytes, list[dict[str, Any]]]:
    if not uses.startswith(("./", "$/")):
        return b"", []
    for name in ACTION_FILES:
        path = posixpath.normpath(posixpath.join(uses[2:], name))
        try:
            content, document = revision.content(path), revision.document(path)
        except InvalidFileError:
            break
        if content and document:
            runs = document.data.get("runs") if isinstance(document.data, dict) else None
            steps = runs.get("steps") if isinstance(runs, dict) else None
            listed = steps if isinstance(steps, list) else []
            return content, [step for step in listed if isinstance(step, dict)]
    return b"", []


def _inputs(step: Mapping[str, Any]) -> Mapping[str, Any]:
    given = step.get("with")
    return given if isinstance(given, dict) else {}
