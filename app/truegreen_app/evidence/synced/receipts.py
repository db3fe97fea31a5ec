"""Sets synced receipts aside for binding, and queues the gates that they could serve.

It calls nobody, so neither an unpushed commit nor an outage can hold up a chain.
"""

import json
from collections.abc import Mapping

from truegreen_app.background.job import Transaction
from truegreen_app.background.stage_triggers import enqueue_stages_on
from truegreen_app.background.triggers import evaluation
from truegreen_app.store.evidence.waiting_receipts import WaitingReceiptRow
from truegreen_app.store.subjects.pull_origins import pulls_by_head
from truegreen_app.store.subjects.subjects import open_pull_requests
from truegreen_core.exchange.sync import Remark
from truegreen_core.history.chain import Entry
from truegreen_core.receipts.consistency import InvalidReceiptError, read_receipt


def note_receipts(
    transaction: Transaction, repository_id: int, user: str, new_entries: Mapping[int, Entry]
) -> tuple[Remark, ...]:
    """`new_entries` is by ledger sequence. Returns why some receipts can never be evidence."""
    waiting, remarks = [], []
    for history_sequence, entry in new_entries.items():
        if entry.event["type"] != "verification_executed":
            continue
        try:
            receipt = read_receipt(json.dumps(entry.event["receipt"]).encode())
        except InvalidReceiptError as error:
            remarks.append(Remark(sequence=entry.sequence, **vars(error)))
            continue
        if receipt.tree_before:
            row = WaitingReceiptRow(
                repository_id=repository_id,
                history_sequence=history_sequence,
                user=user,
                commit_sha=receipt.commit,
                branch=entry.event.get("branch"),
                received_at=transaction.now,
            )
            waiting.append(row)
    if waiting:
        transaction.session.add_all(waiting)
        _enqueue(transaction, repository_id, waiting)
    return tuple(remarks)


def _enqueue(
    transaction: Transaction, repository_id: int, waiting: list[WaitingReceiptRow]
) -> None:
    commits = {row.commit_sha for row in waiting if row.commit_sha}
    branches = {row.branch for row in waiting}
    by_head = pulls_by_head(transaction.session, repository_id, commits)
    numbers = {number for each in by_head.values() for number in each}
    for pull in open_pull_requests(transaction.session, repository_id):
        if pull.number in numbers or pull.head_ref in branches:
            transaction.enqueue(evaluation(repository_id, pull.head_sha))
    enqueue_stages_on(transaction, repository_id, *commits)
