"""A commit's subjects as lately read, so that a run's receipts do not each ask GitHub for them.

A receipt that is held against them fares as it would have if it had arrived then. No verdict
uses them.
"""

from datetime import datetime, timedelta

from truegreen_app.gather.stored_state import StoredState
from truegreen_app.github.client import RepositoryClient
from truegreen_core.facts.commit import CommitFacts

# Only matters if a webhook is lost: one that bears on the subjects ends their use at once.
USE_FOR = timedelta(minutes=10)
_BYTES_PER_PATH = 200


def keep_subjects(client: RepositoryClient, stored: StoredState, facts: CommitFacts) -> None:
    changes = (subject.change for subject in facts.subjects)
    paths = sum(len(change.files.paths) + 3 * len(change.head.files) for change in changes)
    size = (paths + 50) * _BYTES_PER_PATH + sum(map(len, facts.sources.values()))
    client.memo.keep(("subjects", stored.head_sha), (_told(stored), facts), size)


def recent_subjects(
    client: RepositoryClient, stored: StoredState, now: datetime
) -> CommitFacts | None:
    kept: tuple[object, CommitFacts] | None = client.memo.recall(("subjects", stored.head_sha))
    if kept is None:
        return None
    told, facts = kept
    is_usable = told == _told(stored) and now - facts.now < USE_FOR
    return facts.model_copy(update={"now": now}) if is_usable else None


def _told(stored: StoredState) -> object:
    updates = {each for each in stored.updates if each.listing not in ("check_runs", "statuses")}
    return stored.pulls, stored.merge_group, stored.queued_approvals, updates
