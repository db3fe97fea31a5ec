"""Picks the events that this version understands out of ledger entries."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from pydantic import ValidationError

from truegreen_core.history.chain import Entry, Event
from truegreen_core.history.run_events import VerificationExecuted
from truegreen_core.receipts.receipt import RunReceipt

Shape = TypeVar("Shape", bound=Event)


def event_of(entry: Entry, shape: type[Shape]) -> Shape | None:
    """None for another type of event, and for one that a newer version wrote in a newer format."""
    if entry.event.get("type") != shape.model_fields["type"].default:
        return None
    try:
        # A newer version may have added fields. They stay in the entry.
        return shape.model_validate(entry.event, extra="ignore")
    except ValidationError:
        return None


def receipts_in(entries: Iterable[Entry]) -> Iterator[RunReceipt]:
    for entry in entries:
        if event := event_of(entry, VerificationExecuted):
            yield event.receipt
