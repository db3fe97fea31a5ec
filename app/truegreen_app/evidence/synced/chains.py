"""Verifies a batch of entries, and adds it to its clone's chain and the repository's history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus

from sqlmodel import Session

from truegreen_app.refusals import RefusedError
from truegreen_app.store.ledger.ledger import append_event
from truegreen_app.store.ledger.synced import (
    ChainKey,
    SyncedChainRow,
    extend_chain,
    lock_chain,
    place_in_history,
    stored_hash,
)
from truegreen_core.exchange.sync import NEW_CHAIN, Remark, reason_to_hold
from truegreen_core.history.chain import BrokenChainError, ChainHead, Entry, verify_chain
from truegreen_core.history.sync_events import EntrySynced


@dataclass(frozen=True)
class Vetted:
    """The part of a batch that the App can take, and why it ends there."""

    entries: Sequence[Entry]
    held: Remark | None


@dataclass(frozen=True)
class Taken:
    head: ChainHead
    stored: int
    # The entries that no chain had brought before, by their sequence in the history.
    new_entries: dict[int, Entry]


def vet(unverified: Sequence[Entry], interface_version: int) -> Vetted:
    """Check all that needs no database, so that no writer waits for it."""
    first = unverified[0]
    try:
        if first.sequence < 1:
            raise BrokenChainError(first.sequence, "entries are numbered from 1")
        verify_chain(unverified, after=ChainHead(sequence=first.sequence - 1, hash=first.previous))
    except BrokenChainError as broken:
        remedy = "Run `truegreen log --verify`."
        raise RefusedError("chain-broken", str(broken), remedy) from None
    for index, entry in enumerate(unverified):
        if held := reason_to_hold(entry, interface_version):
            return Vetted(unverified[:index], held)
    return Vetted(unverified, None)


def take(session: Session, key: ChainKey, login: str, vetted: Vetted, now: datetime) -> Taken:
    """Raises RefusedError for a gap or a fork, and then the transaction stores nothing."""
    chain = lock_chain(session, key, login, now)
    before, new_entries = chain.sequence, {}
    for entry in vetted.entries:
        if entry.sequence <= before:
            if stored_hash(session, key, entry.sequence) != entry.hash:
                raise _fork(entry.sequence)
            continue
        _require_next(chain, entry)
        place = place_in_history(session, key.repository_id, entry.hash)
        if place is None:
            place = _enter_in_history(session, chain, entry, now)
            new_entries[place] = entry
        extend_chain(session, chain, entry, place)
    return Taken(chain.head, chain.sequence - before, new_entries)


def _require_next(chain: SyncedChainRow, entry: Entry) -> None:
    if entry.sequence != chain.sequence + 1:
        cause = f"The App's next entry is {chain.sequence + 1}, and {entry.sequence} was sent."
        raise RefusedError("chain-gap", cause, "Run `truegreen sync` again.", HTTPStatus.CONFLICT)
    if entry.previous != chain.hash:
        raise _fork(chain.sequence)


def _fork(sequence: int) -> RefusedError:
    cause = f"The App has another entry {sequence} for this clone."
    return RefusedError("chain-forked", cause, NEW_CHAIN, HTTPStatus.CONFLICT)


def _enter_in_history(session: Session, chain: SyncedChainRow, entry: Entry, now: datetime) -> int:
    event = EntrySynced(user=chain.login, user_id=chain.user_id, clone=chain.clone, entry=entry)
    is_receipt = entry.event["type"] == "verification_executed"
    about = entry.event["receipt"] if is_receipt else entry.event
    return append_event(
        session,
        chain.repository_id,
        event,
        now,
        commit_sha=about.get("commit") or about.get("head_sha"),
        listed_as=entry.event["type"],
    ).sequence
