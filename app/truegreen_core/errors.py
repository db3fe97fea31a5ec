"""The errors that reach a user as a message instead of a traceback."""

from collections.abc import Sequence
from dataclasses import dataclass


class TruegreenError(Exception):
    """A failure with a known cause. Its text names the cause and what to do."""


@dataclass(frozen=True)
class Problem:
    """One fault in a file that a user wrote."""

    path: str
    line: int | None
    cause: str
    fix: str = ""

    @property
    def location(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"

    def __str__(self) -> str:
        return f"{self.location}: {self.cause} {self.fix}".rstrip()


class InvalidFileError(TruegreenError):
    """A policy, workflow or action file that cannot be used."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(str(problem) for problem in problems))
        self.problems = tuple(problems)
