"""One way in which a ledger, or what is stored beside it, is not as it was written."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    code: str
    cause: str
    sequence: int | None = None  # None if no single entry is at fault

    def __str__(self) -> str:
        place = "" if self.sequence is None else f"Entry {self.sequence}: "
        return f"{place}{self.cause} ({self.code})"
