"""Decides again from stored facts, and compares the result with the stored verdict."""

from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, select

from truegreen_app.store.columns import UNREADABLE
from truegreen_app.store.database import Database
from truegreen_app.store.gates.stage_verdicts import StageVerdictRow
from truegreen_app.store.gates.verdicts import VerdictRow, restore_facts
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.stages import LateGate, StageFacts
from truegreen_core.gates.merge.decide import decide
from truegreen_core.gates.stages.rules import decide_stage
from truegreen_core.verdict.verdict import Verdict

MAX_LISTED = 50
_ROWS_AT_ONCE = 50


_Table = type[VerdictRow] | type[StageVerdictRow]


@dataclass(frozen=True)
class Difference:
    sequence: int
    head_sha: str
    rules_version: int  # that gave the stored verdict
    change: str


@dataclass
class Replay:
    replayed: int = 0
    notices: int = 0  # stored without facts, so there is nothing to decide from
    difference_count: int = 0
    differences: list[Difference] = field(default_factory=list)  # the first of them


def replay_ledger(database: Database, repository_id: int) -> Replay:
    result = Replay()
    for table in (VerdictRow, StageVerdictRow):
        _replay_table(database, repository_id, table, result)
    return result


def _replay_table(database: Database, repository_id: int, table: _Table, result: Replay) -> None:
    after = 0
    query = select(table.sequence, table.head_sha, table.rules_version)
    query = query.filter_by(repository_id=repository_id).order_by(col(table.sequence))
    while True:
        with database.reading() as session:
            some = session.exec(query.where(table.sequence > after).limit(_ROWS_AT_ONCE)).all()
            for sequence, head_sha, version in some:
                if change := _replay(session, table, (repository_id, sequence), result):
                    result.difference_count += 1
                    if len(result.differences) < MAX_LISTED:
                        result.differences.append(Difference(sequence, head_sha, version, change))
        if not some:
            return
        after = some[-1][0]


def _replay(session: Session, table: _Table, key: tuple[int, int], result: Replay) -> str | None:
    try:
        row: Any = session.get_one(table, key)
        entry = session.get(LedgerRow, key)
        if entry is None:
            return "The ledger has no entry for it."
        event = entry.entry.event
        if row.facts is None:
            result.notices += event["facts_digest"] is None
            return None if event["facts_digest"] is None else "Its facts are no longer stored."
        stored, gate = row.verdict, event.get("gate")  # the merge gate's events name none
        if gate is None:
            replayed = decide(restore_facts(session, key[0], row.facts, CommitFacts))
        elif gate in tuple(LateGate):
            replayed = decide_stage(restore_facts(session, key[0], row.facts, StageFacts))
        else:
            return f"This version has no rules for the gate {gate}."
    except UNREADABLE as error:
        return f"It or its facts cannot be read: {type(error).__name__}."
    result.replayed += 1
    return _change(stored, replayed) if replayed != stored else None


def _change(stored: Verdict, replayed: Verdict) -> str:
    parts = []
    if stored.state is not replayed.state:
        parts.append(f"It was {stored.state}, and is {replayed.state} now.")
    for word, codes in (
        ("Gone", stored.codes - replayed.codes),
        ("New", replayed.codes - stored.codes),
    ):
        if codes:
            parts.append(f"{word}: {', '.join(sorted(codes))}.")
    return " ".join(parts) or f"It is still {stored.state}, and its findings read differently."
