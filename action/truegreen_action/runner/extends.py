"""Finds the file that a policy `extends`: the user's own copy, else whatever a reader fetches."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from truegreen_action.git.repository import Repository
from truegreen_action.remote.address import is_offline
from truegreen_action.remote.connection import Connection, connect
from truegreen_action.runner.organisation import local_baseline
from truegreen_action.runner.policy_file import PARENT_POLICY_VARIABLE
from truegreen_action.runner.spare_copies import keep
from truegreen_core.documents.yaml import Document, load_yaml
from truegreen_core.errors import InvalidFileError, Problem, TruegreenError
from truegreen_core.policy.baseline import Baseline
from truegreen_core.policy.load import extends_reference
from truegreen_core.policy.policy import Extends

_REQUEST_SECONDS = 10


@dataclass(frozen=True)
class ParentReader:
    """Fetches what lies below a repository's own policy."""

    # It raises TruegreenError, whose text says why the file cannot be had.
    extended: Callable[[Extends], bytes]
    organisation: Callable[[], Baseline | None]


def parent_of(path: str, content: bytes, reader: ParentReader) -> Document | None:
    """None if the policy extends nothing. Raises InvalidFileError."""
    if copy := os.environ.get(PARENT_POLICY_VARIABLE):
        return load_yaml(copy, Path(copy).read_bytes())
    parent = extends_reference(path, content) if b"extends" in content else None
    if parent is None:
        return None
    try:
        fetched = reader.extended(parent)
    except TruegreenError as error:
        cause = f"It extends `{parent}`, which could not be fetched. {error}"
        fix = f"Or save a copy of that file, and set {PARENT_POLICY_VARIABLE} to the copy's path."
        raise InvalidFileError([Problem(path, None, cause, fix)]) from None
    return load_yaml(str(parent), fetched)


def fetch_parent(connection: Connection, parent: Extends) -> bytes:
    # Imported late, like the client's errors below: most policies extend nothing.
    from truegreen_core.exchange.bundle import PARENT_POLICY_ROUTE, ParentPolicy

    reply = connection.client.get(connection.route(PARENT_POLICY_ROUTE), {"extends": parent})
    return reply.read(ParentPolicy).content.encode()


def parent_reader(folder: Path, *, offline: bool = False) -> ParentReader:
    """Asks the App that the user signed in to. The last copy serves offline, and in an outage."""

    @cache
    def read(parent: Extends) -> bytes:
        from truegreen_action.remote.client.errors import UnavailableError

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
        keep(copy, content)
        return content

    return ParentReader(read, cache(partial(local_baseline, folder, offline=offline)))
