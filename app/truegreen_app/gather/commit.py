"""Gathers the facts of one commit."""

from dataclasses import dataclass
from datetime import datetime

from truegreen_app.gather.known import Known
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.pulls import Pull
from truegreen_core.facts.commit import CommitFacts


@dataclass(frozen=True)
class Gathered:
    facts: CommitFacts | None  # None when no open pull request or merge group has this head
    pulls: tuple[Pull, ...] = ()  # as just read, the moved and the closed ones too
    # GitHub's API is behind its webhooks. No event will say when it has caught up: look again soon.
    api_lags: bool = False
    # False when `known.previous` was reused. Such facts may only be published as waiting:
    # for any other verdict, gather again without `previous`.
    fresh: bool = True


def gather_commit(
    client: RepositoryClient, known: Known, now: datetime, start_grace_seconds: float
) -> Gathered:
    raise NotImplementedError


def confirm(client: RepositoryClient, facts: CommitFacts) -> bool:
    """The last look before a pass is published. False means: gather again."""
    raise NotImplementedError
