"""Tells the App what this process is running now, without ever failing or slowing that work.

    with Presence.in_checkout("run", repository) as presence:
        presence.running("unit", work)

Everything else happens on a background thread: finding out whether sync is on, and only then
loading the network code. A process that ends within a second sends nothing.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from truegreen_core.receipts.bounds import MAX_NAME, fit

if TYPE_CHECKING:
    from truegreen_action.git.repository import Repository
    from truegreen_action.ledger.work import WorkLabels
    from truegreen_action.remote.connection import Connection

# Before the first report, and between two, so that a burst of changes makes one.
QUIET_SECONDS = 1.0
FAREWELL_SECONDS = 0.25  # past this, the entry is left to go stale
_REQUEST_SECONDS = 5.0
_WORK_LABELS = ("task_ref", "session_id", "plan_name", "plan_wave")


class Presence:
    def __init__(self, process: str, connect: Callable[[], Connection | None]) -> None:
        """`process` is run, action or mcp. `connect` is called once, on the background thread."""
        self._process, self._connect = process, connect
        self._id = os.urandom(16).hex()
        self._activities: dict[str, tuple[float, dict[str, Any]]] = {}
        self._changed, self._closed = threading.Event(), threading.Event()
        self._is_listed = False
        self._thread = threading.Thread(target=self._keep_reporting, name="presence", daemon=True)

    @classmethod
    def in_checkout(cls, process: str, repository: Repository | None) -> Self:
        """Reports as the signed-in user, if this checkout has an App."""

        def connect_here() -> Connection | None:
            from truegreen_action.remote.connection import connect

            return connect(repository, timeout=_REQUEST_SECONDS, tries=1) if repository else None

        return cls(process, connect_here)

    def __enter__(self) -> Self:
        with suppress(RuntimeError):  # no thread can be had
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._activities.clear()
        self._closed.set()
        self._changed.set()
        if self._is_listed:
            self._thread.join(FAREWELL_SECONDS)

    def begin(self, key: str, *, kind: str, title: str, **labels: str | int | None) -> None:
        """It replaces the activity with this key. `labels` are other fields of an `Activity`."""
        given = {"kind": kind, "title": title, **labels}
        fields = {k: fit(v, MAX_NAME) if isinstance(v, str) else v for k, v in given.items()}
        self._activities[key] = (time.monotonic(), fields)
        self._changed.set()

    def running(self, check: str | None, work: WorkLabels) -> None:
        """The check that has just started. An ad hoc command goes unnamed: it may hold a secret."""
        labels = {name: getattr(work, name) for name in _WORK_LABELS}
        self.begin("run", kind="check" if check else "command", title=check or "", **labels)

    def end(self, key: str) -> None:
        self._activities.pop(key, None)
        self._changed.set()

    def _keep_reporting(self) -> None:
        if self._closed.wait(QUIET_SECONDS):
            return
        # Liveness is a courtesy. `truegreen sync` is where a user learns what is wrong.
        with suppress(Exception):
            if connection := self._connect():
                self._beat(connection)

    def _beat(self, connection: Connection) -> None:
        from truegreen_core.exchange.liveness import HEARTBEAT

        while not self._closed.is_set():
            self._changed.clear()
            with suppress(Exception):
                self._report(connection)
            if not self._closed.wait(QUIET_SECONDS):
                self._changed.wait(HEARTBEAT.total_seconds() - QUIET_SECONDS)
        self._report(connection)

    def _report(self, connection: Connection) -> None:
        from truegreen_core.exchange.liveness import MAX_ACTIVITIES, RUNNING_ROUTE, Activity, Report

        now = time.monotonic()
        activities = tuple(
            Activity(**fields, elapsed_ms=max(0, int((now - since) * 1000)))
            for since, fields in list(self._activities.values())[:MAX_ACTIVITIES]
        )
        if activities or self._is_listed:
            report = Report(process=self._process, activities=activities)
            route = connection.route(f"{RUNNING_ROUTE}/{self._id}")
            connection.client.request("PUT", route, body=report)
            self._is_listed = bool(activities)
