"""Reads deliveries and applies them: as they are stored, or afterwards from the inbox."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import structlog

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind, BackgroundRun, Transaction
from truegreen_app.background.queue import BackgroundQueue
from truegreen_app.background.triggers import enqueue_merge_groups, enqueue_pull_requests
from truegreen_app.github.replies import Reply
from truegreen_app.service.webhooks.events import EVENTS, Arrival, Effect
from truegreen_app.service.webhooks.payloads import Payload, RepositoryPayload
from truegreen_app.store.background.inbox import InboxRow, take_from_inbox, unapplied_guids
from truegreen_app.store.conflicts import is_outage
from truegreen_app.store.database import Database
from truegreen_app.store.subjects.repositories import RepositoryRow, mention_repository

log = structlog.get_logger()

# On SQLite, new deliveries wait for the transaction that applies these.
APPLIED_AT_ONCE = 100
# GitHub does not send an acknowledged delivery again, so one that fails is kept and tried again.
# Its repository gets no pass meanwhile, which must end.
GIVE_UP_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class Delivery:
    arrival: Arrival
    event: str
    payload: Payload
    effect: Effect | None

    @property
    def repository_id(self) -> int | None:
        return self.payload.repository.id if isinstance(self.payload, RepositoryPayload) else None

    @property
    def row(self) -> dict[str, Any]:
        return self._columns() | {"action": self.payload.action or ""}

    @property
    def inbox_row(self) -> dict[str, Any]:
        payload = self.payload.model_dump_json(exclude_unset=True)
        return self._columns() | {"app_id": self.arrival.app_id, "payload": payload}

    def _columns(self) -> dict[str, Any]:
        return {
            "guid": self.arrival.guid,
            "event": self.event,
            "repository_id": self.repository_id,
            "received_at": self.arrival.received_at,
        }


def read_delivery(event: str, body: bytes | str, arrival: Arrival) -> Delivery:
    """Raises pydantic's ValidationError for a body that is not this event's JSON."""
    if event not in EVENTS:
        Reply.model_validate_json(body)  # No field of an unknown event has a known type.
        return Delivery(arrival, event, Payload(), None)
    shape, handler = EVENTS[event]
    payload = shape.model_validate_json(body)
    # Without an installation the App has no way to act on it.
    effect = handler(payload, arrival) if payload.installation else None
    return Delivery(arrival, event, payload, effect)


def apply_deliveries(transaction: Transaction, deliveries: Iterable[Delivery]) -> None:
    mentioned = set()
    for delivery in deliveries:
        guid, payload = delivery.arrival.guid, delivery.payload
        with structlog.contextvars.bound_contextvars(delivery=guid, webhook=delivery.event):
            if isinstance(payload, RepositoryPayload) and payload.installation:
                mentioned.add((payload.repository, payload.installation.id))
            if delivery.effect:
                delivery.effect(transaction)
    for repository, installation_id in mentioned:
        if not mention_repository(
            transaction.session, RepositoryRow.of(repository, installation_id)
        ):
            transaction.enqueue(
                BackgroundJob(BackgroundKind.LIST_REPOSITORIES, installation_id), partial=True
            )


def apply_inbox(database: Database, queue: BackgroundQueue, repository_id: int | None) -> None:
    """Returns once all that was in the inbox, or one repository's share of it, is applied.

    If a delivery cannot be, it raises after it has applied the others.
    """
    with database.reading() as session:
        guids = unapplied_guids(session, repository_id)
    errors = []
    for start in range(0, len(guids), APPLIED_AT_ONCE):
        errors += _apply_stored(queue, guids[start : start + APPLIED_AT_ONCE])
    if errors:
        raise errors[0]


def empty_inbox(context: Context, _background_run: BackgroundRun) -> None:
    context.apply_inbox(None)


def _apply_stored(queue: BackgroundQueue, guids: Sequence[str]) -> list[Exception]:
    """Returns the errors of those that stay in the inbox."""
    try:
        queue.transact(partial(_take_and_apply, guids))
    except Exception as error:
        if is_outage(error):
            raise
        if len(guids) > 1:  # One delivery's fault must not hold up the others, or every pass.
            return [each for guid in guids for each in _apply_stored(queue, [guid])]
        if not queue.transact(partial(_give_up_if_old, guids[0])):
            return [error]
        log.exception("webhook cannot be applied, so GitHub is read instead", delivery=guids[0])
    return []


def _give_up_if_old(guid: str, transaction: Transaction) -> bool:
    row = transaction.session.get(InboxRow, guid)
    if row is None or transaction.now - row.received_at < GIVE_UP_AFTER:
        return False
    repository_id = row.repository_id
    take_from_inbox(transaction.session, [guid])
    transaction.enqueue(BackgroundJob(BackgroundKind.RECONCILE, repository_id))
    enqueue_pull_requests(transaction, repository_id)
    enqueue_merge_groups(transaction, repository_id)
    return True


def _take_and_apply(guids: Sequence[str], transaction: Transaction) -> None:
    deliveries = [
        read_delivery(row.event, row.payload, Arrival(row.guid, row.received_at, row.app_id))
        for row in take_from_inbox(transaction.session, guids)
    ]
    apply_deliveries(transaction, deliveries)
