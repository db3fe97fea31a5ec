"""Stores a bound submission once, with its ledger entries, and prompts whom it concerns."""

from dataclasses import replace

from truegreen_app.background.context import Context
from truegreen_app.background.job import Transaction
from truegreen_app.background.stage_triggers import enqueue_stages_for
from truegreen_app.background.triggers import evaluation
from truegreen_app.gather.receipts import refusals
from truegreen_app.gather.receipts.artifacts import ReadArtifact
from truegreen_app.gather.receipts.binding import Bound
from truegreen_app.refusals import RefusedError
from truegreen_app.store.columns import digest
from truegreen_app.store.evidence.artifacts import save_artifact
from truegreen_app.store.evidence.evidence import EvidenceRow, add_evidence
from truegreen_app.store.evidence.reuses import add_reuse
from truegreen_app.store.gates.needs import heads_that_need
from truegreen_app.store.ledger.ledger import append_event
from truegreen_app.store.subjects.subjects import open_heads, pulls_that_had_head
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.history.chain import Event
from truegreen_core.history.evidence_events import (
    ArtifactRefused,
    JobRun,
    ReceiptAccepted,
    ReuseAccepted,
)


def keep_artifact(
    context: Context, repository_id: int, read: ReadArtifact, *, skip_head: str | None = None
) -> None:
    run, record = read.run, read.record
    try:
        with context.queue.work() as work:
            is_new = save_artifact(work.session, repository_id, run.id, record)
            if isinstance(read.content, Bound):
                news = record_submission(work, repository_id, read.content, via="artifact")
                skipped = skip_head if skip_head == run.head_sha else None
                enqueue_affected(work, repository_id, news, skip_head=skipped)
            elif is_new and record.refusal:
                event = ArtifactRefused(head_sha=run.head_sha, refusal=record.refusal)
                append(work, repository_id, run.head_sha, event)
    except RefusedError as error:
        keep_artifact(context, repository_id, replace(read, content=error))


def record_submission(work: Transaction, repository_id: int, bound: Bound, *, via: str) -> Bound:
    """Returns what was new. If it raises, the transaction must not commit."""
    evidence = []
    for each in bound.evidence:
        row = EvidenceRow.of(repository_id, each, bound.origin)
        if add_evidence(work.session, row):
            evidence.append(each)
            append(work, repository_id, each.head_sha, _accepted(each, via, digest(row.content)))
        else:
            stored = work.session.get_one(EvidenceRow, (repository_id, row.id)).evidence
            # Compared without the output, which the artifact's copy of a receipt may lack.
            if (stored.receipt, stored.producer) != (row.evidence.receipt, each.producer):
                raise refusals.id_taken(row.id)
    reuses = [each for each in bound.reuses if add_reuse(work.session, repository_id, each)]
    for reuse in reuses:
        append(work, repository_id, reuse.head_sha, ReuseAccepted(reuse=reuse, via=via))
    return replace(bound, evidence=tuple(evidence), reuses=tuple(reuses))


def enqueue_affected(
    work: Transaction, repository_id: int, news: Bound, *, skip_head: str | None = None
) -> None:
    """`skip_head` is a commit whose evaluation brought the news, and so needs no prompt."""
    heads = {each.head_sha for each in news.evidence} | {each.head_sha for each in news.reuses}
    for each in news.evidence:
        if each.receipt.check and each.inputs_digest:
            identity = (each.receipt.check, each.inputs_digest)
            heads |= heads_that_need(work.session, repository_id, identity)
    for head_sha in sorted(open_heads(work.session, repository_id) & heads - {skip_head}):
        # A quick look reads the evidence afresh too, and gives way for any verdict but waiting.
        work.enqueue(evaluation(repository_id, head_sha), partial=True)
    enqueue_stages_for(work, repository_id, news.evidence)


def append(work: Transaction, repository_id: int, head_sha: str | None, event: Event) -> None:
    numbers = pulls_that_had_head(work.session, repository_id, head_sha) if head_sha else {}
    first = min(numbers, default=None)
    append_event(
        work.session, repository_id, event, work.now, pull_request=first, commit_sha=head_sha
    )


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
