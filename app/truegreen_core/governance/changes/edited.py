"""Both versions of a file, for the rules that must look around one difference."""

import posixpath
from dataclasses import dataclass
from typing import Any

from truegreen_core.governance.changes.differences import Difference
from truegreen_core.verdict.findings import quote

Mapping = dict[str, Any]


@dataclass(frozen=True)
class Edited:
    """`old` and `new` are reduced to their behaviour."""

    path: str
    old: Any
    new: Any
    written: Any  # the old version with its display names
    repository: str | None  # the `owner/name` that holds the file

    def jobs(self, edit: Difference) -> tuple[Mapping, Mapping]:
        """The old and the new job that holds the edit. For an action, the whole file."""
        if edit.job is None:
            return mapping(self.old), mapping(self.new)
        return mapping(jobs_of(self.old).get(edit.job)), mapping(jobs_of(self.new).get(edit.job))

    def owner(self, edit: Difference) -> str:
        """The subject of a sentence about the edit."""
        return quote(edit.job) if edit.job else file_name(self.path)


def file_name(path: str) -> str:
    folder, name = posixpath.split(path.partition("@")[0])
    return f"The action {quote(f'./{folder}')}" if name.startswith("action.") else quote(name)


def mapping(value: Any) -> Mapping:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def jobs_of(workflow: Any) -> Mapping:
    return mapping(mapping(workflow).get("jobs"))


def steps_of(holder: Any) -> list[Mapping]:
    """Of a job, or of an action."""
    steps = mapping(mapping(holder).get("runs", holder)).get("steps")
    return list(map(mapping, listed(steps)))
