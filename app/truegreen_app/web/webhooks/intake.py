"""Stores deliveries before they are acknowledged. Those that arrive together share one commit."""

import asyncio
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import structlog
from cachetools import LRUCache
from sqlalchemy.exc import OperationalError

from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.background.queue import BackgroundQueue
from truegreen_app.github.replies import Reply
from truegreen_app.store.background.deliveries import add_deliveries
from truegreen_app.store.subjects.repositories import RepositoryRow, mention_repository
from truegreen_app.web.webhooks.events import EVENTS, Arrival, Effect, Once
from truegreen_app.web.webhooks.payloads import Payload, RepositoryPayload

REMEMBERED_EFFECTS = 10_000


@dataclass(frozen=True)
class Delivery:
    arrival: Arrival
    event: str
    payload: Payload
    effect: Effect | None

    @property
    def row(self) -> dict[str, Any]:
        payload = self.payload
        repository = payload.repository if isinstance(payload, RepositoryPayload) else None
        return {
            "guid": self.arrival.guid,
            "event": self.event,
            "action": payload.action or "",
            "repository_id": repository.id if repository else None,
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


class Intake:
    def __init__(self, queue: BackgroundQueue) -> None:
        self._queue = queue
        self._waiting: list[tuple[Delivery, asyncio.Future[Exception | None]]] = []
        self._committed: LRUCache[Hashable, None] = LRUCache(REMEMBERED_EFFECTS)
        self._writer: asyncio.Task[None] | None = None

    async def store(self, delivery: Delivery) -> None:
        """Returns once the delivery and its effects are on disk, and raises if they are not."""
        stored: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((delivery, stored))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        if error := await stored:
            raise error

    async def _write_all(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            errors = await asyncio.to_thread(self._write, [delivery for delivery, _ in batch])
            for (_, stored), error in zip(batch, errors, strict=True):
                if not stored.cancelled():
                    stored.set_result(error)

    def _write(self, deliveries: Sequence[Delivery]) -> list[Exception | None]:
        try:
            applied = self._queue.transact(
                lambda transaction: _apply(transaction, deliveries, self._committed), urgent=True
            )
        except Exception as error:
            if len(deliveries) == 1 or isinstance(error, OperationalError):
                return [error] * len(deliveries)
            # One delivery's fault must not refuse the others.
            return [self._write([delivery])[0] for delivery in deliveries]
        self._committed.update(dict.fromkeys(applied))
        return [None] * len(deliveries)


def _apply(
    transaction: Transaction, deliveries: Sequence[Delivery], done: Container[Hashable]
) -> set[Hashable]:
    """Returns the keys of the `Once` effects that it applied."""
    unseen = add_deliveries(transaction.session, [delivery.row for delivery in deliveries])
    mentioned = set()
    applied: set[Hashable] = set()
    for delivery in deliveries:
        guid, payload = delivery.arrival.guid, delivery.payload
        if delivery.effect is None or guid not in unseen:
            continue
        unseen.remove(guid)
        if isinstance(delivery.effect, Once):
            if delivery.effect.key in done or delivery.effect.key in applied:
                continue
            applied.add(delivery.effect.key)
        with structlog.contextvars.bound_contextvars(delivery=guid, webhook=delivery.event):
            if isinstance(payload, RepositoryPayload) and payload.installation:
                mentioned.add((payload.repository, payload.installation.id))
            delivery.effect(transaction)
    for repository, installation_id in mentioned:
        if not mention_repository(
            transaction.session, RepositoryRow.of(repository, installation_id)
        ):
            transaction.enqueue(
                BackgroundJob(BackgroundKind.LIST_REPOSITORIES, installation_id), partial=True
            )
    return applied
