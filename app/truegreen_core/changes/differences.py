"""Lists the places where two pieces of plain data differ."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from truegreen_core.changes.alignment import align, same
from truegreen_core.changes.change import DefinitionChange
from truegreen_core.documents.yaml import Document

Keys = tuple[str | int, ...]
Verb = Literal["adds", "removes", "changes"]

PREPOSITIONS: dict[Verb, str] = {"adds": "to", "removes": "from", "changes": "of"}


class Difference(NamedTuple):
    verb: Verb
    # A removed element has its old index, and every other element its new one.
    keys: Keys


def differences(before: Any, after: Any, keys: Keys = ()) -> Iterator[Difference]:
    """Mappings are compared by key and steps one by one. Any other list is one value."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**after, **before}:
            if key in before and key in after:
                yield from differences(before[key], after[key], (*keys, key))
            else:
                yield Difference("adds" if key in after else "removes", (*keys, key))
    elif keys[-1:] == ("steps",) and isinstance(before, list) and isinstance(after, list):
        yield from _step_differences(before, after, keys)
    elif not same(before, after):
        yield Difference("changes", keys)


def _step_differences(before: list[Any], after: list[Any], keys: Keys) -> Iterator[Difference]:
    pairs = align(before, after)
    for index, step in enumerate(before):
        if index in pairs:
            yield from differences(step, after[pairs[index]], (*keys, pairs[index]))
        else:
            yield Difference("removes", (*keys, index))
    for index in sorted(set(range(len(after))) - set(pairs.values())):
        yield Difference("adds", (*keys, index))


def dotted(keys: Keys) -> str:
    """`jobs.test.steps[2].run`"""
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return path.removeprefix(".")


def change_at(document: Document, keys: Keys, description: str) -> DefinitionChange:
    return DefinitionChange(
        path=document.path, where=dotted(keys), description=description, line=document.line(*keys)
    )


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
