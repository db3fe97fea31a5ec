"""The parts of a workflow that reach a check: its job, its callers and the steps up to it."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from truegreen_core.workflows.expressions.conditions import decide
from truegreen_core.workflows.expressions.templates import has_expression
from truegreen_core.workflows.expressions.values import Truth, to_text
from truegreen_core.workflows.references import is_remote, parse_call
from truegreen_core.workflows.used_files import ACTION_FILES

Data = Mapping[str, Any]
ReadFile = Callable[[str], object]  # a path's YAML data, or None

_MAX_DEPTH = 5
_ENTRY_POINT = "-m truegreen_action"
_IN_A_GREEN_RUN = {"success": Truth.TRUE, "failure": Truth.FALSE, "cancelled": Truth.FALSE}


@dataclass(frozen=True)
class WrittenStep:
    data: Data
    is_action: bool = False
    wraps_action: bool = False  # a local composite action, whose own steps follow it
    is_nested: bool = False


@dataclass(frozen=True)
class WrittenJob:
    key: str
    workflow: Data
    data: Data
    callers: tuple[Data, ...]  # outermost first
    steps: tuple[WrittenStep, ...]  # up to the last use of the Action, if one is recognised

    def needs(self, key: str) -> bool:
        needs = (each.get("needs") for each in (*self.callers, self.data))
        return any(key in (each if isinstance(each, list) else [each]) for each in needs)

    def may_run(self, check: str) -> bool:
        for inputs in (mapping(each.data.get("with")) for each in self.steps if each.is_action):
            named = str(inputs.get("check") or check)
            is_named = has_expression(named) or check in named.replace(",", " ").split()
            if is_named and inputs.get("mode") not in ("plan", "wait"):
                return True
        return False


def mapping(value: object) -> Data:
    return value if isinstance(value, Mapping) else {}


def written_jobs(
    read: ReadFile, path: str, context: Data, callers: tuple[Data, ...] = ()
) -> Iterator[WrittenJob]:
    """Those that this event may start, in the file and in the local workflows that it calls."""
    workflow = mapping(read(path))
    for key, written in mapping(workflow.get("jobs")).items():
        job = mapping(written)
        if decide(to_text(job.get("if")), context, _IN_A_GREEN_RUN) is Truth.FALSE:
            continue
        if "uses" not in job:
            steps = list(_steps(read, job.get("steps"), 0))
            last = max((n for n, each in enumerate(steps) if each.is_action), default=len(steps))
            yield WrittenJob(key, workflow, job, callers, tuple(steps[: last + 1]))
            continue
        called = parse_call(path, str(job["uses"]))
        if len(callers) < _MAX_DEPTH and not is_remote(called):
            yield from written_jobs(read, called, {"github": context["github"]}, (*callers, job))


def _steps(read: ReadFile, written: object, depth: int) -> Iterator[WrittenStep]:
    for step in map(mapping, written if isinstance(written, list) else ()):
        if "parallel" in step:
            yield from _steps(read, step["parallel"], depth)
            continue
        uses = str(step.get("uses", "")).strip()
        inner = _local_steps(read, uses) if depth < _MAX_DEPTH else None
        if "/truegreen" in uses.lower() if inner is None else _ENTRY_POINT in repr(inner):
            yield WrittenStep(step, is_action=True, is_nested=depth > 0)
            continue
        nested = list(_steps(read, inner, depth + 1))
        wraps = any(each.is_action for each in nested)
        yield WrittenStep(step, wraps_action=wraps, is_nested=depth > 0)
        yield from nested


def _local_steps(read: ReadFile, uses: str) -> object:
    if not uses.startswith(("./", "$/")):
        return None
    files = (read(posixpath.normpath(posixpath.join(uses[2:], name))) for name in ACTION_FILES)
    return mapping(mapping(next(filter(None, files), None)).get("runs")).get("steps")
