"""Fetches the policy that a checkout's `extends` from the App, and keeps the last copy."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen_action.git.repository import Repository
from truegreen_action.sync.address import is_offline
from truegreen_action.sync.connection import Connection, connect
from truegreen_core.errors import TruegreenError
from truegreen_core.policy.policy import Extends

if TYPE_CHECKING:
    from truegreen_action.runner.parent_policy import ParentReader

_REQUEST_SECONDS = 10


def fetch_parent(connection: Connection, parent: Extends) -> bytes:
    from truegreen_core.exchange.bundle import PARENT_POLICY_ROUTE, ParentPolicy

    reply = connection.client.get(connection.route(PARENT_POLICY_ROUTE), {"extends": parent})
    return reply.read(ParentPolicy).content.encode()


def parent_reader(folder: Path, *, offline: bool = False) -> "ParentReader":
    """The last copy serves offline, and in an outage."""

    @cache
    def read(parent: Extends) -> bytes:
        from truegreen_action.client.errors import UnavailableError

        repository = Repository.find(folder)
        connection = connect(repository, timeout=_REQUEST_SECONDS, tries=1) if repository else None
        if repository is None or connection is None:
            raise TruegreenError("With an App, `truegreen login` lets this command fetch it.")
        name = hashlib.sha256(str(parent).encode()).hexdigest()
        copy = repository.common_directory / "truegreen" / "parents" / name
        try:
            if offline or is_offline():
                raise UnavailableError("No copy is kept yet: run once without `--offline`.")
            content = fetch_parent(connection, parent)
        except UnavailableError:
            if not copy.exists():
                raise
            return copy.read_bytes()
        _keep(copy, content)
        return content

    return read


def _keep(copy: Path, content: bytes) -> None:
    with suppress(OSError):  # it is only a spare
        copy.parent.mkdir(parents=True, exist_ok=True)
        draft = copy.with_suffix(f".{os.getpid()}")
        draft.write_bytes(content)
        draft.replace(copy)
