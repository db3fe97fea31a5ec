"""Parse an expression into a tree."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from truegreen_core.workflows.expressions.values import UNKNOWN, to_number

# GitHub's own limits.
MAX_LENGTH = 21_000
MAX_DEPTH = 50

_NAME = re.compile(r"[^\W\d][\w-]*")
_TOKEN = re.compile(
    rf"""'(?:[^']|'')*+'
    | {_NAME.pattern}
    | (?:[+-]?\.?[0-9]|-Infinity)[\w.+-]*
    | && | \|\| | [=!<>]=
    | \S""",
    re.VERBOSE,
)
_KEYWORDS = {"true": True, "false": False, "null": None, "NaN": math.nan, "Infinity": math.inf}
_LOOSEST_FIRST = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))


@dataclass(frozen=True)
class Literal:
    value: object


@dataclass(frozen=True)
class ContextName:
    name: str


@dataclass(frozen=True)
class Access:
    """`base.a[b].*`, where a step of None is the `*` filter."""

    base: "Node"
    steps: tuple["Node | None", ...]


@dataclass(frozen=True)
class Not:
    operand: "Node"


@dataclass(frozen=True)
class Chain:
    """Operators of one precedence in a row. It is flat, so a long `a || b || …` has no depth."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Node", ...]


Node = Literal | ContextName | Access | Not | Chain | Call

UNREADABLE = Literal(UNKNOWN)


def parse(source: str) -> Node:
    """The tree, or UNREADABLE: GitHub may accept syntax that is newer than this parser."""
    if len(source) > MAX_LENGTH:
        return UNREADABLE
    try:
        return _Parser(source).whole()
    except _UnreadableError:
        return UNREADABLE


def walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        match node:
            case Access(base, steps):
                pending += [base, *(step for step in steps if step is not None)]
            case Not(operand):
                pending.append(operand)
            case Chain(first, rest):
                pending += [first, *(operand for _, operand in rest)]
            case Call(_, arguments):
                pending += arguments


class _UnreadableError(Exception):
    pass


class _Parser:
    def __init__(self, source: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(source)[::-1]
        self._depth = 0

    def whole(self) -> Node:
        node = self._chain()
        if self._tokens:
            raise _UnreadableError
        return node

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _next(self) -> str:
        if not self._tokens:
            raise _UnreadableError
        return self._tokens.pop()

    def _expect(self, token: str) -> None:
        if self._next() != token:
            raise _UnreadableError

    def _chain(self, level: int = 0) -> Node:
        if level == len(_LOOSEST_FIRST):
            return self._unary()
        first = self._chain(level + 1)
        rest = []
        while operator := self._take(*_LOOSEST_FIRST[level]):
            rest.append((operator, self._chain(level + 1)))
        return Chain(first, tuple(rest)) if rest else first

    def _unary(self) -> Node:
        # Every way to nest passes through here.
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _UnreadableError
        node = Not(self._unary()) if self._take("!") else self._access()
        self._depth -= 1
        return node

    def _access(self) -> Node:
        base = self._operand()
        steps = []
        while opener := self._take(".", "["):
            steps.append(self._property() if opener == "." else self._index())
        return Access(base, tuple(steps)) if steps else base

    def _property(self) -> Node | None:
        token = self._next()
        if token == "*":
            return None
        if not _NAME.fullmatch(token):
            raise _UnreadableError
        return Literal(token)

    def _index(self) -> Node | None:
        index = None if self._take("*") else self._chain()
        self._expect("]")
        return index

    def _operand(self) -> Node:
        token = self._next()
        if token == "(":
            node = self._chain()
            self._expect(")")
            return node
        if token in _KEYWORDS:
            return Literal(_KEYWORDS[token])
        if _NAME.fullmatch(token):
            name = token.lower()
            return Call(name, self._arguments()) if self._take("(") else ContextName(name)
        if token.startswith("'") and len(token) > 1:
            return Literal(token[1:-1].replace("''", "'"))
        number = to_number(token)
        if math.isnan(number):
            raise _UnreadableError
        return Literal(number)

    def _arguments(self) -> tuple[Node, ...]:
        if self._take(")"):
            return ()
        arguments = [self._chain()]
        while self._take(","):
            arguments.append(self._chain())
        self._expect(")")
        return tuple(arguments)
