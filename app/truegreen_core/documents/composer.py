"""Builds plain data from the YAML parser's events, and stops as soon as a limit is passed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from truegreen_core.documents.outline import Outline
from truegreen_core.documents.scalars import Scalar, plain_scalar
from truegreen_core.documents.scanner import TabScanner
from truegreen_core.errors import InvalidFileError, Problem

MAX_DEPTH = 64
# Both count every use of an alias in full.
MAX_VALUES = 60_000
MAX_CHARACTERS = 10_000_000

_CORE = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", f"{_CORE}str")
_CORE_TAGS = {f"{_CORE}{name}" for name in ("null", "bool", "int", "float", "seq", "map")}


class _Node(NamedTuple):
    data: Any
    outline: Outline
    height: int = 0


class _Anchored(NamedTuple):
    node: _Node
    values: int
    characters: int


def compose(path: str, content: bytes | str) -> tuple[Any, Outline]:
    """The data and outline of a file's only document. Raises InvalidFileError."""
    parser = YAML(typ="safe", pure=True)
    parser.Scanner = TabScanner
    try:
        root = _Composer(path, parser.parse(content)).document()
    except ReaderError as error:
        raise InvalidFileError([_unreadable(path, content, error)]) from None
    except MarkedYAMLError as error:
        raise InvalidFileError([_malformed(path, error)]) from None
    # The parser asserts on an unknown %YAML version, and overflows on an escape past Unicode.
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise InvalidFileError([Problem(path, None, f"This is not valid YAML: {error}.")]) from None
    return root.data, root.outline


def _unreadable(path: str, content: bytes | str, error: ReaderError) -> Problem:
    before = content[: error.position]
    line = 1 + (before.count(b"\n") if isinstance(before, bytes) else before.count("\n"))
    cause = f"The file cannot be read as text: {error.reason}."
    return Problem(path, line, cause, "Save it as UTF-8, without control characters.")


def _malformed(path: str, error: MarkedYAMLError) -> Problem:
    mark = error.problem_mark or error.context_mark
    context = error.context
    if context and error.context_mark and error.context_mark.line != mark.line:
        context = f"{context} that starts on line {error.context_mark.line + 1}"
    cause = ", ".join(part for part in (context, error.problem) if part)
    fix = "Use plain spaces, not tabs or no-break spaces. Quote text with `: ` or a leading symbol."
    return Problem(path, mark.line + 1 if mark else None, f"This is not valid YAML: {cause}.", fix)


class _Composer:
    def __init__(self, path: str, stream: Iterator[Any]) -> None:
        self._path = path
        self._stream = stream
        self._anchors: dict[str, _Anchored] = {}
        self._values = 0
        self._characters = 0

    def document(self) -> _Node:
        root = _Node(None, Outline())
        for event in self._stream:
            if not isinstance(event, events.NodeEvent):
                continue
            node = self._node(event, 0)
            if node.data is None:
                continue
            if root.data is not None:
                cause = "The file holds more than one YAML document."
                raise self._refusal(event, cause, "Remove the `---` between them.")
            root = node
        return root

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        if event.tag is not None and event.tag not in _TEXT_TAGS and event.tag not in _CORE_TAGS:
            cause = f"The tag `{event.tag}` is not supported."
            raise self._refusal(event, cause, "Quote text that starts with `!`.")
        values, characters = self._values, self._characters
        self._anchors.pop(event.anchor, None)
        if isinstance(event, events.ScalarEvent):
            self._spend(event, depth, 1, len(event.value))
            node = self._scalar(event)
        else:
            self._spend(event, depth + 1, 1, 0)
            build = self._mapping if isinstance(event, events.MappingStartEvent) else self._sequence
            node = build(event, depth + 1)
        if event.anchor is not None:
            spent = self._values - values, self._characters - characters
            self._anchors[event.anchor] = _Anchored(node, *spent)
        return node

    def _alias(self, event: Any, depth: int) -> _Node:
        if event.anchor not in self._anchors:
            cause = f"The alias `*{event.anchor}` refers to no complete anchor above it."
            raise self._refusal(event, cause, "Define it first, or quote text starting with `*`.")
        node, values, characters = self._anchors[event.anchor]
        self._spend(event, depth + node.height, values, characters)
        return node._replace(outline=replace(node.outline, line=_line(event)))

    def _scalar(self, event: Any) -> _Node:
        # JSON writes a character past U+FFFF as two escapes. Half of such a pair is not text.
        text = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        is_text = event.tag in _TEXT_TAGS or (event.tag is None and event.style)
        value: Scalar = text if is_text else plain_scalar(text)
        spelling = None if isinstance(value, str) else text
        return _Node(value, Outline(_line(event), spelling=spelling))

    def _sequence(self, start: Any, depth: int) -> _Node:
        items = [self._node(event, depth) for event in self._members()]
        outline = Outline(_line(start), {index: item.outline for index, item in enumerate(items)})
        height = 1 + max((item.height for item in items), default=0)
        return _Node([item.data for item in items], outline, height)

    def _mapping(self, start: Any, depth: int) -> _Node:
        data: dict[str, Any] = {}
        outlines: dict[str | int, Outline] = {}
        height = 0
        for event in self._members():
            key = self._key(event, depth)
            if key in data:
                cause = f"The key `{key}` is already set on line {outlines[key].line}."
                raise self._refusal(event, cause, "Remove or rename one of the two.")
            value = self._node(next(self._stream), depth)
            data[key] = value.data
            outlines[key] = Outline(_line(event), value.outline.children, value.outline.spelling)
            height = max(height, value.height)
        return _Node(data, Outline(_line(start), outlines), height + 1)

    def _key(self, event: Any, depth: int) -> str:
        node = self._node(event, depth)
        if node.height:
            cause = "A key must be text, not a list or a mapping."
            raise self._refusal(event, cause, "Quote text that starts with `{` or `[`.")
        return str(node.data if node.outline.spelling is None else node.outline.spelling)

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event

    def _spend(self, event: Any, depth: int, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if depth > MAX_DEPTH:
            cause = f"Values are nested more than {MAX_DEPTH} deep."
            raise self._refusal(event, cause, "Flatten them.")
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            cause = (
                f"With its aliases expanded, the file holds more than {MAX_VALUES:,} values"
                f" or {MAX_CHARACTERS:,} characters."
            )
            raise self._refusal(event, cause, "Use fewer aliases, or make the file smaller.")

    def _refusal(self, event: Any, cause: str, fix: str) -> InvalidFileError:
        return InvalidFileError([Problem(self._path, _line(event), cause, fix)])


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
