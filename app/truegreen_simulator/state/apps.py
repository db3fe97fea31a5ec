"""Accounts, Apps and installations."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from truegreen_simulator import keys
from truegreen_simulator.payloads import accounts as payloads
from truegreen_simulator.state.verbs import verb

if TYPE_CHECKING:
    from truegreen_simulator.state.repository import Repository
    from truegreen_simulator.state.world import World

ACTIONS_APP_ID = 15368
PERMISSIONS = {
    "actions": "write",
    "checks": "write",
    "contents": "read",
    "deployments": "write",
    "issues": "read",
    "members": "read",
    "merge_queues": "read",
    "metadata": "read",
    "pull_requests": "read",
    "statuses": "write",
}
EVENTS = [
    "check_run",
    "check_suite",
    "deployment_protection_rule",
    "issue_comment",
    "merge_group",
    "pull_request",
    "pull_request_review",
    "push",
    "release",
    "repository",
    "status",
    "workflow_job",
    "workflow_run",
]


@dataclass(frozen=True)
class Account:
    id: int
    login: str
    type: str


@dataclass(eq=False)
class App:
    """The App under test. A scenario may set any field."""

    id: int = 4242
    slug: str = "truegreen"
    name: str = "Truegreen"
    owner: str = "admin"
    client_id: str = "Iv23simulated"
    client_secret: str = field(default_factory=lambda: secrets.token_hex(20))
    webhook_secret: str = field(default_factory=lambda: secrets.token_hex(20))
    webhook_url: str | None = None
    webhook_content_type: str = "json"
    callback_urls: list[str] = field(default_factory=list)
    device_flow: bool = True
    members: set[str] | None = None  # if set, the App is private and only these can sign in
    permissions: dict[str, str] = field(default_factory=PERMISSIONS.copy)
    events: list[str] = field(default_factory=EVENTS.copy)
    key_names: list[str] = field(default_factory=lambda: ["app"])

    @property
    def private_key(self) -> str:
        return keys.pem(keys.rsa_key(self.key_names[-1]))

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    def rotate_key(self, *, keep_old: bool = True) -> str:
        kept = self.key_names if keep_old else []
        self.key_names = [*kept, self.key_names[-1] + "+"]
        return self.private_key


@dataclass(eq=False)
class Installation:
    github: World = field(repr=False)
    id: int
    account: str
    created_at: str
    repositories: list[Repository] = field(default_factory=list, repr=False)
    suspended_at: str | None = None
    # Set this to model an owner who has not yet accepted the App's newer permissions.
    accepted_permissions: dict[str, str] | None = None

    @property
    def permissions(self) -> dict[str, str]:
        accepted = self.accepted_permissions
        return self.github.app.permissions if accepted is None else accepted

    @verb
    def add(self, repository: Repository) -> None:
        self.repositories.append(repository)
        self._announce_selection("added", repository)

    @verb
    def remove(self, repository: Repository) -> None:
        self.repositories.remove(repository)
        self._announce_selection("removed", repository)

    @verb
    def suspend(self) -> None:
        self.suspended_at = self.github.clock.stamp()
        self.announce("suspend")

    @verb
    def unsuspend(self) -> None:
        self.suspended_at = None
        self.announce("unsuspend")

    @verb
    def uninstall(self) -> None:
        del self.github.installations[self.id]
        self.announce("deleted")

    def announce(self, action: str) -> None:
        listed = [payloads.repository_name(repository) for repository in self.repositories]
        self._send("installation", {"action": action, "repositories": listed})

    def _announce_selection(self, action: str, repository: Repository) -> None:
        body: payloads.Json = {
            "action": action,
            "repository_selection": "selected",
            "repositories_added": [],
            "repositories_removed": [],
        }
        body[f"repositories_{action}"] = [payloads.repository_name(repository)]
        self._send("installation_repositories", body)

    def _send(self, event: str, body: payloads.Json) -> None:
        sender = payloads.user(self.github, "admin")
        common = {"installation": payloads.installation(self), "sender": sender, "requester": None}
        self.github.webhooks.emit(event, body | common)
