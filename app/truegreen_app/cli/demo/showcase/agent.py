"""Plays an agent's machine: it syncs work history and says what it is running, over the API."""

import secrets
from datetime import datetime

import httpx

from truegreen_app.cli.demo.stage import Stage
from truegreen_core.exchange.liveness import RUNNING_ROUTE, Activity, Report
from truegreen_core.exchange.sync import ENTRIES_ROUTE, Batch
from truegreen_core.history.chain import ChainHead, Event, next_entry
from truegreen_core.model import Frozen
from truegreen_simulator.state.repository import Repository

LOGIN = "author"


class Agent:
    def __init__(self, stage: Stage, repository: Repository, client: httpx.Client) -> None:
        self._github, self._client = stage.github, client
        self._root = f"{stage.service.settings.public_url}/api/v1/repos/{repository.full_name}"
        self._id = secrets.token_hex(16)
        self._head = ChainHead()

    def record(self, *events: Event) -> None:
        entries = []
        for event in events:
            entries.append(next_entry(self._head, event, self._github.clock.now()))
            self._head = entries[-1].head
        self._send("POST", ENTRIES_ROUTE.format(clone=self._id), Batch(entries=tuple(entries)))

    def report(self, question: str, since: datetime) -> None:
        elapsed_ms = int((self._github.clock.now() - since).total_seconds() * 1000)
        activity = Activity(kind="investigation", title=question, elapsed_ms=elapsed_ms)
        report = Report(process="mcp", activities=(activity,))
        self._send("PUT", f"{RUNNING_ROUTE}/{self._id}", report)

    def _send(self, method: str, route: str, body: Frozen) -> None:
        # A new token each time, since days pass between two calls.
        headers = {"Authorization": f"Bearer {self._github.user_token(LOGIN)}"}
        content = body.model_dump_json()
        reply = self._client.request(method, self._root + route, headers=headers, content=content)
        reply.raise_for_status()
