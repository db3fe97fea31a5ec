"""Sends the entries that the App lacks, in order. The App's position is the only bookmark."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from truegreen_action.ledger.ledger import DamagedLedgerError, Ledger
from truegreen_action.remote.client.errors import UnavailableError
from truegreen_action.remote.clone import clone_id
from truegreen_action.remote.connection import Connection
from truegreen_core.errors import TruegreenError
from truegreen_core.exchange.sync import (
    ENTRIES_ROUTE,
    LEASE_ROUTE,
    MAX_BATCH_ENTRIES,
    NEW_CHAIN,
    START_AFRESH,
    Acknowledgement,
    Batch,
    Lease,
    Remark,
    hold_for_version,
)
from truegreen_core.history.chain import BrokenChainError, ChainHead, Entry, verify_chain

# Small enough for a slow line within the timeout. A larger entry travels alone.
_USUAL_BATCH_BYTES = 512 * 1024
_ENVELOPE_BYTES = 64


class ForkError(TruegreenError):
    def __init__(self, sequence: int) -> None:
        super().__init__(
            f"The App has an entry {sequence} for this clone that this ledger does not have. "
            f"{NEW_CHAIN} (chain-forked)"
        )


@dataclass
class Synced:
    interface_version: int
    position: int  # how many entries the App has
    entries: int  # how many the ledger has
    sent: int = 0
    held: Remark | None = None
    # Receipts that the App keeps as history, but that are not evidence, or not yet.
    remarks: list[Remark] = field(default_factory=list)


def sync_ledger(ledger: Ledger, connection: Connection) -> Synced:
    """Raises TruegreenError. Whatever was acknowledged before that stays sent."""
    clone = clone_id(ledger)
    client, route = connection.client, connection.route(ENTRIES_ROUTE.format(clone=clone))
    lease = client.post(connection.route(LEASE_ROUTE.format(clone=clone))).read(Lease)
    # Read after the lease, so that another sync of this ledger cannot put the App ahead of it.
    newest = next(ledger.newest_first(), None)
    last, start = newest.head if newest else ChainHead(), lease.position.head
    synced = Synced(lease.interface_version, start.sequence, last.sequence)
    if last == start:
        return synced
    if last.sequence <= start.sequence:
        raise ForkError(start.sequence)
    for batch in _batches(_sendable(_between(ledger, start, last), lease, synced), lease):
        answer = client.post(route, Batch(entries=batch)).read(Acknowledgement)
        synced.sent += answer.stored
        synced.position = answer.position.sequence
        synced.remarks += answer.remarks
        if answer.held:
            synced.held = answer.held
            break
        if synced.position < batch[-1].sequence:
            raise UnavailableError(f"{client.url} took only part of a batch. Sync again.")
    return synced


def _between(ledger: Ledger, start: ChainHead, last: ChainHead) -> Iterator[Entry]:
    head = start
    for entry in islice(ledger.entries(), start.sequence, last.sequence):
        if head == start and entry.previous != start.hash:
            ledger.verify()  # damage is the better explanation, if there is any
            raise ForkError(start.sequence)
        try:
            head = verify_chain([entry], after=head)
        except BrokenChainError as broken:
            raise DamagedLedgerError(broken, ledger.folder) from None
        yield entry


def _sendable(entries: Iterable[Entry], lease: Lease, synced: Synced) -> Iterator[Entry]:
    """Stops at the first entry that this App cannot take, and says why in `synced`."""
    for entry in entries:
        if held := hold_for_version(entry, lease.interface_version) or _too_large(entry, lease):
            synced.held = held
            return
        yield entry


def _too_large(entry: Entry, lease: Lease) -> Remark | None:
    if _size(entry) <= lease.max_bytes:
        return None
    cause = f"It is larger than the {lease.max_bytes:,} bytes that the App takes at once."
    return Remark(sequence=entry.sequence, code="entry-too-large", cause=cause, remedy=START_AFRESH)


def _batches(entries: Iterable[Entry], lease: Lease) -> Iterator[tuple[Entry, ...]]:
    most = min(lease.max_entries, MAX_BATCH_ENTRIES)
    room = min(lease.max_bytes, _USUAL_BATCH_BYTES)
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        if batch and (len(batch) == most or size + _size(entry) > room):
            yield tuple(batch)
            batch, size = [], 0
        batch.append(entry)
        size += _size(entry)
    if batch:
        yield tuple(batch)


def _size(entry: Entry) -> int:
    return len(entry.model_dump_json().encode()) + _ENVELOPE_BYTES
