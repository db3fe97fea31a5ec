"""Evaluate an expression's tree."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from truegreen_core.workflows.expressions import functions
from truegreen_core.workflows.expressions.syntax import (
    Access,
    Call,
    Chain,
    ContextName,
    Literal,
    Node,
    Not,
)
from truegreen_core.workflows.expressions.values import (
    UNKNOWN,
    Known,
    Truth,
    Unknown,
    equal,
    find_key,
    is_primitive,
    less,
    to_number,
    to_text,
    truth_of,
    value_of,
)

_COMPARISONS: Mapping[str, Callable[[object, object], Truth]] = {
    "==": equal,
    "!=": lambda left, right: ~equal(left, right),
    "<": less,
    ">": lambda left, right: less(right, left),
    "<=": lambda left, right: less(left, right) | equal(left, right),
    ">=": lambda left, right: less(right, left) | equal(left, right),
}


class _Filtered(list[object]):
    """What a `*` selects. Later steps apply to each item."""


@dataclass(frozen=True)
class Evaluator:
    """The contexts, and the answers of the status functions by name."""

    context: Mapping[str, object]
    status: Mapping[str, Truth] = field(default_factory=dict)

    def value(self, node: Node) -> object:
        match node:
            case Literal(value):
                return value
            case ContextName(name):
                return member(self.context, name)
            case Not(operand):
                return value_of(~truth_of(self.value(operand)))
            case Access(base, steps):
                value = self.value(base)
                for step in steps:
                    value = _filter(value) if step is None else member(value, self.value(step))
                return value
            case Chain(first, rest):
                value = self.value(first)
                for operator, operand in rest:
                    value = self._apply(operator, value, operand)
                return value
            case Call():
                return self._call(node)

    def _call(self, call: Call) -> object:
        if call.function in self.status and not call.arguments:
            return value_of(self.status[call.function])
        return functions.call(call.function, [self.value(node) for node in call.arguments])

    def _apply(self, operator: str, left: object, operand: Node) -> object:
        if operator in _COMPARISONS:
            return value_of(_COMPARISONS[operator](left, self.value(operand)))
        # `&&` and `||` give one of their operands, not a boolean.
        decisive = Truth.of(operator == "||")
        if truth_of(left) is decisive:
            return left
        right = self.value(operand)
        if truth_of(left) is not Truth.UNKNOWN:
            return right
        return Unknown(decisive) if truth_of(right) is decisive else UNKNOWN


def member(container: object, index: object) -> object:
    """`container[index]`."""
    if is_primitive(container):
        return None
    if isinstance(container, Unknown) or isinstance(index, Unknown):
        return UNKNOWN
    if isinstance(container, _Filtered):
        found = [_lookup(item, index) for item in container]
        if any(values is None for values in found):
            return UNKNOWN
        return _Filtered(values[0] for values in found if values)
    values = _lookup(container, index)
    if values is None:
        return UNKNOWN
    return values[0] if values else None


def _lookup(container: object, index: object) -> list[object] | None:
    """One value or none; None when even that is not known."""
    if isinstance(container, Mapping) and is_primitive(index):
        key = find_key(container, to_text(index))
        if key is not None:
            return [container[key]]
        return [] if isinstance(container, Known) else None
    if isinstance(container, list | tuple) and 0 <= to_number(index) < len(container):
        return [container[int(to_number(index))]]
    return None if isinstance(container, Unknown) else []


def _filter(value: object) -> object:
    selected = _Filtered()
    for container in value if isinstance(value, _Filtered) else [value]:
        if isinstance(container, Known):
            selected += container.values()
        elif isinstance(container, list | tuple):
            selected += container
        elif not is_primitive(container):
            return UNKNOWN
    return selected
