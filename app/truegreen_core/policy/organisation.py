"""Reads `truegreen-org.yml`: an organisation's defaults, modes by name, and locks."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.policy.baseline import Baseline
from truegreen_core.policy.load import MAX_PROBLEMS, combined_problems
from truegreen_core.policy.locks import lockable_keys, with_implied
from truegreen_core.policy.policy import Mode, Policy
from truegreen_core.policy.reader import Place, Section, read, suggest
from truegreen_core.policy.references import Fields
from truegreen_core.policy.values import Count, NotEmpty, Text, Texts

_NAME = Text(
    "a repository's name",
    'Write one name for each entry, without the owner, such as `shop` or `"payments-*"`.',
    r"^[A-Za-z0-9_.*?-]{1,100}$",
    str.lower,
)


class _Named(Section):
    match: Annotated[tuple[Annotated[str, _NAME], ...], NotEmpty()] = Field(
        description="List the repositories' names, in which `*` and `?` are wildcards."
    )
    mode: Mode = Field(description="Add `mode: enforce` or `mode: report`.")


class _File(Section):
    hints: ClassVar = {
        **dict.fromkeys(Policy.file_keys(), "Move it under `defaults`."),
        "repos": "Did you mean `repositories`?",
    }

    version: Annotated[
        Literal[1], Count("`1`", "Write `version: 1`, or upgrade Truegreen.", maximum=1)
    ] = Field(1, description="The version of this format.")
    defaults: Policy = Field(default_factory=Policy, description="Any keys of a policy.")
    repositories: tuple[_Named, ...] = Field((), description="Modes by name. The last match wins.")
    locked: Texts = Field((), description="Keys that a repository may only tighten.")


@dataclass(frozen=True)
class Organisation:
    source: str
    defaults: Fields
    modes: tuple[tuple[str, Mode], ...]  # by a pattern of names
    locked: tuple[str, ...]

    def baseline(self, full_name: str) -> Baseline:
        name = full_name.rpartition("/")[2].lower()
        named = [{"mode": mode} for pattern, mode in self.modes if fnmatchcase(name, pattern)]
        defaults = self.defaults | (named[-1] if named else {})
        return Baseline(source=self.source, defaults=defaults, locked=self.locked)


@lru_cache(maxsize=64)
def load_organisation(source: str, content: bytes | str) -> Organisation:
    """Raises InvalidFileError."""
    problems: list[Problem] = []
    top = Place(load_yaml(source, content), problems)
    data = {} if top.document.data is None else top.document.data
    fields = read(_File, data, top) or {}
    defaults = fields.get("defaults", {})
    if "extends" in defaults:
        cause = "An organisation's defaults cannot extend a policy."
        (top / "defaults" / "extends").refuse(cause, "Copy that policy's keys into `defaults`.")
    problems += combined_problems(defaults, [top / "defaults"])
    known = lockable_keys(defaults.get("checks", {}))
    for index, key in enumerate(locked := fields.get("locked", [])):
        if key not in known:
            cause = f"`{key[:80]}` is no key of a policy, nor a check under `defaults`."
            (top / "locked" / index).refuse(cause, suggest(key, known))
    if problems:
        raise InvalidFileError(sorted(problems, key=lambda each: each.line or 0)[:MAX_PROBLEMS])
    implied = with_implied(locked, Policy.model_validate(defaults))
    return Organisation(source, defaults, _modes(data.get("repositories"), top), implied)


def _modes(written: Any, top: Place) -> tuple[tuple[str, Mode], ...]:
    """Read one by one: a list drops a repeated entry, and here the last one wins."""
    place = top / "repositories"
    if isinstance(written, list):
        entries = [read(_Named, each, place / index) for index, each in enumerate(written)]
    else:
        entries = [read(_Named, written, place)] if written else []
    return tuple((pattern, entry["mode"]) for entry in entries for pattern in entry["match"])
