"""The subjects of a commit, for work on its receipts outside an evaluation."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from truegreen_app.background.context import Context
from truegreen_app.gather.commit import gather_subjects
from truegreen_app.gather.recent_subjects import recent_subjects
from truegreen_app.github.client import RepositoryClient
from truegreen_app.refusals import RefusedError
from truegreen_app.store.stored_state import load_stored_state
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.merge.scope import scopes_of

T = TypeVar("T")


def with_scopes(
    context: Context, client: RepositoryClient, head_sha: str, use: Callable[[tuple[Scope, ...]], T]
) -> T:
    """A refusal never rests on an earlier reading: the base may have moved since."""
    with context.database.reading() as session:
        stored = load_stored_state(session, client.id, head_sha)
    if facts := recent_subjects(client, stored, context.clock()):
        with suppress(RefusedError):
            return use(scopes_of(facts))
    facts = gather_subjects(client, stored, context.clock(), context.settings.start_grace_seconds)
    return use(scopes_of(facts) if facts else ())
