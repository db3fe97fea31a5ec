"""Keeps the organisation's file and parent policies, and spreads a change of one.

An evaluation takes the organisation's file from the store, so it costs no call. A push to its
repository and the sweep bring the store up to date.
"""

from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Any

from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.background.queue import BackgroundQueue
from truegreen_app.background.triggers import enqueue_merge_groups, evaluation
from truegreen_app.gather.organisation import is_valid_organisation
from truegreen_app.gather.stored_state import ListUpdate
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import GitHubError
from truegreen_app.github.shared_policies import SharedFile, SharedPolicies
from truegreen_app.store.database import Database, lock_or_add
from truegreen_app.store.subjects.list_updates import save_update
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.shared_policies import (
    EVERY_REPOSITORY,
    SharedPolicyRow,
    open_pulls_by_activity,
    shared_policies_of,
)
from truegreen_core.policy.baseline import organisation_source
from truegreen_core.policy.policy import EXTENDS

# GitHub allows about 80 writes a minute. The pace also leaves workers for new events.
JUDGED_AT_ONCE = 20
PACE = timedelta(seconds=1)
# Of an installation, whose owner can be renamed.
ORGANISATION = organisation_source("-")


class StoredPolicies(SharedPolicies):
    def __init__(
        self,
        database: Database,
        queue: BackgroundQueue,
        client: RepositoryClient,
        installation_id: int,
    ) -> None:
        super().__init__(client.shared.session, client.full_name)
        self._database, self._queue = database, queue
        self._installation_id, self._repository_id = installation_id, client.id

    def organisation_file(self) -> SharedFile | None:
        row = self._row(ORGANISATION)
        if row is None or row.read_at is None:
            return self.read_organisation_again()
        return None if row.blob is None else SharedFile(row.blob, row.content)

    def read_organisation_again(self) -> SharedFile | None:
        before = self._row(ORGANISATION)
        try:
            found = super().organisation_file()
            if found is None and before and before.blob is not None:
                found = super().organisation_file()  # a single 404 would lift every lock
        except GitHubError:
            with self._queue.transaction() as transaction:
                self._lock(transaction, ORGANISATION).read_at = None
            raise
        with self._queue.transaction() as transaction:
            row = self._lock(transaction, ORGANISATION)
            if before and (row.pushed_at, row.blob) != (before.pushed_at, before.blob):
                row.read_at = None  # This reading may be the older one.
                return found
            blob, content = found or (None, None)
            if row.blob != blob:
                judge_again(transaction, self._installation_id)
            row.blob, row.content, row.read_at = blob, content, transaction.now
            if found is None or is_valid_organisation(found):
                row.good_blob, row.good_content = blob, content
        return found

    def last_good(self, source: str) -> SharedFile | None:
        row = self._row(ORGANISATION if source == organisation_source(self.full_name) else source)
        return SharedFile(row.good_blob, row.good_content) if row and row.good_blob else None

    def note_parent(self, source: str, good: SharedFile | None) -> None:
        before = self._row(source)
        if before and (good is None or good.blob == before.good_blob):
            return
        with self._queue.transaction() as transaction:
            row = self._lock(transaction, source)
            if good:
                row.good_blob, row.good_content = good
            if before is None:  # From now on the sweep watches the file.
                row.blob, row.read_at = row.good_blob, transaction.now

    def _key(self, source: str) -> dict[str, Any]:
        user = EVERY_REPOSITORY if source == ORGANISATION else self._repository_id
        return {"installation_id": self._installation_id, "repository_id": user, "source": source}

    def _row(self, source: str) -> SharedPolicyRow | None:
        with self._database.reading() as session:
            return session.get(SharedPolicyRow, self._key(source))

    def _lock(self, transaction: Transaction, source: str) -> SharedPolicyRow:
        return lock_or_add(transaction.session, SharedPolicyRow(**self._key(source)))


def judge_again(
    transaction: Transaction, installation_id: int, only: Collection[int] | None = None
) -> None:
    """The open pull requests of these repositories, or of all, the lately active first."""
    pulls = open_pulls_by_activity(transaction.session, installation_id)
    pulls = [pull for pull in pulls if only is None or pull.repository_id in only]
    for repository_id, base_ref in sorted({(pull.repository_id, pull.base_ref) for pull in pulls}):
        # So that neither a pass under way nor an outage keeps a verdict of the former policy.
        update = ListUpdate(
            listing="policy", scope=base_ref, state="shared", announced_at=transaction.now
        )
        save_update(transaction.session, repository_id, update)
    for repository_id in sorted({pull.repository_id for pull in pulls}):
        enqueue_merge_groups(transaction, repository_id)
    for place, pull in enumerate(pulls):
        job = evaluation(pull.repository_id, pull.head_sha)
        if place < JUDGED_AT_ONCE:
            transaction.enqueue(job)
        else:
            transaction.enqueue_by(job, transaction.now + PACE * (place + 1 - JUDGED_AT_ONCE))


def note_push(transaction: Transaction, repository_id: int, changed: Callable[[str], bool]) -> None:
    """The sweep finds a change in another installation's repository."""
    pushed = transaction.session.get(RepositoryRow, repository_id)
    if pushed is None:
        return
    starting = (pushed.full_name, ORGANISATION)
    for row in shared_policies_of(transaction.session, pushed.installation_id, starting=starting):
        source = organisation_source(pushed.full_name) if row.source == ORGANISATION else row.source
        file = EXTENDS.parse(source)
        if file.repository.casefold() == pushed.full_name.casefold() and changed(file.path):
            row.read_at, row.pushed_at = None, transaction.now
            transaction.enqueue(policy_reading(pushed.installation_id))


def policy_reading(installation_id: int) -> BackgroundJob:
    return BackgroundJob(BackgroundKind.READ_SHARED_POLICIES, installation_id)
