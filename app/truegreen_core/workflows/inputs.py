"""The `inputs` context of a called workflow."""

from collections.abc import Mapping

from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import UNKNOWN, Known, Unknown, find_key, to_text
from truegreen_core.workflows.workflow import Input

_UNSET: Mapping[str, object] = {"boolean": False, "number": 0, "string": ""}


def call_inputs(
    declared: Mapping[str, Input], given: object, context: Mapping[str, object]
) -> object:
    """Each declared input, from the caller's resolved `with`, else from its default."""
    given = {} if given is None else given
    if not isinstance(given, Mapping):
        return UNKNOWN
    inputs = Known()
    for name, declaration in declared.items():
        key = find_key(given, name)
        if key is not None:
            value = given[key]
        elif declaration.default is not None:
            value = resolve(declaration.default, {**context, "inputs": UNKNOWN})
        else:
            value = _UNSET.get(declaration.type, UNKNOWN)
        inputs[name] = _typed(value, declaration.type)
    return inputs


def _typed(value: object, type_name: str) -> object:
    if type_name == "string":
        if isinstance(value, Unknown):
            # A falsy value can turn into the truthy text "false".
            return value if any(value.fragments) else UNKNOWN
        return to_text(value)
    if isinstance(value, int | float) and isinstance(value, bool) == (type_name == "boolean"):
        return value
    return value if isinstance(value, Unknown) else UNKNOWN
