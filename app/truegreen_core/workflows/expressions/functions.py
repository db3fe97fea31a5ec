"""The built-in functions. Where GitHub would raise an error, the result is unknown."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from truegreen_core.workflows.expressions.syntax import MAX_DEPTH
from truegreen_core.workflows.expressions.values import (
    UNKNOWN,
    Known,
    Truth,
    Unknown,
    concatenate,
    equal,
    fold_case,
    is_primitive,
    to_number,
    to_text,
    value_of,
)

_MAX_ARGUMENTS = 255
_FORMAT_PIECE = re.compile(r"\{\{|\}\}|\{[0-9]{1,3}\}|[{}]|[^{}]+")


def call(function: str, arguments: Sequence[object]) -> object:
    """Apply a function, named in lower case. `hashFiles` needs a checkout, so it is unknown."""
    if function not in _FUNCTIONS:
        return UNKNOWN
    implementation, fewest, most = _FUNCTIONS[function]
    return implementation(*arguments) if fewest <= len(arguments) <= most else UNKNOWN


def _test_text(test: Callable[[str, str], bool], text: object, part: object) -> object:
    if isinstance(text, Unknown) or isinstance(part, Unknown):
        return UNKNOWN
    if not (is_primitive(text) and is_primitive(part)):
        return False
    return test(fold_case(to_text(text)), fold_case(to_text(part)))


def _contains(search: object, wanted: object) -> object:
    if isinstance(search, list | tuple):
        return value_of(Truth.any(equal(item, wanted) for item in search))
    return _test_text(str.__contains__, search, wanted)


def _starts_with(text: object, prefix: object) -> object:
    return _test_text(str.startswith, text, prefix)


def _ends_with(text: object, suffix: object) -> object:
    return _test_text(str.endswith, text, suffix)


def _format(layout: object, *arguments: object) -> object:
    if isinstance(layout, Unknown):
        return UNKNOWN
    pieces: list[object] = []
    for piece in _FORMAT_PIECE.findall(to_text(layout)):
        if piece in ("{{", "}}"):
            pieces.append(piece[0])
        elif piece[0] not in "{}":
            pieces.append(piece)
        elif len(piece) > 1 and int(piece[1:-1]) < len(arguments):
            pieces.append(arguments[int(piece[1:-1])])
        else:
            return UNKNOWN
    return concatenate(pieces)


def _join(items: object, separator: object = ",") -> object:
    if isinstance(items, Unknown):
        return UNKNOWN
    if not isinstance(items, list | tuple):
        return to_text(items) if is_primitive(items) else ""
    if isinstance(separator, list | tuple | Mapping):
        separator = ","
    return concatenate([piece for item in items for piece in (separator, item)][1:])


def _to_json(value: object) -> object:
    return concatenate(_json_pieces(value, "\n"))


def _json_pieces(value: object, newline: str) -> Iterator[object]:
    if isinstance(value, Known | list | tuple):
        brackets = "{}" if isinstance(value, Known) else "[]"
        entries = value.items() if isinstance(value, Known) else ((None, item) for item in value)
        yield brackets[0]
        for position, (key, item) in enumerate(entries):
            yield f"{',' if position else ''}{newline}  "
            if key is not None:
                yield f"{json.dumps(key, ensure_ascii=False)}: "
            yield from _json_pieces(item, f"{newline}  ")
        yield (newline if value else "") + brackets[1]
    elif value is None or isinstance(value, str):
        yield json.dumps(value, ensure_ascii=False)
    else:
        yield value if is_primitive(value) else UNKNOWN


def _from_json(text: object) -> object:
    if isinstance(text, Unknown):
        return UNKNOWN
    try:
        value = json.loads(to_text(text), object_pairs_hook=Known, parse_int=to_number)
    except (ValueError, RecursionError):
        return UNKNOWN
    return value if _fits(value, MAX_DEPTH) else UNKNOWN


def _fits(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_fits(item, depth - 1) for item in items)


def _case(*arguments: object) -> object:
    if len(arguments) % 2 == 0:
        return UNKNOWN
    for predicate, result in zip(arguments[:-1:2], arguments[1::2], strict=True):
        if predicate is True:
            return result
        is_false = predicate.truth is Truth.FALSE if isinstance(predicate, Unknown) else False
        if predicate is not False and not is_false:
            return UNKNOWN
    return arguments[-1]


_FUNCTIONS: Mapping[str, tuple[Callable[..., object], int, int]] = {
    "case": (_case, 3, _MAX_ARGUMENTS),
    "contains": (_contains, 2, 2),
    "endswith": (_ends_with, 2, 2),
    "format": (_format, 1, _MAX_ARGUMENTS),
    "fromjson": (_from_json, 1, 1),
    "join": (_join, 1, 2),
    "startswith": (_starts_with, 2, 2),
    "tojson": (_to_json, 1, 1),
}
