"""The package scripts and make targets that a commit's jobs and checks start."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any

from truegreen_core.errors import InvalidFileError
from truegreen_core.governance.changes.edited import jobs_of, listed, mapping, steps_of
from truegreen_core.governance.revision import Revision
from truegreen_core.governance.scripts.calls import Call, calls_of
from truegreen_core.governance.scripts.commands import Command, commands_of, inside
from truegreen_core.governance.scripts.programs import MAX_SPELLINGS
from truegreen_core.policy.policy import Policy
from truegreen_core.workflows.used_files import ACTION_FILES

# By the file and key of a job, or by "" and the name of a check.
Starts = dict[tuple[str, str], list[Call]]

_EXPRESSION = re.compile(r"\$\{\{\s*([^{}]*?)\s*\}\}")


def starts_of(revision: Revision, workflows: Iterable[str], policy: Policy) -> Starts:
    starts = {
        ("", name): list(_calls(check.run, check.working_directory))
        for name, check in policy.checks.items()
    }
    for path in sorted(workflows):
        workflow = _data(revision, path)
        for key, job in jobs_of(workflow).items():
            if not policy.ignores(path, [str(key)]):
                starts[path, str(key)] = list(_of_job(revision, workflow, mapping(job)))
    return {owner: list(dict.fromkeys(calls)) for owner, calls in starts.items() if calls}


def _of_job(revision: Revision, workflow: Any, job: Any) -> Iterator[Call]:
    defaults = (mapping(mapping(each.get("defaults")).get("run")) for each in (job, workflow))
    usual = next(filter(None, (each.get("working-directory") for each in defaults)), ".")
    matrix = mapping(mapping(job.get("strategy")).get("matrix"))
    for step in _steps(revision, job, set()):
        inputs = mapping(step.get("with"))
        text = step.get("run") or inputs.get("run") or inputs.get("command")
        folder = step.get("working-directory") or inputs.get("working-directory") or usual
        for place, command in _spellings(str(folder), str(text or ""), matrix):
            yield from _calls(command, place)


def _steps(revision: Revision, holder: Any, seen: set[str]) -> Iterator[Any]:
    """With those of the local actions that it uses."""
    for step in steps_of(holder):
        yield step
        uses = str(step.get("uses", ""))
        if uses.startswith(("./", "$/")) and uses not in seen and len(seen) < MAX_SPELLINGS:
            seen.add(uses)
            for name in ACTION_FILES:
                action = _data(revision, posixpath.normpath(f"./{uses[2:]}/{name}"))
                yield from _steps(revision, action.get("runs"), seen)


def _spellings(folder: str, text: str, matrix: Any) -> list[tuple[str, str]]:
    spellings = [(folder, text)]
    for expression in dict.fromkeys(_EXPRESSION.finditer(f"{folder} {text}")):
        axis = expression[1].removeprefix("matrix.")
        included = (mapping(each).get(axis) for each in listed(matrix.get("include")))
        values = [each for each in (*listed(matrix.get(axis)), *included) if isinstance(each, str)]
        unknown = "." if axis == "github.workspace" else "$unknown"
        spelled = (
            (place.replace(expression[0], value), command.replace(expression[0], value))
            for place, command in spellings
            for value in values or [unknown]
        )
        spellings = list(dict.fromkeys(spelled))[:MAX_SPELLINGS]
    return spellings


def _calls(text: str, folder: str) -> Iterator[Call]:
    for command in commands_of(text, Command(folder=inside(".", folder))):
        yield from calls_of(command)


def _data(revision: Revision, path: str) -> Any:
    try:
        document = revision.document(path)
    except InvalidFileError:
        return {}
    return mapping(document.data if document else None)
