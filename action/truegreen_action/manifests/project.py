"""A folder of the working tree, with the files and manifests in it."""

import json
import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import normpath
from typing import Any, Self

from truegreen_action.git.repository import Repository
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.policy.inputs.listing import path_text

_MAX_DEPTH = 3
# What lies in these is not the repository's own code, or not code that it tests.
_FOREIGN = re.compile(
    r"(?:^|/)(?:\.[^/]+|node_modules|vendor|third[_-]party|venv|site-packages|testdata|fixtures"
    r"|__fixtures__|_?examples?|samples?|templates?)/"
)
_EXAMPLES = re.compile(r"(?<![^/])(?:_?examples?|samples?)/")
# A folder's name goes into globs and workflows, where other characters have a meaning.
_PLAIN_FOLDER = re.compile(r"(?:\w[\w.@+ -]*/|@[\w.-]+/)*")


@dataclass(frozen=True)
class Project:
    root: Path
    # Every file that git tracks or would add, from the root, in order.
    all_files: tuple[str, ...] = field(compare=False, repr=False)
    # Empty for the root, and otherwise ending in a slash.
    prefix: str = ""

    @classmethod
    def of(cls, repository: Repository) -> Self:
        listed = repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return cls(repository.root, tuple(sorted(set(path_text(listed).split("\0")[:-1]))))

    @property
    def directory(self) -> str:
        return self.prefix.rstrip("/") or "."

    @property
    def name(self) -> str:
        return (self.root / self.prefix).name

    @property
    def is_own(self) -> bool:
        """Whether it holds the repository's own code, under a name that is safe to write down."""
        return bool(_PLAIN_FOLDER.fullmatch(self.prefix)) and not _FOREIGN.search(self.prefix)

    @property
    def is_own_or_example(self) -> bool:
        """A workspace that lists an example builds and tests it. A template or fixture is data."""
        return self.at(_EXAMPLES.sub("", self.prefix)).is_own

    def at(self, prefix: str) -> "Project":
        return Project(self.root, self.all_files, prefix)

    def below(self, path: str) -> "Project":
        """The folder that a relative path names, which need not exist."""
        folder = normpath(self.prefix + path.replace("\\", "/"))
        return self.at("" if folder == "." else f"{folder}/")

    def upwards(self) -> list["Project"]:
        """This folder, then each one above it."""
        parts = self.prefix.split("/")[:-1]
        depths = range(len(parts), -1, -1)
        return [self.at("".join(f"{part}/" for part in parts[:depth])) for depth in depths]

    def has(self, *names: str) -> bool:
        paths = (self.prefix + name for name in names)
        return any(path in self.starting_with(path)[:1] and self._exists(path) for path in paths)

    def starting_with(self, start: str) -> tuple[str, ...]:
        """The files whose path from the root starts so."""
        first, end = (bisect_left(self.all_files, each) for each in (start, f"{start}\U0010ffff"))
        return self.all_files[first:end]

    def files(self, pattern: str) -> list[str]:
        """This folder's own files in which the pattern is found, by their paths from here."""
        found = re.compile(pattern).search
        inside = (path.removeprefix(self.prefix) for path in self.starting_with(self.prefix))
        return [path for path in inside if found(path) and not _FOREIGN.search(path)]

    def folders_with(self, names: Iterable[str]) -> list["Project"]:
        """The folders that hold one of these files, each before those inside it."""
        paths = self.files(rf"(?:^|/)(?:{'|'.join(map(re.escape, names))})$")
        prefixes = {path[: path.rfind("/") + 1] for path in paths if self._exists(path)}
        return [
            self.at(prefix)
            for prefix in sorted(prefixes)
            if prefix.count("/") <= _MAX_DEPTH and _PLAIN_FOLDER.fullmatch(prefix)
        ]

    def text(self, name: str) -> str:
        """Empty if there is no such file."""
        if not self.has(name):
            return ""
        try:
            content = (self.root / self.prefix / name).read_bytes()
        except OSError as error:
            raise self.unreadable(name, str(error.strerror)) from None
        text = content.decode(json.detect_encoding(content), errors="replace")
        return re.sub(r"\r\n?", "\n", text)

    def data(self, name: str) -> dict[str, Any]:
        """A TOML, YAML or JSON manifest; empty if there is none. Raises InvalidFileError."""
        if not self.has(name):
            return {}
        if name.endswith(".yaml"):
            return table(load_yaml(self.prefix + name, self.text(name)).data)
        try:
            return table((tomllib if name.endswith(".toml") else json).loads(self.text(name)))
        except (ValueError, RecursionError) as error:
            raise self.unreadable(name, str(error)) from None

    def unreadable(self, name: str, cause: str) -> InvalidFileError:
        line = re.search(r"line +(\d+)", cause)
        cause, fix = f"It cannot be read: {cause}.", "Repair it, and run the command again."
        return InvalidFileError([Problem(self.prefix + name, line and int(line[1]), cause, fix)])

    def _exists(self, path: str) -> bool:
        return (self.root / path).is_file()


def texts(value: object) -> list[str]:
    """The strings of a list, or the one that stands in its place."""
    return [each for each in (value if isinstance(value, list) else [value]) if type(each) is str]


def table(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under these keys. Whatever is missing or has another shape is an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
