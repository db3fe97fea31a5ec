"""Stores deliveries before they are acknowledged. Those that arrive together share one commit.

That commit also applies them, unless so many arrive that the senders would wait for it. Then they
go to the inbox, and a background job applies them once the crowd has passed.
"""

import asyncio
import time
from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

from cachetools import LRUCache
from sqlalchemy.exc import OperationalError, SQLAlchemyError

from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.background.queue import BackgroundQueue
from truegreen_app.service.webhooks.deliveries import Delivery, apply_deliveries
from truegreen_app.service.webhooks.events import Once
from truegreen_app.store.background.deliveries import add_deliveries
from truegreen_app.store.background.inbox import add_to_inbox

REMEMBERED_EFFECTS = 10_000
# So many in one commit are a crowd. It outlasts that commit, since the next may hold just one.
CROWD, CROWD_SECONDS = 8, 0.25
APPLY_WITHIN = timedelta(seconds=5)  # even if the crowd goes on, or this process dies
_EMPTY_INBOX = BackgroundJob(BackgroundKind.EMPTY_INBOX)


class Intake:
    def __init__(self, queue: BackgroundQueue) -> None:
        self._queue = queue
        self._waiting: list[tuple[Delivery, asyncio.Future[Exception | None]]] = []
        self._committed: LRUCache[Hashable, None] = LRUCache(REMEMBERED_EFFECTS)
        self._writer: asyncio.Task[None] | None = None
        self._crowded_until = 0.0
        self._watcher: asyncio.Task[None] | None = None

    async def store(self, delivery: Delivery) -> None:
        """Returns once the delivery is on disk, and raises if it is not."""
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
            if self._watcher is None and time.monotonic() < self._crowded_until:
                self._watcher = asyncio.create_task(self._apply_after_crowd())

    async def _apply_after_crowd(self) -> None:
        while (seconds := self._crowded_until - time.monotonic()) > 0:
            await asyncio.sleep(seconds)
        self._watcher = None
        with suppress(SQLAlchemyError):  # the job is due soon in any case
            await asyncio.to_thread(self._queue.transact, lambda work: work.enqueue(_EMPTY_INBOX))

    def _write(self, deliveries: Sequence[Delivery]) -> list[Exception | None]:
        if len(deliveries) >= CROWD:
            self._crowded_until = time.monotonic() + CROWD_SECONDS
        is_crowded = time.monotonic() < self._crowded_until
        try:
            keys = self._queue.transact(partial(self._store, deliveries, is_crowded), urgent=True)
        except Exception as error:
            if len(deliveries) == 1 or isinstance(error, OperationalError):
                return [error] * len(deliveries)
            # One delivery's fault must not refuse the others.
            return [self._write([delivery])[0] for delivery in deliveries]
        self._committed.update(dict.fromkeys(keys))
        return [None] * len(deliveries)

    def _store(
        self, deliveries: Sequence[Delivery], is_crowded: bool, transaction: Transaction
    ) -> set[Hashable]:
        """Returns the keys of the `Once` effects that it applied or put in the inbox."""
        unseen = add_deliveries(transaction.session, [delivery.row for delivery in deliveries])
        keys: set[Hashable] = set()
        now: list[Delivery] = []
        later: list[Delivery] = []
        for delivery in deliveries:
            if delivery.effect is None or delivery.arrival.guid not in unseen:
                continue
            unseen.remove(delivery.arrival.guid)
            if isinstance(delivery.effect, Once):
                if delivery.effect.key in self._committed or delivery.effect.key in keys:
                    continue
                keys.add(delivery.effect.key)
            (later if is_crowded and delivery.payload.may_wait else now).append(delivery)
        apply_deliveries(transaction, now)
        if later:
            add_to_inbox(transaction.session, [delivery.inbox_row for delivery in later])
            transaction.enqueue_by(_EMPTY_INBOX, transaction.now + APPLY_WITHIN)
        return keys
