"""Lists the places where two pieces of plain data differ."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from truegreen_core.documents.yaml import Document
from truegreen_core.governance.changes.alignment import align, same
from truegreen_core.governance.changes.change import DefinitionChange, Lost
from truegreen_core.governance.changes.versions import versioned

Keys = tuple[str | int, ...]
Verb = Literal["adds", "removes", "changes"]

PREPOSITIONS: dict[Verb, str] = {"adds": "to", "removes": "from", "changes": "of"}
_SETTINGS = ("with", "env")


class Difference(NamedTuple):
    verb: Verb
    # A removed element has its old index, and every other element its new one.
    keys: Keys
    before: Any = None
    after: Any = None
    steps: tuple[Any, Any] | None = None  # the old and the new step in which it lies

    @property
    def job(self) -> str | None:
        return str(self.keys[1]) if self.keys[:1] == ("jobs",) and self.keys[1:] else None

    @property
    def tail(self) -> Keys:
        """The keys below the step, job or file that holds it."""
        below_job = self.keys[2:] if self.job else self.keys
        return below_job[2 if self.job else 3 :] if self.steps else below_job

    @property
    def place(self) -> str:
        """The keys with `*` for a job's key and a step's index: `jobs.*.steps.*.run`."""
        return ".".join(
            "*" if isinstance(key, int) or (depth == 1 and self.keys[0] == "jobs") else key
            for depth, key in enumerate(self.keys)
        )


def differences(before: Any, after: Any, keys: Keys = ()) -> Iterator[Difference]:
    """Mappings are compared by key and steps one by one. Any other list is one value."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**after, **before}:
            if key in before and key in after:
                yield from differences(before[key], after[key], (*keys, key))
            elif key in _SETTINGS and isinstance(only := after.get(key, before.get(key)), dict):
                # Each entry is judged by itself, as it is where the key was there already.
                sides = ({}, only) if key in after else (only, {})
                yield from differences(*sides, (*keys, key))
            else:
                verb: Verb = "adds" if key in after else "removes"
                yield Difference(verb, (*keys, key), before.get(key), after.get(key))
    elif keys[-1:] == ("steps",) and isinstance(before, list) and isinstance(after, list):
        yield from _step_differences(before, after, keys)
    elif not same(before, after):
        yield Difference("changes", keys, before, after)


def _step_differences(before: list[Any], after: list[Any], keys: Keys) -> Iterator[Difference]:
    pairs = align(list(map(_identity, before)), list(map(_identity, after)))
    for index, step in enumerate(before):
        if index in pairs:
            both = (step, after[pairs[index]])
            for edit in differences(*both, (*keys, pairs[index])):
                is_inside = all(isinstance(each, dict) for each in both)
                yield edit._replace(steps=both) if is_inside else edit
        else:
            yield Difference("removes", (*keys, index), before=step)
    for index in sorted(set(range(len(after))) - set(pairs.values())):
        yield Difference("adds", (*keys, index), after=after[index])


def _identity(step: Any) -> Any:
    """A step with other settings, or another version of its action, is still that step."""
    if not isinstance(step, dict):
        return step
    action = versioned(step.get("uses"))
    return action.target if action else step.get("uses") or step.get("run") or step


def dotted(keys: Keys) -> str:
    """`jobs.test.steps[2].run`"""
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return path.removeprefix(".")


def change_at(
    document: Document, keys: Keys, description: str, lost: Lost | None = None
) -> DefinitionChange:
    change = DefinitionChange(
        path=document.path, where=dotted(keys), description=description, line=document.line(*keys)
    )
    return change.losing(lost, Difference("changes", keys).job)


def version_note(edit: Difference) -> str:
    """Why another version of the same action or image is not routine."""
    old, new = versioned(edit.before), versioned(edit.after)
    if (
        edit.keys[-1:] not in (("uses",), ("image",))
        or not old
        or not new
        or old.target != new.target
    ):
        return ""
    was, now = (each.name or each.pin or "latest" for each in (old, new))
    return f" from {was} to {now}, which is not known to be a later release"


def describe(verb: Verb, keys: Keys, owner: str) -> str:
    """Plain words for a difference under `keys` of a job, workflow or action."""
    if len(keys) > 1 and keys[0] == "steps" and isinstance(keys[1], int):
        step = f"step {keys[1] + 1}"
        if len(keys) > 2:
            return describe(verb, keys[2:], f"{step} of {owner}")
        return f"{verb} {step} {PREPOSITIONS[verb]} {owner}"
    if not keys:
        return f"{verb} {owner}"
    thing = dotted(keys)
    if keys in _NOUNS:
        thing = f"{'a' if verb == 'adds' else 'the'} {_NOUNS[keys]}"
    return f"{verb} {thing} {PREPOSITIONS[verb]} {owner}"


_NOUNS: dict[Keys, str] = {
    ("if",): "condition",
    ("run",): "command",
    ("runs-on",): "runner",
    ("strategy", "matrix"): "matrix",
}
