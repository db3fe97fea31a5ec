"""A bound on the work that one workflow may cause.

Anchors, matrices and calls multiply each other, so a small file could otherwise take hours.
"""

from truegreen_core.errors import InvalidFileError, Problem

MAX_WORK = 3_000_000


class Budget:
    """A unit of work is about one character to evaluate."""

    def __init__(self) -> None:
        self._spent = 0

    def spend(self, work: int, path: str, line: int | None) -> None:
        self._spent += work
        if self._spent > MAX_WORK:
            cause = "The matrices and expressions up to this job are too large to expand."
            fix = "Shorten them, or split the workflow."
            raise InvalidFileError([Problem(path, line, cause, fix)])
