"""Checks from the tables' side: what is stored that no entry vouches for, and the synced chains."""

import hashlib
import json
from collections.abc import Iterator

from sqlalchemy import String, cast
from sqlmodel import Session, and_, col, or_, select

from truegreen_app.audit.decisions import unvouched_decisions
from truegreen_app.audit.problems import Problem
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.evidence.reuses import ReuseRow
from truegreen_app.store.gates.verdicts import SourceRow, VerdictRow
from truegreen_app.store.ledger.labels import LabelRow, labelled
from truegreen_app.store.ledger.ledger import LedgerHeadRow, LedgerRow
from truegreen_app.store.ledger.synced import SyncedChainRow, SyncedEntryRow
from truegreen_app.store.subjects.runs import RunRow
from truegreen_core.history.chain import ChainHead
from truegreen_core.history.listing import Label, reuse_label

_STREAMED = 200
_SHA1_DIGITS = 40


def check_surroundings(session: Session, repository_id: int) -> Iterator[Problem]:
    checks = (
        _outside_the_chain,
        _unvouched,
        unvouched_decisions,
        _reuses,
        _sources,
        _synced_chains,
    )
    for check in checks:
        yield from check(session, repository_id)


def _outside_the_chain(session: Session, repository_id: int) -> Iterator[Problem]:
    """In one statement each, because the App may be appending meanwhile."""
    head = select(LedgerHeadRow.sequence).filter_by(repository_id=repository_id).scalar_subquery()
    for table, name in ((LedgerRow, "entry"), (VerdictRow, "verdict")):
        sequence = col(table.sequence)
        query = select(sequence).where(col(table.repository_id) == repository_id)
        query = query.where(or_(head.is_(None), sequence > head, sequence < 1)).limit(1)
        for number in session.exec(query):
            yield Problem("unvouched", f"This stored {name} lies outside the chain.", number)


def _unvouched(session: Session, repository_id: int) -> Iterator[Problem]:
    labels = select(LabelRow.sequence).filter_by(repository_id=repository_id)
    receipts = select(EvidenceRow.id).filter_by(repository_id=repository_id)
    has_entry = labels.filter_by(label=Label.RECEIPT.value).where(LabelRow.value == EvidenceRow.id)
    for found in session.exec(
        receipts.where(~has_entry.exists()).execution_options(yield_per=_STREAMED)
    ):
        yield Problem("unvouched", f"No entry vouches for the stored receipt {found}.")
    runs = select(RunRow.id).filter_by(repository_id=repository_id, status="completed")
    has_entry = labels.filter_by(label=Label.RUN.value)
    has_entry = has_entry.where(LabelRow.value == cast(col(RunRow.id), String))
    for run in session.exec(runs.where(~has_entry.exists()).execution_options(yield_per=_STREAMED)):
        yield Problem("unvouched", f"No entry vouches for the stored run {run}.")


def _reuses(session: Session, repository_id: int) -> Iterator[Problem]:
    query = select(ReuseRow.id, ReuseRow.content).filter_by(repository_id=repository_id)
    for found, content in session.exec(query.execution_options(yield_per=_STREAMED)):
        value = reuse_label(json.loads(content))
        if not labelled(session, repository_id, Label.REUSE, value, limit=1):
            yield Problem("unvouched", f"No entry vouches for the stored reuse {found}.")


def _sources(session: Session, repository_id: int) -> Iterator[Problem]:
    """Facts name their files by git's id, which is a hash of the content."""
    query = select(SourceRow.blob_id, SourceRow.content).filter_by(repository_id=repository_id)
    for blob_id, content in session.exec(query.execution_options(yield_per=_STREAMED)):
        algorithm = "sha1" if len(blob_id) == _SHA1_DIGITS else "sha256"
        if hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest() != blob_id:
            yield Problem("facts-differ", f"The stored file {blob_id} was edited.")


def _synced_chains(session: Session, repository_id: int) -> Iterator[Problem]:
    query = select(SyncedChainRow).filter_by(repository_id=repository_id)
    for chain in session.exec(query).all():
        head = _walk(session, chain)
        if head != chain.head:
            cause = (
                f"The chain that {chain.login} synced from clone {chain.clone} holds together "
                f"only up to its entry {head.sequence}, of {chain.sequence}."
            )
            yield Problem("synced-differs", cause)


def _walk(session: Session, chain: SyncedChainRow) -> ChainHead:
    link, head = SyncedEntryRow, ChainHead()
    in_history = and_(
        LedgerRow.repository_id == link.repository_id, LedgerRow.sequence == link.history_sequence
    )
    query = select(link.sequence, link.hash, LedgerRow.event).where(
        link.repository_id == chain.repository_id,
        link.user_id == chain.user_id,
        link.clone == chain.clone,
    )
    query = query.join(LedgerRow, in_history).where(link.sequence <= chain.sequence)
    query = query.order_by(col(link.sequence)).execution_options(yield_per=_STREAMED)
    for sequence, linked_hash, event in session.exec(query):
        sent = json.loads(event).get("entry", {})
        found = (sequence, sent.get("sequence"), sent.get("previous"), sent.get("hash"))
        if found != (head.sequence + 1, sequence, head.hash, linked_hash):
            break
        head = ChainHead(sequence=sequence, hash=linked_hash)
    return head
