"""Adds a work event to the local ledger, for `truegreen record` and the MCP server."""

import secrets
from collections.abc import Mapping
from typing import Any

from truegreen_action.ledger.ledger import Ledger
from truegreen_action.remote.presence import Presence
from truegreen_core.history.chain import Entry
from truegreen_core.history.recording import work_event
from truegreen_core.history.work_events import ReconCompleted, ReconStarted


def record_work(
    ledger: Ledger, fields: Mapping[str, Any], presence: Presence | None = None
) -> Entry:
    """Raises UnrecordableError for anything but a work event, and then writes nothing.

    With `presence`, an investigation counts as running until it completes or this process ends.
    """
    if fields.get("type") == "recon_started" and not fields.get("recon_id"):
        fields = {**fields, "recon_id": secrets.token_hex(8)}
    event = work_event(fields)
    entry = ledger.append(event)
    if presence and isinstance(event, ReconStarted):
        presence.begin(
            f"recon/{event.recon_id}",
            kind="investigation",
            title=event.question,
            session_id=event.session_id,
        )
    elif presence and isinstance(event, ReconCompleted):
        presence.end(f"recon/{event.recon_id}")
    return entry
