"""Chains of events for tests."""

from datetime import UTC, datetime, timedelta

from truegreen_core.history.chain import ChainHead, Entry, canonical_digest
from truegreen_core.history.recording import work_event

START = datetime(2026, 1, 5, tzinfo=UTC)


def work(event_type, **fields):
    return work_event({"type": event_type, **fields}).model_dump(mode="json")


def chain_of(*events, after=None):
    """Well-hashed entries around any JSON, a second apart, as another version might write them."""
    head, entries = after or ChainHead(), []
    for event in events:
        at = START + timedelta(seconds=head.sequence)
        content = {
            "sequence": head.sequence + 1,
            "previous": head.hash,
            "recorded_at": at.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "event": event,
        }
        entries.append(Entry(**content, hash=canonical_digest(content)))
        head = entries[-1].head
    return entries
