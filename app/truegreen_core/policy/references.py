"""Faults that show only when a policy's keys are read together."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from truegreen_core.policy.reader import suggest
from truegreen_core.policy.stages import Stage

Fields = dict[str, Any]


class Fault(NamedTuple):
    # The last key may be an entry of a list.
    keys: tuple[str, ...]
    cause: str
    fix: str


def faults(fields: Fields) -> Iterator[Fault]:
    checks = fields.get("checks", {})
    yield from _dependency_faults(checks)
    yield from _gate_faults(fields.get("gates", {}), checks)
    for name, check in checks.items():
        if fields.get("tests") == "none" and is_test(check):
            cause = f"`tests: none` contradicts the test check `{name}`."
            yield Fault(("tests",), cause, "Remove `tests: none`, or give the check its `kind`.")
        for key in ("min-tests", "count"):
            if key.replace("-", "_") in check and not is_test(check):
                cause = f"`{key}` has no effect on `{name}`, which is not a test check."
                yield Fault(("checks", name, key), cause, "Remove it, or use `kind: test`.")
        if "count" in check and check.get("report"):
            cause = f"`count` has no effect on `{name}`, which has a `report`."
            yield Fault(("checks", name, "count"), cause, "Remove one of the two.")


def is_test(check: Fields) -> bool:
    return bool(check.get("kind", "test") == "test")


def dependency_cycle(depends_on: Mapping[str, Sequence[str]]) -> list[str]:
    """Names that each depend on the next, ending with the first; empty if there is no cycle."""
    try:
        TopologicalSorter(depends_on).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _dependency_faults(checks: dict[str, Fields]) -> Iterator[Fault]:
    depends_on = {name: check.get("depends_on", []) for name, check in checks.items()}
    for name, dependencies in depends_on.items():
        for other in dependencies:
            if other not in checks:
                cause = f"`{name}` depends on `{other[:100]}`, which is not a check."
                yield Fault(("checks", name, "depends-on", other), cause, suggest(other, checks))
    if cycle := dependency_cycle(depends_on):
        cause = f"`depends-on` forms a cycle: {' → '.join(cycle)}."
        yield Fault(("checks", cycle[0], "depends-on", cycle[1]), cause, "Remove one of its links.")


def _gate_faults(gates: dict[str, list[str]], checks: dict[str, Fields]) -> Iterator[Fault]:
    for stage, names in gates.items():
        for name in names:
            if name not in checks:
                cause = f"`gates.{stage}` lists `{name[:100]}`, which is not a check."
                fix = suggest(name, checks) if checks else "Define it under `checks`."
                yield Fault(("gates", stage, name), cause, fix)
            elif checks[name].get("post_deploy") and stage != Stage.DEPLOYMENT:
                cause = f"`gates.{stage}` lists `{name}`, which runs only after a deployment."
                yield Fault(("gates", stage, name), cause, "Move it to `gates.deployment`.")
