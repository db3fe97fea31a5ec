"""Holds a policy to an organisation's locks: under one, the stricter of two values counts."""

from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from truegreen_core.policy.policy import Check, CheckKind, Policy
from truegreen_core.policy.reader import Section
from truegreen_core.policy.stages import Stage

Part = TypeVar("Part", bound=Section)

# A key's values, from the strictest. A key on none of these tables keeps the organisation's value.
_STRICTEST_FIRST = (None, "none", "enforce", "approve", "admin", "losses", "write", "advisory")
_ORDERED = ("mode", "override", "tests", "definition-changes", "lost-tests", "changed-tests")
_DEMANDS = ("must-run", "external", "variants", "proves", "env", "toolchain", "files", "tools")
_EXCEPTIONS = ("ignore", "no-impact", "claimed", "scratch", "rewritten")
# An empty one allows everything.
_CHOICES = ("approvers", "accept", "confinement")
_NOT_RULES = ("version", "extends")


def lockable_keys(checks: Collection[str]) -> list[str]:
    """Dotted, as `locked` lists them."""
    of_checks = (key for name in checks for key in _keys_of(Check, f"checks.{name}."))
    return [
        *(key for key in _keys_of(Policy, "") if key not in _NOT_RULES),
        *(f"gates.{stage}" for stage in Stage),
        *(f"checks.{name}" for name in checks),
        *of_checks,
    ]


def is_locked(key: str, locked: Collection[str]) -> bool:
    return any(f"{key}.".startswith(f"{each}.") for each in locked)


def with_implied(locked: Collection[str], floor: Policy) -> tuple[str, ...]:
    """Adds the keys through which a repository could otherwise undo one of these."""
    implied = ["tests", "override"] if "mode" in locked else []
    stages = (stage for stage in Stage if is_locked(f"gates.{stage}", locked))
    pending = [name for stage in stages for name in floor.gate(stage)]
    pending += [name for name in floor.checks if is_locked(f"checks.{name}", locked)]
    while pending:
        if (key := f"checks.{(name := pending.pop())}") not in implied:
            implied += [key, "no-impact", "claimed", "rewritten"]
            pending += floor.checks[name].depends_on
    return tuple(dict.fromkeys((*locked, *implied)))


def tightened(policy: Policy, floor: Policy, locked: Collection[str]) -> Policy:
    """`policy`, with no locked key looser than in `floor`."""
    checks = dict(policy.checks)
    for name, check in floor.checks.items():
        if name in checks or is_locked(f"checks.{name}", locked):
            checks[name] = _tightened(checks.get(name, check), check, locked, f"checks.{name}.")
    held = _tightened(policy, floor, locked, "")
    has_tests = any(check.kind is CheckKind.TEST for check in checks.values())
    held = held.model_copy(update={"checks": checks, "tests": None if has_tests else held.tests})
    # In the order of the stages, since a later default follows an earlier gate.
    for stage in Stage:
        needed = tuple(dict.fromkeys((*held.gate(stage), *floor.gate(stage))))
        if is_locked(f"gates.{stage}", locked) and needed != held.gate(stage):
            held = held.model_copy(update={"gates": {**held.gates, stage: needed}})
    return held


def _keys_of(section: type[Section], prefix: str) -> Iterator[str]:
    for key, field in section.file_keys().items():
        yield prefix + key
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from _keys_of(field.annotation, f"{prefix}{key}.")


def _tightened(own: Part, floor: Part, locked: Collection[str], prefix: str) -> Part:
    update = {}
    for key, name in own.field_names().items():
        ours, theirs = getattr(own, name), getattr(floor, name)
        if ours == theirs or isinstance(ours, dict) or key in _NOT_RULES:
            continue
        if isinstance(ours, Section):
            update[name] = _tightened(ours, theirs, locked, f"{prefix}{key}.")
        elif is_locked(prefix + key, locked):
            update[name] = _stricter(key, ours, theirs)
    return own.model_copy(update=update)


def _stricter(key: str, own: Any, floor: Any) -> Any:
    if key in _ORDERED:
        return next((each for each in _STRICTEST_FIRST if each in (own, floor)), floor)
    if key in _DEMANDS:
        return tuple(dict.fromkeys((*own, *floor)))
    if key in _EXCEPTIONS:
        return tuple(each for each in own if each in floor)
    if key in _CHOICES:
        return tuple(each for each in own if each in floor or not floor) or floor
    if key == "min-tests":
        return max(own, floor)
    if key == "max-age":
        return min(filter(None, (own, floor)))
    # A check that takes longer, or that only one workflow may produce, proves no less.
    return own if key == "timeout" or (key == "workflow" and floor is None) else floor
