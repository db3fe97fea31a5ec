"""Evaluates `${{ }}` with the values of one run. It shares nothing with the gate's evaluator."""

import json
import math
import operator
import re

_TOKEN = re.compile(r"'(?:[^']|'')*'|-?\d[\w.]*|[A-Za-z_][\w-]*|[=!<>]=|&&|\|\||\S")
_TEMPLATE = re.compile(r"\$\{\{((?:'[^']*'|[^'])*?)\}\}")
_STATUS = re.compile(r"\b(always|success|failure|cancelled)\s*\(", re.I)
_LITERALS = {"true": True, "false": False, "null": None}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))

# What only running a step would tell, such as its outputs.
COMPUTED = object()


class _Each(list):
    """The result of `.*`, of whose items the next property is read."""


def fill(written, context):
    """A value of a workflow file, with its expressions evaluated."""
    if isinstance(written, dict):
        return {key: fill(value, context) for key, value in written.items()}
    if isinstance(written, list):
        return [fill(value, context) for value in written]
    if not isinstance(written, str):
        return written
    found = list(_TEMPLATE.finditer(written))
    if len(found) == 1 and found[0][0] == written:
        return _Expression(found[0][1], context).value()
    return _TEMPLATE.sub(lambda each: text(_Expression(each[1], context).value()), written)


def holds(condition, context):
    """True, False or COMPUTED. `context` has the answer of each status function under its name."""
    written = "success()" if condition is None else text(condition).strip()
    if not _STATUS.search(written) and not context["success"]:
        return False
    value = fill(written if "${{" in written else f"${{{{ {written} }}}}", context)
    return value if value is COMPUTED else _truthy(value)


def text(value):
    if value is COMPUTED:
        return "computed"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


def equal(left, right):
    return _compare("==", left, right)


def _truthy(value):
    return isinstance(value, dict | list) or bool(value)


def _number(value):
    try:
        return float(value or 0) if not isinstance(value, dict | list) else math.nan
    except ValueError:
        return math.nan


def _compare(sign, left, right):
    if isinstance(left, str) and isinstance(right, str):
        return _COMPARISONS[sign](left.lower(), right.lower())
    return _COMPARISONS[sign](_number(left), _number(right))


def _combine(sign, left, right):
    if sign in _COMPARISONS:
        return COMPUTED if COMPUTED in (left, right) else _compare(sign, left, right)
    decisive = sign == "||"
    if left is COMPUTED:
        return right if right is not COMPUTED and _truthy(right) == decisive else COMPUTED
    return left if _truthy(left) == decisive else right


def _property(owner, key):
    if COMPUTED in (owner, key):
        return COMPUTED
    if isinstance(owner, _Each):
        return _Each(_property(each, key) for each in owner)
    if key == "*":
        return _Each(owner.values() if isinstance(owner, dict) else owner or ())
    if isinstance(owner, list):
        return dict(enumerate(owner)).get(key)
    named = owner.items() if isinstance(owner, dict) else ()
    return next((value for name, value in named if str(name).lower() == text(key).lower()), None)


def _contains(whole, part):
    if isinstance(whole, list):
        return any(equal(each, part) for each in whole)
    return text(part).lower() in text(whole).lower()


_FUNCTIONS = {
    "contains": _contains,
    "startswith": lambda whole, part: text(whole).lower().startswith(text(part).lower()),
    "endswith": lambda whole, part: text(whole).lower().endswith(text(part).lower()),
    "format": lambda pattern, *values: pattern.format(*map(text, values)),
    "join": lambda items, comma=",": (
        comma.join(map(text, items)) if isinstance(items, list) else text(items)
    ),
    "tojson": lambda value: json.dumps(value, indent=2, default=text),
    "fromjson": lambda value: json.loads(text(value) or "null"),
    "hashfiles": lambda *_: COMPUTED,
    "case": lambda *given: next(
        (value for test, value in zip(given[:-1:2], given[1::2], strict=True) if test), given[-1]
    ),
}


class _Expression:
    def __init__(self, source, context):
        self._tokens, self._context = _TOKEN.findall(source)[::-1], context

    def value(self, level=0):
        if level == len(_LEVELS):
            return self._operand()
        left = self.value(level + 1)
        while sign := self._take(*_LEVELS[level]):
            left = _combine(sign, left, self.value(level + 1))
        return left

    def _take(self, *wanted):
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _operand(self):
        if self._take("!"):
            value = self._operand()
            return value if value is COMPUTED else not _truthy(value)
        value = self._atom()
        while sign := self._take(".", "["):
            key = self._tokens.pop() if sign == "." else self._take("*") or self.value()
            if sign == "[":
                self._take("]")
            value = _property(value, key)
        return value

    def _atom(self):
        token = self._tokens.pop()
        if token == "(":
            value = self.value()
            self._take(")")
            return value
        if token[0] == "'":
            return token[1:-1].replace("''", "'")
        if token[0] in "-0123456789":
            return float(token)
        name = token.lower()
        if not self._take("("):
            return _LITERALS[name] if name in _LITERALS else self._context.get(name, COMPUTED)
        arguments = []
        while not self._take(")"):
            arguments.append(self.value())
            self._take(",")
        if name not in _FUNCTIONS:
            return self._context[name]
        return COMPUTED if COMPUTED in arguments else _FUNCTIONS[name](*arguments)
