"""Text and YAML data with `${{ }}` in them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from truegreen_core.workflows.expressions.evaluation import Evaluator
from truegreen_core.workflows.expressions.syntax import (
    UNREADABLE,
    Call,
    ContextName,
    Node,
    parse,
    walk,
)
from truegreen_core.workflows.expressions.values import UNKNOWN, Known, Unknown, concatenate

OPENER = "${{"

# A `}}` inside a string does not close the expression.
_BODY = re.compile(r"((?:[^'}]|'[^']*+'|\}(?!\}))*+)\}\}")


@dataclass(frozen=True)
class Expression:
    source: str
    tree: Node


@dataclass(frozen=True)
class Template:
    """Literal text and expressions, in order."""

    pieces: tuple[str | Expression, ...]

    @property
    def expressions(self) -> list[Expression]:
        return [piece for piece in self.pieces if isinstance(piece, Expression)]

    @property
    def is_readable(self) -> bool:
        return all(expression.tree is not UNREADABLE for expression in self.expressions)

    @cached_property
    def contexts(self) -> frozenset[str]:
        return frozenset(node.name for node in self._nodes() if isinstance(node, ContextName))

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset(node.function for node in self._nodes() if isinstance(node, Call))

    def value(self, evaluator: Evaluator) -> object:
        """A lone expression keeps its type. With any text beside it, the result is a string."""
        values = (
            piece if isinstance(piece, str) else evaluator.value(piece.tree)
            for piece in self.pieces
        )
        return next(values) if len(self.pieces) == 1 else concatenate(values)

    def _nodes(self) -> Iterator[Node]:
        return (node for expression in self.expressions for node in walk(expression.tree))


@lru_cache(maxsize=1024)
def parse_template(text: str) -> Template:
    pieces: list[str | Expression] = []
    position = 0
    while (start := text.find(OPENER, position)) >= 0:
        body = _BODY.match(text, start + len(OPENER))
        if body is None:
            return Template((Expression(text, UNREADABLE),))
        pieces += [text[position:start], Expression(body[1].strip(), parse(body[1]))]
        position = body.end()
    return Template(tuple(piece for piece in (*pieces, text[position:]) if piece != ""))


def has_expression(data: object) -> bool:
    if isinstance(data, Mapping):
        return any(OPENER in key or has_expression(item) for key, item in data.items())
    if isinstance(data, list):
        return any(has_expression(item) for item in data)
    return isinstance(data, str) and OPENER in data


def resolve(data: object, context: Mapping[str, object]) -> object:
    """YAML data with each of its expressions evaluated."""
    if isinstance(data, Mapping):
        if any(OPENER in key for key in data):
            return UNKNOWN
        return Known({key: resolve(item, context) for key, item in data.items()})
    if isinstance(data, list):
        return _resolve_list(data, context)
    if isinstance(data, str) and OPENER in data:
        return parse_template(data).value(Evaluator(context))
    return data


def _resolve_list(items: list[object], context: Mapping[str, object]) -> object:
    resolved: list[object] = []
    for item in items:
        value = resolve(item, context)
        # GitHub splices the list that an expression gives into the list around it.
        if isinstance(item, str) and isinstance(value, list):
            resolved += value
        elif isinstance(item, str) and isinstance(value, Unknown) and _may_give_list(item):
            return UNKNOWN
        else:
            resolved.append(value)
    return resolved


def _may_give_list(text: str) -> bool:
    template = parse_template(text)
    return len(template.pieces) == 1 and (
        "fromjson" in template.functions or not template.is_readable
    )
