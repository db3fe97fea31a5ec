"""Stores a bound submission once, with its ledger entries, and queues the gates it affects."""

from dataclasses import replace
from datetime import timedelta

from sqlmodel import col

from truegreen_app.background.context import Context
from truegreen_app.background.job import Transaction
from truegreen_app.background.stage_triggers import enqueue_stages_for
from truegreen_app.background.triggers import evaluation
from truegreen_app.gather.receipts import refusals
from truegreen_app.gather.receipts.artifacts import ReadArtifact
from truegreen_app.gather.receipts.binding import Bound
from truegreen_app.gather.receipts.senders import Sender
from truegreen_app.gather.runs import progress
from truegreen_app.refusals import RefusedError
from truegreen_app.store.columns import digest
from truegreen_app.store.evidence.artifacts import save_artifact
from truegreen_app.store.evidence.evidence import EvidenceRow, add_evidence
from truegreen_app.store.evidence.flakes import add_flakes
from truegreen_app.store.evidence.reuses import add_reuse
from truegreen_app.store.gates.gates import GateRow
from truegreen_app.store.gates.needs import NeedRow, gates_that_need
from truegreen_app.store.subjects.run_progress import announcements_of
from truegreen_app.store.subjects.subjects import open_heads, pulls_that_had_head
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.history.chain import Event
from truegreen_core.history.evidence_events import (
    ArtifactRefused,
    JobRun,
    ReceiptAccepted,
    ReuseAccepted,
)
from truegreen_core.planning.acceptance import is_pass
from truegreen_core.verdict.verdict import State

# The end of the run is usually sooner, and has its receipts judged together.
RECEIPT_DELAY = timedelta(minutes=2)


def keep_artifact(
    context: Context, repository_id: int, read: ReadArtifact, *, skip_head: str | None = None
) -> None:
    run, record = read.run, read.record
    try:
        with context.queue.transaction() as transaction:
            is_new = save_artifact(transaction.session, repository_id, run.id, record)
            if isinstance(read.content, Bound):
                recorded = record_submission(
                    transaction, repository_id, read.content, via="artifact"
                )
                skipped = skip_head if skip_head == run.head_sha else None
                enqueue_affected(transaction, repository_id, recorded, skip_head=skipped)
            elif is_new and record.refusal:
                event = ArtifactRefused(head_sha=run.head_sha, refusal=record.refusal)
                append(transaction, repository_id, run.head_sha, event)
    except RefusedError as error:
        keep_artifact(context, repository_id, replace(read, content=error))


def record_submission(
    transaction: Transaction, repository_id: int, bound: Bound, *, via: str
) -> Bound:
    """Returns what was new. If it raises, the transaction must not commit."""
    evidence = []
    for each in bound.evidence:
        row = EvidenceRow.of(repository_id, each, bound.origin)
        if add_evidence(transaction.session, row):
            evidence.append(each)
            add_flakes(transaction.session, repository_id, each)
            append(
                transaction, repository_id, each.head_sha, _accepted(each, via, digest(row.content))
            )
        else:
            stored = transaction.session.get_one(EvidenceRow, (repository_id, row.id)).evidence
            # Compared without the output, which the artifact's copy of a receipt may lack.
            if (stored.receipt, stored.producer) != (row.evidence.receipt, each.producer):
                raise refusals.id_taken(row.id)
    reuses = [each for each in bound.reuses if add_reuse(transaction.session, repository_id, each)]
    for reuse in reuses:
        append(transaction, repository_id, reuse.head_sha, ReuseAccepted(reuse=reuse, via=via))
    return replace(bound, evidence=tuple(evidence), reuses=tuple(reuses))


def enqueue_affected(
    transaction: Transaction, repository_id: int, recorded: Bound, *, skip_head: str | None = None
) -> None:
    """`skip_head` is a commit whose evaluation imported these, and so is not queued again."""
    heads = {each.head_sha for each in recorded.evidence}
    heads.update(each.head_sha for each in recorded.reuses)
    heads |= gates_that_need(
        transaction.session, col(NeedRow.head_sha), repository_id, recorded.evidence
    )
    for head_sha in sorted(open_heads(transaction.session, repository_id) & heads - {skip_head}):
        # An incremental run rereads the evidence too, and can only give the verdict `waiting`.
        transaction.enqueue(evaluation(repository_id, head_sha), partial=True)
    enqueue_stages_for(transaction, repository_id, recorded.evidence)


def enqueue_after_posting(
    transaction: Transaction, repository_id: int, recorded: Bound, sender: Sender
) -> None:
    """While its run goes on, a passing receipt changes only the wording of a waiting verdict."""
    session, head_sha = transaction.session, sender.run.head_sha
    gate = session.get(GateRow, (repository_id, head_sha))
    goes_on = any(
        each.run and progress(each.run) == (sender.job.attempt, False)
        for each in announcements_of(session, repository_id, [sender.run])
    )
    if goes_on and gate and gate.state == State.WAITING and all(map(is_pass, recorded.evidence)):
        job = evaluation(repository_id, head_sha)
        transaction.enqueue_by(job, transaction.now + RECEIPT_DELAY, partial=True)
        enqueue_affected(transaction, repository_id, recorded, skip_head=head_sha)
    else:
        enqueue_affected(transaction, repository_id, recorded)


def append(
    transaction: Transaction, repository_id: int, head_sha: str | None, event: Event
) -> None:
    numbers = pulls_that_had_head(transaction.session, repository_id, head_sha) if head_sha else {}
    transaction.append_event(repository_id, event, head_sha, min(numbers, default=None))


def _accepted(evidence: Evidence, via: str, content_digest: str) -> ReceiptAccepted:
    receipt = evidence.receipt
    ran = JobRun.model_validate(
        receipt.model_dump() | {"is_dirty": receipt.is_dirty}, extra="ignore"
    )
    return ReceiptAccepted(
        ran=None if evidence.trust is Trust.LOCAL else ran,
        **receipt.model_dump(include={"id", "check", "variant", "outcome", "commit"}),
        **evidence.model_dump(include={"head_sha", "inputs_digest", "trust", "producer", "user"}),
        via=via,
        digest=content_digest,
    )
