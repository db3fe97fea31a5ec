"""Signs and delivers webhooks; holds, loses, repeats and shuffles them on request."""

from __future__ import annotations

import hmac
import json
import random
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import TYPE_CHECKING
from urllib.parse import urlencode, urlsplit

from truegreen_simulator.payloads.accounts import Json

if TYPE_CHECKING:
    from truegreen_simulator.state.apps import Installation
    from truegreen_simulator.state.world import World

TIMEOUT_SECONDS = 10
LOOPBACK = ("127.0.0.1", "localhost", "::1")
PERMISSION_FOR_EVENT = {
    "check_run": "checks",
    "check_suite": "checks",
    "deployment_protection_rule": "deployments",
    "issue_comment": "issues",
    "merge_group": "merge_queues",
    "pull_request": "pull_requests",
    "pull_request_review": "pull_requests",
    "push": "contents",
    "release": "contents",
    "repository": "metadata",
    "status": "statuses",
    "workflow_job": "actions",
    "workflow_run": "actions",
}


@dataclass(frozen=True)
class Webhook:
    guid: str
    event: str
    action: str | None
    installation_id: int | None
    repository_id: int | None
    # A soak keeps tens of thousands of these.
    compressed: bytes = field(repr=False)

    @property
    def body(self) -> bytes:
        return zlib.decompress(self.compressed)

    @property
    def payload(self) -> Json:
        return dict(json.loads(self.body))


@dataclass(frozen=True)
class Delivery:
    """One attempt. The status is 0 when no answer came."""

    id: int
    webhook: Webhook
    status: int
    redelivery: bool
    delivered_at: str
    seconds: float

    @property
    def accepted(self) -> bool:
        return 200 <= self.status < 300


class Webhooks:
    def __init__(self, github: World) -> None:
        self.github = github
        self.emitted: list[Webhook] = []
        self.held: list[Webhook] = []
        self.deliveries: list[Delivery] = []
        self._holding = False
        self._outbox: list[Webhook] = []
        self._depth = 0
        self._attempted: set[str] = set()
        self._courier = ThreadPoolExecutor(1, "simulator-webhooks")

    def wanted(self, event: str, installation: Installation) -> bool:
        permissions = installation.permissions
        implied = event.startswith("check_") and permissions.get("checks") == "write"
        subscribed = implied or event in self.github.app.events
        return (
            subscribed
            and PERMISSION_FOR_EVENT[event] in permissions
            and not installation.suspended_at
        )

    def emit(self, event: str, payload: Json) -> None:
        webhook = Webhook(
            str(uuid.uuid4()),
            event,
            payload.get("action"),
            payload.get("installation", {}).get("id"),
            payload.get("repository", {}).get("id"),
            zlib.compress(json.dumps(payload).encode(), 1),
        )
        self.emitted.append(webhook)
        (self.held if self._holding else self._outbox).append(webhook)

    @contextmanager
    def after_change(self, *, in_background: bool = False) -> Iterator[None]:
        """Lock the state for a change, and deliver what it emitted after unlocking."""
        due: list[Webhook] = []
        try:
            with self.github.lock:
                self._depth += 1
                try:
                    yield
                finally:
                    self._depth -= 1
                    if not self._depth:
                        due, self._outbox = self._outbox, []
        finally:
            if due and in_background:
                self._courier.submit(self.deliver, due)
            elif due:
                self.deliver(due)

    def redeliver(self, webhook: Webhook) -> None:
        self._outbox.append(webhook)

    def hold(self) -> None:
        """Keep new webhooks in `held` until `release` or `take`."""
        self._holding = True

    def take(self) -> list[Webhook]:
        """Stop holding, and hand over the held webhooks undelivered."""
        with self.github.lock:
            taken, self.held, self._holding = self.held, [], False
        return taken

    def release(
        self, *, seed: int | None = None, lose: float = 0, repeat: float = 0
    ) -> list[Delivery]:
        """Stop holding and deliver: shuffled if seeded, each lost or repeated by these chances."""
        dice = random.Random(seed or 0)
        due = [webhook for webhook in self.take() if dice.random() >= lose]
        due += [webhook for webhook in due if dice.random() < repeat]
        if seed is not None:
            dice.shuffle(due)
        return self.deliver(due)

    @contextmanager
    def lost(self) -> Iterator[None]:
        """Whatever changes inside sends no webhook."""
        with self.github.lock:
            before = self._holding, self.held
            self._holding, self.held = True, []
        try:
            yield
        finally:
            with self.github.lock:
                self._holding, self.held = before

    def deliver(self, webhooks: Iterable[Webhook]) -> list[Delivery]:
        url = self.github.app.webhook_url
        return [self._attempt(webhook, url) for webhook in webhooks] if url else []

    def drain(self) -> None:
        """Wait for the webhooks that API calls caused, which are sent in the background."""
        self._courier.submit(int).result()

    def close(self) -> None:
        self._courier.shutdown(cancel_futures=True)

    def request(self, webhook: Webhook) -> tuple[dict[str, str], bytes]:
        """The headers and body that are posted."""
        app, body, content_type = self.github.app, webhook.body, "application/json"
        if app.webhook_content_type == "form":
            body = urlencode({"payload": body}).encode()
            content_type = "application/x-www-form-urlencoded"
        secret = app.webhook_secret.encode()
        headers = {
            "Content-Type": content_type,
            "User-Agent": "GitHub-Hookshot/simulator",
            "X-GitHub-Event": webhook.event,
            "X-GitHub-Delivery": webhook.guid,
            "X-GitHub-Hook-ID": "1",
            "X-GitHub-Hook-Installation-Target-ID": str(app.id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-Hub-Signature": "sha1=" + hmac.digest(secret, body, "sha1").hex(),
            "X-Hub-Signature-256": "sha256=" + hmac.digest(secret, body, "sha256").hex(),
        }
        return headers, body

    def _attempt(self, webhook: Webhook, url: str) -> Delivery:
        started = time.monotonic()
        status = _post(url, *self.request(webhook))
        seconds, github = time.monotonic() - started, self.github
        with github.lock:
            again = webhook.guid in self._attempted
            delivery = Delivery(
                github.next_id(), webhook, status, again, github.clock.stamp(), seconds
            )
            self._attempted.add(webhook.guid)
            self.deliveries.append(delivery)
        return delivery


def _post(url: str, headers: dict[str, str], body: bytes) -> int:
    target = urlsplit(url)
    if target.hostname not in LOOPBACK:  # the simulator never leaves this machine
        return 0
    try:
        with closing(HTTPConnection(target.netloc, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("POST", target.path or "/", body, headers)
            reply = connection.getresponse()
            reply.read()
            return reply.status
    except (OSError, HTTPException):
        return 0
