"""Entries that each commit to all before them. The App and the local ledger share this format."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import rfc8785

from truegreen_core.errors import TruegreenError
from truegreen_core.model import Frozen

GENESIS = "0" * 64


class Event(Frozen):
    """The base of every declared event shape. Each fixes `type` to its own literal."""

    type: str


class ChainHead(Frozen):
    sequence: int = 0
    hash: str = GENESIS


class Entry(Frozen):
    """The time and the event stay as they were written, because the hash covers their spelling."""

    sequence: int
    previous: str
    recorded_at: str
    event: dict[str, Any]
    hash: str

    @property
    def head(self) -> ChainHead:
        return ChainHead(sequence=self.sequence, hash=self.hash)


class BrokenChainError(TruegreenError):
    def __init__(self, sequence: int, cause: str) -> None:
        super().__init__(f"The ledger is broken at entry {sequence}: {cause}.")
        self.sequence = sequence


def canonical_digest(value: Any) -> str:
    """SHA-256 over the RFC 8785 form of a JSON value."""
    return hashlib.sha256(rfc8785.dumps(value)).hexdigest()


def next_entry(head: ChainHead, event: Event, at: datetime) -> Entry:
    content: dict[str, Any] = {
        "sequence": head.sequence + 1,
        "previous": head.hash,
        "recorded_at": at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "event": event.model_dump(mode="json"),
    }
    return Entry(**content, hash=canonical_digest(content))


def verify_chain(entries: Iterable[Entry], after: ChainHead | None = None) -> ChainHead:
    """Check entries one at a time, in constant memory, and return the head that they lead to."""
    head = after or ChainHead()
    for entry in entries:
        expected = head.sequence + 1
        if entry.sequence != expected:
            raise BrokenChainError(
                expected, f"entry {entry.sequence} stands there, so one was removed or moved"
            )
        if entry.previous != head.hash:
            raise BrokenChainError(expected, "it does not follow from the entry before it")
        if not _matches_its_hash(entry):
            raise BrokenChainError(expected, "its content was edited")
        head = entry.head
    return head


def _matches_its_hash(entry: Entry) -> bool:
    content = {name: value for name, value in entry if name != "hash"}
    try:
        return canonical_digest(content) == entry.hash
    except rfc8785.CanonicalizationError:
        return False
