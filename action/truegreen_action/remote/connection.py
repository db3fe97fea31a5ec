"""A checkout's way to its App, for every command that needs one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from truegreen_action.git.repository import Repository
from truegreen_action.remote.address import app_address, repository_name

if TYPE_CHECKING:
    from truegreen_action.remote.client.http import Client


@dataclass(frozen=True)
class Connection:
    client: Client
    repository: str  # owner/name

    def route(self, path: str = "") -> str:
        """A route under this repository: `client.get(connection.route("/running"))`."""
        return f"/api/v1/repos/{self.repository}{path}"


def connect(repository: Repository, *, timeout: float = 20, tries: int = 3) -> Connection | None:
    """None when no App is configured. Nothing is sent until the first request.

    Raises TruegreenError for settings that cannot be used. A request raises RequestError, also
    when the user is not signed in.
    """
    address = app_address(repository)
    if address is None:
        return None
    # With sync off, a command does not pay for loading these.
    from truegreen_action.remote.client.http import Client, checked_address
    from truegreen_action.remote.tokens import token_for

    url = checked_address(address)
    client = Client(url, lambda: token_for(url), timeout=timeout, tries=tries)
    return Connection(client, repository_name(repository))
