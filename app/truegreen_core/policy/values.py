"""The types of the policy's fields that a file writes in another way than they are stored."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Any

from truegreen_core.policy.count_pattern import parse_count
from truegreen_core.policy.durations import DURATION_PATTERN, parse_duration
from truegreen_core.policy.globs import expand_glob, split_globs
from truegreen_core.policy.reader import MAX_ENTRIES, Notation, Place, Schema, read
from truegreen_core.policy.selectors import WORKFLOWS_FOLDER, parse_selector

_LOGIN = r"[A-Za-z0-9][A-Za-z0-9_-]*"
_IN_WORKFLOWS = r"(?:\.github/workflows/)?"


@dataclass(frozen=True)
class Text(Notation):
    """Text, converted by `parse`, whose ValueError gives the cause and then the fix."""

    wanted: str = "text"
    fix: str = "Write it as one value, in quotes if it holds `: ` or starts with a symbol."
    pattern: str | None = None
    parse: Callable[[str], Any] = str

    def read(self, kind: Any, value: Any, place: Place) -> Any:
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

    def __get_pydantic_json_schema__(self, *_: Any) -> Schema:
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
class Count(Notation):
    """A whole number from 1 up, quoted or not."""

    wanted: str
    fix: str
    maximum: int = 10**12 - 1

    def read(self, kind: Any, value: Any, place: Place) -> Any:
        if re.fullmatch(r"[1-9][0-9]{0,11}", str(value)) and int(value) <= self.maximum:
            return int(value)
        place.expect(self.wanted, value, self.fix)
        return None

    def __get_pydantic_json_schema__(self, *_: Any) -> Schema:
        number = {"type": "integer", "minimum": 1, "maximum": self.maximum}
        quoted = "^1$" if self.maximum == 1 else "^[1-9][0-9]{0,11}$"
        return {"anyOf": [number, {"type": "string", "pattern": quoted}]}


class NotEmpty(Notation):
    """Of a list."""

    def read(self, kind: Any, value: Any, place: Place) -> Any:
        if value == []:
            place.refuse(f"The list {place} is empty.", "Add an entry, or remove the key.")
        return read(kind, value, place)

    def __get_pydantic_json_schema__(self, core: Any, inner: Callable[[Any], Schema]) -> Schema:
        return {**inner(core), "minItems": 1}


def _globs(text: str) -> list[str]:
    globs = split_globs(text)
    if not globs:
        raise ValueError("there is no pattern. Write one on each line, or remove the key.")
    if len(globs) > MAX_ENTRIES:
        raise ValueError(f"there are more than {MAX_ENTRIES} patterns. Use fewer.")
    for glob in globs:
        expand_glob(glob)
    return globs


def _selector(text: str) -> str:
    selector = parse_selector(text)
    if not re.search(r"\.ya?ml$|[]*?}]$", selector.file):
        raise ValueError(f"`{text[:80]}` names no workflow file. Write `ci.yml` or `ci.yml:test`.")
    expand_glob(selector.file)
    if not selector.job:
        return selector.file
    # Each key is also matched alone, which braces around a `/` would defeat.
    for part in (selector.job, *selector.job.split("/")):
        expand_glob(part)
    return f"{selector.file}:{selector.job}"


def relative_path(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or re.search(r"\\|^[A-Za-z]:", text):
        raise ValueError(
            f"`{text[:80]}` is not a path inside the repository."
            " Write it from the repository's root, with `/` between folders."
        )
    return str(path)


def _positive_duration(text: str) -> float:
    if not (seconds := parse_duration(text)):
        raise ValueError("the duration is zero. Give a longer one, or remove the key.")
    return seconds


_DURATION = ("a duration", "Write a number and a unit, such as `90s`, `10m` or `7d`.")
_SELECTOR = Text(
    "`FILE` or `FILE:JOB-KEY`",
    "Write it as `ci.yml` or `ci.yml:test`, with no space after the colon.",
    rf"^{_IN_WORKFLOWS}[^:/]+(?::[^:\s]+)?$",
    _selector,
)
_VARIABLE = Text(
    "the names of variables",
    "List names only, such as `[TZ]`, and set their values in `run` or in the workflow.",
    r"^[A-Za-z_][A-Za-z0-9_]*$",
)
_WORKFLOW_FILE = Text(
    "a workflow's file name",
    "Write it as `ci.yml`.",
    rf"^{_IN_WORKFLOWS}[^/*]+\.ya?ml$",
    lambda text: text.removeprefix(WORKFLOWS_FOLDER),
)
_CHECK_NAME = Text(
    "a name",
    "Use up to 100 letters, digits and `_ . : / -`, starting with a letter or digit.",
    r"^[A-Za-z0-9_][A-Za-z0-9_.:/-]{0,99}$",
)
_APPROVER = Text(
    "a login or `@org/team`",
    'Write `octocat`, or `"@acme/platform"` in quotes, with the team\'s name as in its address.',
    rf"^(?:@?{_LOGIN}(?:\[bot\])?|@{_LOGIN}/[A-Za-z0-9_][A-Za-z0-9_.-]*)$",
    lambda text: text if "/" in text else text.removeprefix("@"),
)
_GLOB = Text("a glob", 'Write it in quotes, such as `"src/**"`.', parse=_globs)
_COUNT_PATTERN = Text("a regular expression", "Write it in single quotes.", parse=parse_count)

Texts = tuple[Annotated[str, Text()], ...]
Globs = tuple[Annotated[str, _GLOB], ...]
Selectors = tuple[Annotated[str, _SELECTOR], ...]
Approvers = tuple[Annotated[str, _APPROVER], ...]
Variables = tuple[Annotated[str, _VARIABLE], ...]
Seconds = Annotated[float, Text(*_DURATION, DURATION_PATTERN, parse_duration)]
PositiveSeconds = Annotated[float, Text(*_DURATION, DURATION_PATTERN, _positive_duration)]
Folder = Annotated[str, Text("a folder", parse=relative_path)]
WorkflowFile = Annotated[str, _WORKFLOW_FILE]  # its name under .github/workflows
CheckName = Annotated[str, _CHECK_NAME]
CountPattern = Annotated[str, _COUNT_PATTERN]
