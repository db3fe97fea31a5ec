"""Shares GitHub's rate limits through the database, so that all replicas wait together."""

import threading
from datetime import datetime

from cachetools import TTLCache

from truegreen_app.background.job import Clock
from truegreen_app.github.limits import Waits
from truegreen_app.store.background.back_offs import back_offs, extend_back_off
from truegreen_app.store.database import Database

# How long a replica may go on calling after another has met the limit.
REREAD_SECONDS = 0.25


class SharedWaits(Waits):
    def __init__(self, database: Database, clock: Clock) -> None:
        super().__init__(clock)
        self._database = database
        self._stored: TTLCache[None, dict[int, datetime]] = TTLCache(1, REREAD_SECONDS)
        self._reading = threading.Lock()

    def until(self, installation_id: int) -> datetime | None:
        with self._reading:
            stored = self._stored.get(None)
            if stored is None:
                with self._database.reading() as session:
                    stored = self._stored[None] = back_offs(session)
        return stored.get(installation_id)

    def extend(self, installation_id: int, until: datetime) -> None:
        with self._database.writing() as session:
            extend_back_off(session, installation_id, until)
        with self._reading:
            self._stored.clear()
