"""How an entry from a developer's ledger stands in the repository's history."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from truegreen_core.history.chain import Entry, Event


class EntrySynced(Event):
    """The App verified that this user sent this entry. Its content is self-reported."""

    type: Literal["entry_synced"] = "entry_synced"
    user: str
    user_id: int
    clone: str
    entry: Entry


class SyncedReceiptRefused(Event):
    """It stays in the history as self-reported, and is not evidence."""

    type: Literal["synced_receipt_refused"] = "synced_receipt_refused"
    id: str
    user: str
    code: str
    cause: str


@dataclass(frozen=True)
class Happening:
    """An event as a reader wants it, whichever ledger it began in."""

    event: Mapping[str, Any]
    recorded_at: str  # by the sender's clock, if it was synced
    synced_by: str | None = None

    @property
    def type(self) -> str:
        return str(self.event.get("type"))


def happening(entry: Entry) -> Happening:
    if entry.event.get("type") != "entry_synced":
        return Happening(entry.event, entry.recorded_at)
    original = entry.event["entry"]
    return Happening(original["event"], original["recorded_at"], entry.event["user"])
