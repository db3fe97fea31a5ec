"""How many run receipts a job owes, going by its steps."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from truegreen_core.completeness.plan import PlannedLeg
from truegreen_core.errors import InvalidFileError
from truegreen_core.expressions.conditions import decide
from truegreen_core.expressions.values import Truth
from truegreen_core.governance.references import ACTION_FILES
from truegreen_core.governance.revision import Revision

# Each organisation hosts its own copy of the Action, so it is known by its repository's name.
_ACTION = re.compile(r"[\w.-]+/truegreen(-action)?@.+", re.IGNORECASE)
_ENTRY_POINT = b"-m truegreen_action"
_MAX_DEPTH = 5
_IN_A_GREEN_JOB = {"success": Truth.TRUE, "failure": Truth.FALSE, "cancelled": Truth.FALSE}


def receipts_owed(leg: PlannedLeg, revision: Revision) -> int:
    """Counts only steps that certainly ran, in every version of the workflow."""
    return min(
        sum(
            _owed_by(step.uses, step.condition, step.inputs, version.context, revision, 0)
            for step in version.steps
        )
        for version in leg.versions
    )


def _owed_by(
    uses: object,
    condition: object,
    inputs: Mapping[str, Any],
    context: Mapping[str, object],
    revision: Revision,
    depth: int,
) -> int:
    if not isinstance(uses, str) or depth > _MAX_DEPTH:
        return 0
    written = None if condition is None else str(condition)
    if decide(written, context, _IN_A_GREEN_JOB) is not Truth.TRUE:
        return 0
    content, steps = _local_action(uses.strip(), revision)
    if _ACTION.fullmatch(uses.strip()) or _ENTRY_POINT in content:
        return int(inputs.get("mode", "run") in ("run", ""))
    inner = {name: value for name, value in context.items() if name != "inputs"}
    return sum(
        _owed_by(step.get("uses"), step.get("if"), _inputs(step), inner, revision, depth + 1)
        for step in steps
    )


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
