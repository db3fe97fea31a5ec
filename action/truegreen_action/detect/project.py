"""A folder of the working tree, as the detectors see it."""

import json
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from truegreen_action.git.repository import Repository
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.policy.inputs.listing import path_text

_MAX_DEPTH = 3
# What lies in these is not the repository's own code, or not code that it tests.
_FOREIGN = re.compile(
    r"(?:^|/)(?:\.[^/]+|node_modules|vendor|third[_-]party|venv|site-packages|testdata|fixtures"
    r"|__fixtures__|examples?|samples?|templates?)/"
)
# A folder's name goes into globs and workflows, where other characters have a meaning.
_PLAIN_FOLDER = re.compile(r"(?:\w[\w.@+ -]*/|@[\w.-]+/)*")


@dataclass(frozen=True)
class Project:
    root: Path
    # Every file that git tracks or would add, from the root.
    all_files: frozenset[str]
    # Empty for the root, and otherwise ending in a slash.
    prefix: str = ""

    @classmethod
    def of(cls, repository: Repository) -> Self:
        listed = repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return cls(repository.root, frozenset(path_text(listed).split("\0")[:-1]))

    @property
    def directory(self) -> str:
        return self.prefix.rstrip("/") or "."

    @property
    def name(self) -> str:
        return (self.root / self.prefix).name

    def at(self, prefix: str) -> "Project":
        return Project(self.root, self.all_files, prefix)

    def upwards(self) -> list["Project"]:
        """This folder, then each one above it."""
        parts = self.prefix.split("/")[:-1]
        depths = range(len(parts), -1, -1)
        return [self.at("".join(f"{part}/" for part in parts[:depth])) for depth in depths]

    def has(self, *names: str) -> bool:
        paths = (self.prefix + name for name in names)
        return any(path in self.all_files and (self.root / path).is_file() for path in paths)

    def files(self, pattern: str) -> list[str]:
        """This folder's own files in which the pattern is found, by their paths from here."""
        found = re.compile(pattern).search
        inside = (f.removeprefix(self.prefix) for f in self.all_files if f.startswith(self.prefix))
        return sorted(path for path in inside if found(path) and not _FOREIGN.search(path))

    def folders_with(self, names: Iterable[str]) -> list["Project"]:
        """The folders that hold one of these files, each before those inside it."""
        paths = self.files(rf"(?:^|/)(?:{'|'.join(map(re.escape, names))})$")
        prefixes = {path[: path.rfind("/") + 1] for path in paths if (self.root / path).is_file()}
        return [
            self.at(prefix)
            for prefix in sorted(prefixes)
            if prefix.count("/") <= _MAX_DEPTH and _PLAIN_FOLDER.fullmatch(prefix)
        ]

    def text(self, name: str) -> str:
        """Empty if there is no such file."""
        if not self.has(name):
            return ""
        content = (self.root / self.prefix / name).read_bytes()
        return content.decode(json.detect_encoding(content), errors="replace")

    def data(self, name: str) -> dict[str, Any]:
        """A TOML or JSON manifest; empty if there is none. Raises InvalidFileError."""
        if not self.has(name):
            return {}
        try:
            value = (tomllib if name.endswith(".toml") else json).loads(self.text(name))
        except (ValueError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))
            cause, fix = (
                f"It cannot be read: {error}.",
                "Repair it, and run `truegreen init` again.",
            )
            problem = Problem(self.prefix + name, int(line[1]) if line else None, cause, fix)
            raise InvalidFileError([problem]) from None
        return table(value)


def table(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under these keys. Whatever is missing or has another shape is an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
