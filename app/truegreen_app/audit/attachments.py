"""Checks that the verdicts, facts and receipts that entries vouch for are stored unchanged."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlmodel import Session, col, select

from truegreen_app.audit.decisions import DECIDING, missing_decisions
from truegreen_app.audit.problems import Problem
from truegreen_app.gather.receipts.source import Origin
from truegreen_app.store.columns import digest
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.evidence.reuses import ReuseRow
from truegreen_app.store.gates.stage_verdicts import StageVerdictRow
from truegreen_app.store.gates.verdicts import SourceRow, VerdictRow
from truegreen_app.store.ledger.labels import labelled
from truegreen_app.store.ledger.synced import SyncedEntryRow
from truegreen_app.store.subjects.runs import RunRow
from truegreen_core.facts.evidence import Reuse
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.history.chain import BrokenChainError, ChainHead, Entry, verify_chain
from truegreen_core.history.listing import Label

_ROWS_AT_ONCE = 50  # facts can be large
_VERDICTS: dict[str, Any] = {
    "verdict_reached": VerdictRow,
    "stage_verdict_reached": StageVerdictRow,
}
_EVIDENCE_COPIES = ("id", "check_name", "variant", "inputs_digest", "outcome", "head_sha", "run_id")


def check_attachments(
    session: Session, repository_id: int, entries: Sequence[Entry]
) -> Iterator[Problem]:
    by_type = defaultdict(list)
    for entry in entries:
        by_type[entry.event["type"]].append(entry)
    for kind in _VERDICTS:
        yield from _verdicts(session, repository_id, entries, kind)
    for name, check in _CHECKS.items():
        if by_type[name]:
            yield from check(session, repository_id, by_type[name])


def _verdicts(
    session: Session, repository_id: int, entries: Sequence[Entry], kind: str
) -> Iterator[Problem]:
    table = _VERDICTS[kind]
    events = {entry.sequence: entry.event for entry in entries}
    unseen = {number for number, event in events.items() if event["type"] == kind}
    sources: dict[str, int] = {}
    query = select(table).filter_by(repository_id=repository_id)
    query = query.where(col(table.sequence).between(min(events), max(events)))
    for row in session.exec(query.execution_options(yield_per=_ROWS_AT_ONCE)):
        if (event := events.get(row.sequence)) is None:
            continue  # its entry is reported already
        unseen.discard(row.sequence)
        stored = (digest(row.content), row.head_sha, row.state, row.rules_version)
        fields = ("verdict_digest", "head_sha", "state", "rules_version")
        if stored != tuple(map(event.get, fields)):
            yield Problem("verdict-differs", "The stored verdict is another.", row.sequence)
        elif (None if row.facts is None else digest(row.facts)) != event["facts_digest"]:
            yield Problem("facts-differ", "The verdict's stored facts are others.", row.sequence)
        elif row.facts:
            sources = dict.fromkeys(json.loads(row.facts)["sources"], row.sequence) | sources
    for sequence in unseen:
        yield Problem("verdict-missing", "Its verdict is no longer stored.", sequence)
    kept = select(SourceRow.blob_id).filter_by(repository_id=repository_id)
    for blob_id in sources.keys() - session.exec(kept.where(col(SourceRow.blob_id).in_(sources))):
        cause = f"The file {blob_id} of its facts is no longer stored."
        yield Problem("facts-differ", cause, sources[blob_id])


def _receipts(session: Session, repository_id: int, entries: Sequence[Entry]) -> Iterator[Problem]:
    query = select(EvidenceRow).filter_by(repository_id=repository_id)
    query = query.where(col(EvidenceRow.id).in_([entry.event["id"] for entry in entries]))
    rows = {row.id: row for row in session.exec(query)}
    for entry in entries:
        row = rows.get(entry.event["id"])
        if row is None:
            yield Problem("receipt-missing", "Its receipt is no longer stored.", entry.sequence)
        elif digest(row.content) != entry.event["digest"] or not _copies_agree(row):
            yield Problem("receipt-differs", "The stored receipt is another.", entry.sequence)


def _copies_agree(row: EvidenceRow) -> bool:
    evidence = row.whole
    if row.is_mainline and (evidence.producer is None or evidence.producer.event == "pull_request"):
        return False  # it would serve other pull requests before its own had merged
    expected = EvidenceRow.of(row.repository_id, evidence, Origin())
    return all(getattr(row, name) == getattr(expected, name) for name in _EVIDENCE_COPIES)


def _reuses(session: Session, repository_id: int, entries: Sequence[Entry]) -> Iterator[Problem]:
    reuses = {entry.sequence: Reuse.model_validate(entry.event["reuse"]) for entry in entries}
    query = select(ReuseRow).filter_by(repository_id=repository_id)
    query = query.where(col(ReuseRow.head_sha).in_({each.head_sha for each in reuses.values()}))
    stored = defaultdict(list)
    for row in session.exec(query):
        stored[row.head_sha, row.run_id, row.original].append(
            Reuse.model_validate_json(row.content)
        )
    for sequence, reuse in reuses.items():
        if reuse not in stored[reuse.head_sha, reuse.producer.run_id, reuse.original]:
            yield Problem("reuse-differs", "Its reuse is no longer stored as it was.", sequence)


def _runs(session: Session, repository_id: int, entries: Sequence[Entry]) -> Iterator[Problem]:
    """A later attempt replaces a stored run, so only the last entry about it has to match."""
    last = {run["id"]: (entry, run) for entry in entries for run in entry.event["runs"]}
    query = select(RunRow.id, RunRow.content).filter_by(repository_id=repository_id)
    stored = dict(session.exec(query.where(col(RunRow.id).in_(last))).all())
    for run_id, (entry, run) in last.items():
        content = stored.get(run_id)
        if content and digest(content) == run["digest"]:
            continue
        newest = labelled(session, repository_id, Label.RUN, str(run_id), limit=1)
        if newest and newest[0] > entry.sequence:
            continue
        if content is None or WorkflowRun.model_validate_json(content).is_finished:
            cause = f"The job receipts of run {run_id} are no longer stored as they were."
            yield Problem("run-differs", cause, entry.sequence)


def _synced(session: Session, repository_id: int, entries: Sequence[Entry]) -> Iterator[Problem]:
    sent = {entry.sequence: Entry.model_validate(entry.event["entry"]) for entry in entries}
    query = select(SyncedEntryRow.hash, SyncedEntryRow.history_sequence).where(
        SyncedEntryRow.repository_id == repository_id,
        col(SyncedEntryRow.hash).in_([each.hash for each in sent.values()]),
    )
    linked = set(map(tuple, session.exec(query)))
    for sequence, each in sent.items():
        try:
            verify_chain([each], after=ChainHead(sequence=each.sequence - 1, hash=each.previous))
        except BrokenChainError:
            yield Problem("synced-differs", "The entry that it holds was edited.", sequence)
        if (each.hash, sequence) not in linked:
            yield Problem("synced-differs", "No synced chain holds its entry any more.", sequence)


_CHECKS = {
    "receipt_accepted": _receipts,
    "reuse_accepted": _reuses,
    "runs_imported": _runs,
    "entry_synced": _synced,
    **dict.fromkeys(DECIDING, missing_decisions),
}
