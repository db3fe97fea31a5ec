"""What a pull request's edit of the policy loosens, what it adds, and what then holds."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from truegreen_core.documents.yaml import Document
from truegreen_core.governance.changes import policy_losses as words
from truegreen_core.governance.changes.change import DefinitionChange, Lost
from truegreen_core.model import Frozen
from truegreen_core.policy.external import External
from truegreen_core.policy.policy import Check, CheckKind, Extends, Policy
from truegreen_core.policy.references import dependency_cycle
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.findings import quote, quote_some

Item = TypeVar("Item")
Model = TypeVar("Model", bound=Frozen)
# The keys as the file spells them, a description, and what is lost if anything is.
_Found = tuple[tuple[str, ...], str, str | None]

# Lists of requirements: `with_additions` applies a new entry at once, so it needs no approval.
_REQUIREMENTS = ("must_run", "external", "variants")
_COMPARED_APART = ("checks", "gates", "tests", "added_checks")


def policy_weakenings(
    path: str, before: Policy, after: Policy, document: Document | None = None
) -> tuple[DefinitionChange, ...]:
    """The changes that need approval. `document`, the file behind `after`, supplies lines."""
    found = (
        *_field_changes(_with_first_scratch(before, after), after, ()),
        *_tests_changes(before, after),
        *_check_changes(before, after),
        *_gate_changes(before, after),
    )
    return tuple(
        DefinitionChange(
            path=path,
            where=".".join(keys),
            description=description,
            line=document.line(*keys) if document else None,
        ).losing(Lost("policy", lost) if lost else None)
        for keys, description, lost in found
    )


def with_additions(base: Policy, before: Policy, after: Policy) -> Policy:
    """The base tip's policy, plus the requirements that the pull request adds. Never looser."""
    if before == Policy():
        base = _with_first_scratch(base, after)
    checks = dict(base.checks)
    for name, check in after.checks.items():
        if name in base.checks:
            known = before.checks[name].variants if name in before.checks else ()
            variants = _extended(base.checks[name].variants, known, check.variants)
            checks[name] = base.checks[name].model_copy(update={"variants": variants})
        elif name not in before.checks:
            checks[name] = check
    for name in (each for each in base.checks if each in before.checks and each in after.checks):
        linked = _with_links(checks[name], before, before.checks[name], after.checks[name])
        if not dependency_cycle({n: e.depends_on for n, e in (checks | {name: linked}).items()}):
            checks[name] = linked
    must_run = _extended(*(policy.workflows.must_run for policy in (base, before, after)))
    update = {
        "checks": checks,
        "workflows": base.workflows.model_copy(update={"must_run": must_run}),
        "external": _extended(base.external, before.external, after.external),
    }
    gates = {stage: _extended(*(p.gate(stage) for p in (base, before, after))) for stage in Stage}
    return _settled(base.model_copy(update=update), base, gates)


def apply_changes(base: Policy, before: Policy, after: Policy) -> Policy:
    """What holds once the change is approved. The pull request wins where both changed a value."""
    checks: dict[str, Check] = {}
    for name in {**base.checks, **after.checks}:
        check = _merged(before.checks.get(name), base.checks.get(name), after.checks.get(name))
        if check is not None:
            checks[name] = check
    if dependency_cycle({name: check.depends_on for name, check in checks.items()}):
        for name in checks.keys() & after.checks.keys():
            links = {"depends_on": after.checks[name].depends_on}
            checks[name] = checks[name].model_copy(update=links)
    gates = {
        stage: _merged(before.gate(stage), base.gate(stage), after.gate(stage))
        for stage in Stage
        if any(stage in policy.gates for policy in (base, before, after))
    }
    update = {"checks": checks, "gates": (base if before.gates == after.gates else after).gates}
    return _settled(_merged_fields(before, base, after).model_copy(update=update), base, gates)


def _with_first_scratch(policy: Policy, after: Policy) -> Policy:
    """A first policy's checks bring the `scratch` that they need, and no earlier check is eased."""
    is_first = policy == Policy() and bool(after.checks)
    return policy.model_copy(update={"scratch": after.scratch}) if is_first else policy


def _with_links(check: Check, before: Policy, old: Check, new: Check) -> Check:
    """With what `new` adds to `depends-on`, which only makes it run more often.

    A check that is new itself is left out: as a build, it would run any command before this one.
    """
    added = _among(new.depends_on, before.checks)
    links = _extended(check.depends_on, old.depends_on, added)
    return check.model_copy(update={"depends_on": links})


def _field_changes(before: Frozen, after: Frozen, keys: tuple[str, ...]) -> Iterator[_Found]:
    for field in type(before).model_fields:
        old, new = getattr(before, field), getattr(after, field)
        if old == new or field in _COMPARED_APART:
            continue
        here = (*keys, field.replace("_", "-"))
        owner = f"{'.'.join(here[2:])} of check {keys[1]}" if "checks" in keys else ".".join(here)
        if isinstance(old, tuple):
            if removed := [each for each in _extended((), new, old) if not _is_kept(each, new)]:
                lost = words.removed_entries(here, _names(removed), is_empty=not new)
                yield here, f"removes {_listed(removed)} from {owner}", lost
            if (added := _extended((), old, new)) and field not in _REQUIREMENTS:
                lost = words.added_entries(here, _names(added), was_empty=not old)
                yield here, f"adds {_listed(added)} to {owner}", lost
        elif isinstance(old, Frozen) and not isinstance(old, Extends):
            yield from _field_changes(old, new, here)
        else:
            shown = _shown(old), _shown(new)
            what = f"{owner} from {shown[0]} to {shown[1]}"
            what = f"the command of check {keys[1]}" if field == "run" else what
            yield here, f"changes {what}", words.changed_value(here, old, new, shown)


def _is_kept(entry: object, entries: Sequence[Any]) -> bool:
    """An entry of `external` that was only made stricter is not gone."""
    return isinstance(entry, External) and any(each.demands_all_of(entry) for each in entries)


def _tests_changes(before: Policy, after: Policy) -> Iterator[_Found]:
    if after.tests and not before.tests:
        lost = "Changes can now merge though no test ran"
        yield ("tests",), "declares that the repository has no tests", lost
    # The first test check cannot be added without removing `tests: none`.
    elif before.tests and not after.tests and not _has_tests(after):
        yield ("tests",), "removes tests: none without adding a test check", None


def _check_changes(before: Policy, after: Policy) -> Iterator[_Found]:
    for name, check in before.checks.items():
        if name in after.checks:
            edited = after.checks[name]
            linked = _with_links(check, before, check, edited)
            yield from _field_changes(linked, edited, ("checks", name))
        else:
            yield (
                ("checks", name),
                f"removes check {name}",
                f"Check {quote(name)} is no longer required",
            )
    for name, check in after.checks.items():
        if name not in before.checks and (claims := _new_claims(check, before)):
            description = (
                f"adds check {name}, whose inputs claim {_listed(claims)}:"
                f" a change there would no longer rerun the other {check.kind} checks"
            )
            lost = f"A change to {quote_some(claims)} no longer reruns other {check.kind} checks"
            yield ("checks", name, "inputs"), description, lost


def _new_claims(check: Check, before: Policy) -> tuple[str, ...]:
    """Patterns that would take files out of an existing check's digest once this one merges."""
    scoped = [each for each in before.checks.values() if each.kind == check.kind and each.inputs]
    if not scoped:
        return ()
    claimed = {*before.no_impact, *before.claimed, *(e for each in scoped for e in each.inputs)}
    folders = tuple(each.removesuffix("**") for each in claimed if f"/{each}".endswith("/**"))
    return tuple(
        pattern
        for pattern in check.inputs
        if pattern not in claimed and not pattern.startswith(folders)
    )


def _gate_changes(before: Policy, after: Policy) -> Iterator[_Found]:
    # A default gate shrinks only through a change that is reported elsewhere.
    for stage in Stage:
        if stage in before.gates or stage in after.gates:
            dropped = _extended((), after.gate(stage), before.gate(stage))
            if kept := [name for name in dropped if name in after.checks]:
                lost = f"The {stage} gate no longer requires {quote_some(kept)}"
                yield ("gates", stage.value), f"removes {_listed(kept)} from the {stage} gate", lost


def _settled(policy: Policy, base: Policy, gates: dict[Stage, tuple[str, ...]]) -> Policy:
    """The combined policy with these gates, less what refers to checks that are gone."""
    checks = {
        name: check.model_copy(update={"depends_on": _among(check.depends_on, policy.checks)})
        for name, check in policy.checks.items()
    }
    update = {
        "checks": checks,
        "gates": {stage: _among(names, checks) for stage, names in policy.gates.items()},
        "tests": None if _has_tests(policy) else policy.tests,
        "added_checks": tuple(n for n in checks if n not in base.checks or n in base.added_checks),
    }
    settled = policy.model_copy(update=update)
    # In the order of the stages, since a later default follows an earlier gate.
    for stage, names in gates.items():
        if set(settled.gate(stage)) != set(wanted := _among(names, checks)):
            settled = settled.model_copy(update={"gates": {**settled.gates, stage: wanted}})
    return settled


def _among(names: Sequence[str], checks: dict[str, Check]) -> tuple[str, ...]:
    return tuple(name for name in names if name in checks)


def _has_tests(policy: Policy) -> bool:
    return any(check.kind is CheckKind.TEST for check in policy.checks.values())


def _extended(
    base: Sequence[Item], before: Sequence[Item], after: Sequence[Item]
) -> tuple[Item, ...]:
    """`base`, followed by what `after` has and `before` lacks."""
    known = {*base, *before}
    return (*base, *(item for item in after if item not in known))


def _merged(before: Any, base: Any, after: Any) -> Any:
    if before == after:
        return base
    if isinstance(base, tuple):
        kept = [item for item in base if item in after or item not in before]
        return _extended(kept, before, after)
    if isinstance(base, Frozen) and not isinstance(base, Extends) and before and after:
        return _merged_fields(before, base, after)
    return after


def _merged_fields(before: Model, base: Model, after: Model) -> Model:
    update = {
        field: _merged(getattr(before, field), getattr(base, field), getattr(after, field))
        for field in type(base).model_fields
    }
    # Each side may have dropped a different source, and no receipt could then count.
    if isinstance(after, Check):
        for field in ("accept", "confinement"):
            if not update[field] and getattr(base, field):
                update[field] = getattr(after, field)
    return base.model_copy(update=update)


def _names(items: Sequence[Any]) -> list[str]:
    return [str(getattr(item, "name", item)) for item in items]


def _listed(items: Sequence[Any]) -> str:
    shown = ", ".join(_names(items[:5]))
    return shown if len(items) <= 5 else f"{shown} and {len(items) - 5} more"


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}s"
    if isinstance(value, bool):
        return str(value).lower()
    return "nothing" if value is None else str(value)
