"""Finds a job's condition that no event can meet, through a slip that GitHub does not report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from truegreen_core.workflows.expressions.conditions import decide
from truegreen_core.workflows.expressions.values import Truth, find_key
from truegreen_core.workflows.tracing import Site, inputs_read, outputs_read


@dataclass(frozen=True)
class UndeclaredOutput:
    job: str
    name: str
    is_needed: bool  # whether that job is under `needs` at all


@dataclass(frozen=True)
class BooleanAsText:
    name: str


Slip = UndeclaredOutput | BooleanAsText


def why_never_true(site: Site) -> Slip | None:
    condition = site.job.condition

    def is_false(context: Mapping[str, object]) -> bool:
        return decide(condition, context, {}) is Truth.FALSE

    if condition is None or is_false({}):
        return None
    undeclared = list(_undeclared_outputs(site, condition))
    needs: dict[str, dict[str, dict[str, str]]] = {}
    for output in undeclared:
        needs.setdefault(output.job, {"outputs": {}})["outputs"][output.name] = ""
    if undeclared and is_false({"needs": needs}):
        return undeclared[0]
    for name in inputs_read(condition):
        key = find_key(site.workflow.inputs, name)
        is_boolean = key is not None and site.workflow.inputs[key].type == "boolean"
        if is_boolean and all(is_false({"inputs": {name: value}}) for value in (True, False)):
            return BooleanAsText(name)
    return None


def _undeclared_outputs(site: Site, condition: str) -> Iterator[UndeclaredOutput]:
    for key, name in outputs_read(condition):
        source = site.sibling(key)
        if source is None or source.job.key not in site.job.needs:
            yield UndeclaredOutput(key, name, is_needed=False)
            continue
        declaring = source.callee if source.job.uses else source.job
        if declaring and find_key(declaring.outputs, name) is None:
            yield UndeclaredOutput(key, name, is_needed=True)
