"""What the App knows of this change: its bundle of evidence, and its pull request's gate."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from truegreen_action.git.repository import Repository
from truegreen_action.planning.change import Change
from truegreen_action.remote.address import is_offline
from truegreen_action.remote.connection import Connection, connect
from truegreen_core.facts.decisions import Request

if TYPE_CHECKING:
    from truegreen_core.exchange.bundle import Bundle

_REQUEST_SECONDS = 10


@dataclass(frozen=True)
class AppUse:
    offline: bool = False
    pull: int | None = None  # None lets the App find it from the branch or the commit

    def connection(self, repository: Repository) -> Connection | None:
        is_off = self.offline or is_offline()
        return None if is_off else connect(repository, timeout=_REQUEST_SECONDS, tries=1)


def fetch_bundle(
    repository: Repository, change: Change, digests: Mapping[str, str], use: AppUse
) -> "Bundle | None":
    """None with no App, or offline. Raises TruegreenError."""
    connection = use.connection(repository)
    if connection is None:
        return None
    from truegreen_core.exchange.bundle import BUNDLE_ROUTE, MAX_INPUTS, Bundle

    subject = {"pull": use.pull, "branch": change.branch, "commit": repository.head()}
    query = {name: value for name, value in subject.items() if value}
    inputs = [f"{name}:{digest}" for name, digest in digests.items()]
    batches = [inputs[start : start + MAX_INPUTS] for start in range(0, len(inputs), MAX_INPUTS)]
    parts = [
        connection.client.get(connection.route(BUNDLE_ROUTE), {**query, "inputs": batch}).read(
            Bundle
        )
        for batch in batches or [[]]
    ]
    evidence = {each.receipt.id: each for part in parts for each in part.evidence}
    return parts[-1].model_copy(update={"evidence": tuple(evidence.values())})


def forward_request(connection: Connection, number: int, request: Request) -> Request:
    """Returns it as the App recorded it: under the user's login, at the App's time."""
    from truegreen_core.exchange.bundle import REQUESTS_ROUTE, RequestChange

    change = RequestChange(
        # The App orders requests of one instant by their ids.
        id=f"{time.time_ns():016x}{os.urandom(8).hex()}",
        **request.model_dump(include={"target", "reason", "withdrawn"}),
    )
    route = connection.route(REQUESTS_ROUTE.format(number=number))
    return connection.client.post(route, change).read(Request)
