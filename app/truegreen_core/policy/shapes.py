"""The kinds of value in a policy file. Each one reads itself and gives its own JSON Schema."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from truegreen_core.documents.yaml import Document
from truegreen_core.errors import Problem

MAX_ENTRIES = 500

Schema = dict[str, Any]


@dataclass(frozen=True)
class Place:
    """A position in a document, and the list that collects the document's problems."""

    document: Document
    problems: list[Problem]
    keys: tuple[str | int, ...] = ()

    def __truediv__(self, key: str | int) -> "Place":
        return replace(self, keys=(*self.keys, key))

    def __str__(self) -> str:
        dotted = ".".join(key for key in self.keys if isinstance(key, str))
        return f"`{dotted[:200]}`" if dotted else "the policy"

    def refuse(self, cause: str, fix: str) -> None:
        self.problems.append(
            Problem(self.document.path, self.document.line(*self.keys), cause, fix)
        )

    def expect(self, wanted: str, value: Any, fix: str) -> None:
        self.refuse(f"Expected {wanted} for {self}, found {_describe(value)}.", fix)


class Shape(Protocol):
    def read(self, value: Any, place: Place) -> Any:
        """The normalised value, or None after recording a problem."""

    def schema(self) -> Schema: ...


def suggest(word: str, valid: Iterable[str]) -> str:
    """A fix that names the nearest valid word, or all of them when none is near."""
    words = list(valid)
    if nearest := difflib.get_close_matches(word[:100].lower().replace("_", "-"), words, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return "Use one of " + ", ".join(f"`{each}`" for each in words[:25]) + "."


def _describe(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None or (isinstance(value, str) and not value.strip()):
        return "nothing"
    return f"`{str(value).lower() if isinstance(value, bool) else str(value)[:80]}`"


@dataclass(frozen=True)
class Text:
    """Text, converted by `parse`, whose ValueError gives the cause and then the fix."""

    wanted: str = "text"
    fix: str = "Write it as one value, in quotes if it holds `: ` or starts with a symbol."
    pattern: str | None = None
    parse: Callable[[str], Any] = str

    def read(self, value: Any, place: Place) -> Any:
        # `run: true` and `variants: [3.10]` mean what was typed.
        text = value if isinstance(value, str) else place.document.spelling(*place.keys)
        if value is None or text is None or not self._fits(text.strip()):
            place.expect(self.wanted, value, self.fix)
            return None
        try:
            return self.parse(text.strip())
        except ValueError as error:
            cause, _, fix = str(error).rpartition(". ")
            place.refuse(f"In {place}: {cause}.", fix)
            return None

    def schema(self) -> Schema:
        schema = {"type": ["string", "number", "boolean"], "pattern": self.pattern or r"\S"}
        if self.pattern:
            examples = {"string": "", "number": "1", "boolean": "true"}
            schema["type"] = [
                name for name, text in examples.items() if not text or self._fits(text)
            ]
        return schema

    def _fits(self, text: str) -> bool:
        if not text or "\0" in text:
            return False
        return self.pattern is None or re.search(self.pattern, text) is not None


@dataclass(frozen=True)
class Choice:
    options: tuple[str, ...]

    def read(self, value: Any, place: Place) -> Any:
        if value in self.options:
            return value
        wanted = " or ".join(f"`{option}`" for option in self.options)
        place.expect(wanted, value, suggest(value if isinstance(value, str) else "", self.options))
        return None

    def schema(self) -> Schema:
        return {"enum": list(self.options)}


@dataclass(frozen=True)
class Count:
    """A whole number from 1 up, quoted or not."""

    wanted: str
    fix: str
    maximum: int = 10**12 - 1

    def read(self, value: Any, place: Place) -> Any:
        if re.fullmatch(r"[1-9][0-9]{0,11}", str(value)) and int(value) <= self.maximum:
            return int(value)
        place.expect(self.wanted, value, self.fix)
        return None

    def schema(self) -> Schema:
        number = {"type": "integer", "minimum": 1, "maximum": self.maximum}
        quoted = "^1$" if self.maximum == 1 else "^[1-9][0-9]{0,11}$"
        return {"anyOf": [number, {"type": "string", "pattern": quoted}]}


@dataclass(frozen=True)
class Flag:
    def read(self, value: Any, place: Place) -> Any:
        if isinstance(value, bool):
            return value
        place.expect("`true` or `false`", value, "Write one of the two, without quotes.")
        return None

    def schema(self) -> Schema:
        return {"type": "boolean"}


@dataclass(frozen=True)
class ListOf:
    """A list without repeats. One item alone stands for a list of it."""

    item: Shape
    may_be_empty: bool = True

    def read(self, value: Any, place: Place) -> Any:
        if not isinstance(value, list):
            items = [self.item.read(value, place)]
        elif len(value) > MAX_ENTRIES:
            place.refuse(f"There are more than {MAX_ENTRIES} entries in {place}.", "Use fewer.")
            return None
        else:
            items = [self.item.read(item, place / index) for index, item in enumerate(value)]
        if not items and not self.may_be_empty:
            place.refuse(f"The list {place} is empty.", "Add an entry, or remove the key.")
        return [
            item for at, item in enumerate(items) if item is not None and item not in items[:at]
        ]

    def schema(self) -> Schema:
        item = self.item.schema()
        array = {"type": "array", "items": item, "maxItems": MAX_ENTRIES}
        return {"anyOf": [array if self.may_be_empty else {**array, "minItems": 1}, item]}


@dataclass(frozen=True)
class Key:
    shape: Shape
    description: str


@dataclass(frozen=True)
class Record:
    """A mapping with fixed keys, read under the models' field names. A blank key is unset."""

    keys: Mapping[str, Key]
    required: tuple[str, ...] = ()
    # The key whose value may stand for the whole mapping.
    shorthand: str | None = None
    # Fixes for keys that are not valid, but that people bring from elsewhere.
    hints: Mapping[str, str] = field(default_factory=dict)

    def read(self, value: Any, place: Place) -> Any:
        if self.shorthand and not isinstance(value, dict):
            return {self.shorthand: self.keys[self.shorthand].shape.read(value, place)}
        if not isinstance(value, dict):
            first = next(iter(self.keys))
            place.expect("a mapping", value, f"Write `key: value` lines, such as `{first}: …`.")
            return None
        for key in self.required:
            if value.get(key) is None:
                place.refuse(f"`{key}` is missing in {place}.", self.keys[key].description)
        fields = {}
        for key, item in value.items():
            if key not in self.keys:
                (place / key).refuse(f"Unknown key `{key[:80]}` in {place}.", self._fix(key))
            elif item is not None:
                fields[key.replace("-", "_")] = self.keys[key].shape.read(item, place / key)
        return {name: item for name, item in fields.items() if item is not None}

    def schema(self) -> Schema:
        properties = {name: self._property(name) for name in self.keys}
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        if self.required:
            schema["required"] = list(self.required)
        return (
            {"anyOf": [schema, self.keys[self.shorthand].shape.schema()]}
            if self.shorthand
            else schema
        )

    def _property(self, name: str) -> Schema:
        key = self.keys[name]
        schema = key.shape.schema()
        if name not in self.required:
            schema = {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}]}
        return {"description": key.description, **schema}

    def _fix(self, key: str) -> str:
        if key == "<<":
            return "YAML 1.2 has no merge key: write the keys out, or alias single values."
        return self.hints.get(key) or suggest(key, self.keys)


@dataclass(frozen=True)
class Named:
    """A mapping whose keys the user chooses."""

    name_pattern: str
    name_fix: str
    item: Shape

    def read(self, value: Any, place: Place) -> Any:
        if not isinstance(value, dict):
            place.expect("a mapping", value, "Write each as `name:`, with its keys below it.")
            return None
        if len(value) > MAX_ENTRIES:
            place.refuse(f"There are more than {MAX_ENTRIES} entries in {place}.", "Use fewer.")
            return None
        for name in value:
            if not re.fullmatch(self.name_pattern, name):
                (place / name).refuse(f"`{name[:80]}` is not a name for {place}.", self.name_fix)
        return {name: self.item.read(item, place / name) or {} for name, item in value.items()}

    def schema(self) -> Schema:
        return {
            "type": "object",
            "propertyNames": {"pattern": self.name_pattern},
            "additionalProperties": self.item.schema(),
            "maxProperties": MAX_ENTRIES,
        }
