"""Reads a document by a model's fields, and reports each problem with its line and a fix.

pydantic validates single values here, and the whole once it has been laid over its parent.
Mappings and lists are walked, since a file with faults or inherited keys is only part of a model.
"""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import EnumType
from functools import cache
from types import NoneType
from typing import Annotated, Any, ClassVar, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from truegreen_core.documents.yaml import Document
from truegreen_core.errors import Problem
from truegreen_core.model import Frozen

MAX_ENTRIES = 500
_NO_MERGE_KEY = "YAML 1.2 has no merge key: write the keys out, or alias single values."

Schema = dict[str, Any]


class Section(Frozen):
    """A mapping in the file. Each field with a description is a key, with `-` for `_`."""

    # The key whose value may stand for the whole mapping.
    shorthand: ClassVar[str | None] = None
    # Keys without a default that the parent policy may supply.
    inheritable: ClassVar[tuple[str, ...]] = ()
    # Fixes for keys that are not valid, but that people bring from elsewhere.
    hints: ClassVar[Mapping[str, str]] = {}
    # Groups of keys. A mapping has those of one group, less the optional ones, and of no other.
    forms: ClassVar[tuple[tuple[str, ...], ...]] = ()
    optional_in_forms: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def field_names(cls) -> dict[str, str]:
        """By key. The field of a key that is a Python keyword ends in `_`."""
        names = (name for name, field in cls.model_fields.items() if field.description)
        return {name.rstrip("_").replace("_", "-"): name for name in names}

    @classmethod
    def file_keys(cls) -> dict[str, FieldInfo]:
        return {key: cls.model_fields[name] for key, name in cls.field_names().items()}

    @classmethod
    def required_keys(cls, form: Iterable[str] = ()) -> list[str]:
        keys = cls.file_keys().items()
        always = [key for key, field in keys if field.is_required() and key not in cls.inheritable]
        return always + [key for key in form if key not in cls.optional_in_forms]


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


class Notation:
    """In `Annotated`, how a file writes a type. Stored policies are read without it."""

    def read(self, kind: Any, value: Any, place: Place) -> Any:
        return read(kind, value, place)


def read(kind: Any, value: Any, place: Place) -> Any:
    """The normalised value, or None after recording a problem. A section becomes a dict."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated and isinstance(arguments[-1], Notation):
        return arguments[-1].read(arguments[0], value, place)
    if NoneType in arguments:
        return read(arguments[0], value, place)
    if origin is tuple:
        return _list(arguments[0], value, place)
    if origin is dict and isinstance(arguments[0], EnumType):
        return _keys(dict.fromkeys(map(str, arguments[0]), arguments[1]), {}, value, place)
    if origin is dict:
        return _named(arguments[0].__metadata__[0], arguments[1], value, place)
    if isinstance(kind, type) and issubclass(kind, Section):
        return _section(kind, value, place)
    return _single(kind, value, place)


def _section(section: type[Section], value: Any, place: Place) -> Any:
    fields = section.file_keys()
    kinds = {key: field.rebuild_annotation() for key, field in fields.items()}
    if isinstance(value, dict):
        for key in section.required_keys(_form(section, value, place)):
            if value.get(key) is None:
                place.refuse(f"`{key}` is missing in {place}.", str(fields[key].description))
    elif section.shorthand:
        return {section.shorthand: read(kinds[section.shorthand], value, place)}
    found = _keys(kinds, section.hints, value, place)
    names = section.field_names()
    return found and {names[key]: item for key, item in found.items()}


def _form(section: type[Section], value: dict[str, Any], place: Place) -> tuple[str, ...]:
    """The form whose first key is there, else the one with more keys. Empty if two are mixed."""

    def given(form: tuple[str, ...]) -> list[str]:
        return [key for key in form if value.get(key) is not None]

    meant = max(section.forms, key=lambda f: (f[0] in given(f), len(given(f))), default=())
    strays = [key for form in section.forms if form != meant for key in given(form)]
    for key in strays:
        forms = (" and ".join(f"`{k}`" for k in section.required_keys(f)) for f in section.forms)
        cause = f"`{key}` does not go with `{given(meant)[0]}` in {place}."
        (place / key).refuse(cause, f"Remove it. An entry has either {', or '.join(forms)}.")
    return () if strays else meant


def _keys(kinds: Mapping[str, Any], hints: Mapping[str, str], value: Any, place: Place) -> Any:
    """A mapping with fixed keys. A blank key is unset."""
    if not isinstance(value, dict):
        first = next(iter(kinds))
        place.expect("a mapping", value, f"Write `key: value` lines, such as `{first}: …`.")
        return None
    found = {}
    for key, item in value.items():
        if key not in kinds:
            fix = {"<<": _NO_MERGE_KEY, **hints}.get(key) or suggest(key, kinds)
            (place / key).refuse(f"Unknown key `{key[:80]}` in {place}.", fix)
        elif item is not None:
            found[key] = read(kinds[key], item, place / key)
    return {key: item for key, item in found.items() if item is not None}


def _named(names: Any, kind: Any, value: Any, place: Place) -> Any:
    """A mapping whose keys the user chooses. `names` is their `Text`."""
    if not isinstance(value, dict):
        place.expect("a mapping", value, "Write each as `name:`, with its keys below it.")
        return None
    if _is_too_long(value, place):
        return None
    for name in value:
        if not re.fullmatch(names.pattern, name):
            (place / name).refuse(f"`{name[:80]}` is not {names.wanted} for {place}.", names.fix)
    return {name: read(kind, item, place / name) or {} for name, item in value.items()}


def _list(kind: Any, value: Any, place: Place) -> Any:
    """A list without repeats. One item stands for a list of it, and may itself read as several."""
    if not isinstance(value, list):
        entries = [read(kind, value, place)]
    elif _is_too_long(value, place):
        return None
    else:
        entries = [read(kind, item, place / index) for index, item in enumerate(value)]
    items = (item for each in entries for item in (each if isinstance(each, list) else [each]))
    unique = {repr(sorted(e.items())) if isinstance(e, dict) else e: e for e in items}
    return [item for item in unique.values() if item is not None]


def _is_too_long(value: list[Any] | dict[str, Any], place: Place) -> bool:
    if len(value) > MAX_ENTRIES:
        place.refuse(f"There are more than {MAX_ENTRIES} entries in {place}.", "Use fewer.")
    return len(value) > MAX_ENTRIES


_adapter = cache(TypeAdapter[Any])


def _single(kind: Any, value: Any, place: Place) -> Any:
    try:
        return _adapter(kind).validate_python(value, strict=not isinstance(kind, EnumType))
    except ValidationError as error:
        schema = _adapter(kind).json_schema()
        if kind is bool:
            place.expect("`true` or `false`", value, "Write one of the two, without quotes.")
        elif options := [schema["const"]] if "const" in schema else schema.get("enum"):
            wanted = " or ".join(f"`{option}`" for option in options)
            place.expect(wanted, value, suggest(value if isinstance(value, str) else "", options))
        else:
            place.expect("another value", value, f"{error.errors()[0]['msg']}.")
        return None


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
