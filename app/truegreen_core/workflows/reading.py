"""A place in a workflow file: its value, and errors that give its line."""

from collections.abc import Mapping
from dataclasses import dataclass

from truegreen_core.documents.yaml import Document
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.workflows.expressions.values import is_primitive, to_text


@dataclass(frozen=True)
class Place:
    document: Document
    value: object
    keys: tuple[str | int, ...] = ()

    def __getitem__(self, key: str) -> "Place":
        value = self.value.get(key) if isinstance(self.value, Mapping) else None
        return Place(self.document, value, (*self.keys, key))

    @property
    def line(self) -> int | None:
        return self.document.line(*self.keys)

    @property
    def label(self) -> str:
        return ".".join(str(key) for key in self.keys)

    def refuse(self, cause: str, fix: str = "") -> InvalidFileError:
        return InvalidFileError([Problem(self.document.path, self.line, cause, fix)])

    def entries(self) -> dict[str, "Place"]:
        """A mapping's entries. Any other value has none."""
        return {key: self[key] for key in self.value} if isinstance(self.value, Mapping) else {}

    def items(self) -> list["Place"]:
        """A list's items. A single value stands for a list of one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        return [
            Place(self.document, item, (*self.keys, index)) for index, item in enumerate(self.value)
        ]

    def text(self) -> str | None:
        if not is_primitive(self.value):
            raise self.refuse(
                f"`{self.label}` must be text, not a list or a mapping.", "Put it in quotes."
            )
        return None if self.value is None else to_text(self.value)

    def texts(self) -> tuple[str, ...]:
        """A list of names, each as it is spelled: the branch `3.10` is not the number 3.1."""
        return tuple(
            self.document.spelling(*item.keys) or text
            for item in self.items()
            if (text := item.text()) is not None
        )
