"""Turns waiting receipts into local evidence, just before a subject's evidence is read.

So it does not matter whether the push, the pull request or the sync comes first.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from truegreen_app.background.context import Context
from truegreen_app.evidence.recording import append, enqueue_affected, record_submission
from truegreen_app.gather.digests import coverage_of
from truegreen_app.gather.receipts.binding import Bound, has_known_definition, recomputed_digest
from truegreen_app.gather.receipts.policy_context import PolicyContext, policy_context_of
from truegreen_app.gather.receipts.source import (
    Origin,
)
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.refusals import RefusedError
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.evidence.waiting_receipts import (
    WaitingReceiptRow,
    keep_waiting,
    stop_waiting,
    waiting_for,
)
from truegreen_app.store.ledger.synced import original_entry
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.history.sync_events import SyncedReceiptRefused
from truegreen_core.receipts.receipt import RunReceipt

# Each commit costs calls to GitHub, and a branch's rebased commits never arrive.
MAX_OTHER_COMMITS = 50


def bind_synced_receipts(
    context: Context, client: RepositoryClient, scopes: Iterable[Scope]
) -> None:
    for scope in scopes:
        if pull := scope.pull:
            head_sha = scope.facts.head_sha
            # A fork's branch of the same name is another branch.
            branch = pull.head_ref if pull.head_repository_id == client.id else None
            with context.database.reading() as session:
                rows = waiting_for(session, client.id, head_sha, pull.number, branch)
            if rows:
                Binder(context, client, head_sha, policy_context_of(scope), branch).bind(rows)


@dataclass(frozen=True)
class Binder:
    context: Context
    client: RepositoryClient
    head_sha: str
    policy_context: PolicyContext
    branch: str | None = None

    def bind(self, newest_first: list[WaitingReceiptRow]) -> None:
        others = [row.commit_sha for row in newest_first if row.commit_sha != self.head_sha]
        commits = {self.head_sha, *list(dict.fromkeys(others))[:MAX_OTHER_COMMITS]}
        absent: set[str | None] = set()
        for row in reversed(newest_first):
            receipt = self._receipt(row)
            if not receipt.is_dirty and (row.commit_sha not in commits or row.commit_sha in absent):
                self._put_off(row)
                continue
            try:
                self._settle(row, receipt)
            except (NotFoundError, RejectedError):
                absent.add(row.commit_sha)
                self._put_off(row)
            except RefusedError as error:
                self._refuse(row, receipt, error)

    def _receipt(self, row: WaitingReceiptRow) -> RunReceipt:
        with self.context.database.reading() as session:
            entry = original_entry(session, row.repository_id, row.history_sequence)
        return RunReceipt.model_validate(entry.event["receipt"])

    def _settle(self, row: WaitingReceiptRow, receipt: RunReceipt) -> None:
        is_defined = receipt.check is None or has_known_definition(receipt, self.policy_context)
        if receipt.is_dirty and not is_defined:
            self._put_off(row)  # the policy that defines it may be among the uncommitted files
            return
        # GitHub never saw uncommitted files, so their digest stays self-reported.
        digest = (
            receipt.inputs_digest
            if receipt.is_dirty
            else recomputed_digest(self.client, receipt, self.policy_context)
        )
        number = self.policy_context.pull_number
        evidence = Evidence(
            receipt=receipt,
            trust=Trust.LOCAL,
            received_at=row.received_at,
            inputs_digest=digest if is_defined else None,
            coverage=coverage_of(self.policy_context.policy, receipt.check),
            head_sha=receipt.commit,
            user=row.user,
            # Fixed now, because a later pull request may take the branch's name.
            pulls=(number,) if number and self.branch and row.branch == self.branch else (),
        )
        self._record(row, Bound(Origin(self.client.id, row.branch), (evidence,), ()))

    def _record(self, row: WaitingReceiptRow, bound: Bound) -> None:
        key = (self.client.id, bound.evidence[0].receipt.id)
        with self.context.queue.transaction() as transaction:
            if stop_waiting(transaction.session, row) and not transaction.session.get(
                EvidenceRow, key
            ):
                recorded = record_submission(transaction, self.client.id, bound, via="sync")
                enqueue_affected(transaction, self.client.id, recorded, skip_head=self.head_sha)

    def _put_off(self, row: WaitingReceiptRow) -> None:
        with self.context.database.writing() as session:
            keep_waiting(session, row, self.head_sha)

    def _refuse(self, row: WaitingReceiptRow, receipt: RunReceipt, error: RefusedError) -> None:
        event = SyncedReceiptRefused(
            id=receipt.id, user=row.user, code=error.refusal.code, cause=error.refusal.cause
        )
        with self.context.queue.transaction() as transaction:
            if stop_waiting(transaction.session, row):
                append(transaction, self.client.id, receipt.commit, event)
