"""Checks the stored approvals, overrides and requests, on which later verdicts rest."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlmodel import Session, col, select

from truegreen_app.audit.problems import Problem
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.subjects.decisions import DecisionRow
from truegreen_core.history.chain import Entry, canonical_digest

# The kind of decision that each event vouches for, and the fields that the two have in common.
DECIDING = {
    "definitions_approved": "approval",
    "override_requested": "override",
    "requirement_changed": "request",
    "command_refused": "refused",
}
_SHARED = (
    *("user", "permission", "head_sha"),
    *("files", "reason", "target", "withdrawn", "command", "cause"),
)


def missing_decisions(
    session: Session, repository_id: int, entries: Sequence[Entry]
) -> Iterator[Problem]:
    for entry in entries:
        number = entry.event["pull_request"]
        if number and _vouched_by(entry.event) not in _stored(session, repository_id, number):
            cause = "Its decision is no longer stored as it was."
            yield Problem("decision-missing", cause, entry.sequence)


def unvouched_decisions(session: Session, repository_id: int) -> Iterator[Problem]:
    numbers = select(DecisionRow.number).filter_by(repository_id=repository_id).distinct()
    events = select(LedgerRow.event).filter_by(repository_id=repository_id)
    # As an expression, so that the database goes by the index of pull requests.
    events = events.where(col(LedgerRow.type).concat("").in_(DECIDING))
    for number in session.exec(numbers).all():
        stored = _stored(session, repository_id, number)  # first: the App may add one meanwhile
        found = session.exec(events.filter_by(pull_request=number))
        for kind, _ in stored - Counter(_vouched_by(json.loads(event)) for event in found):
            yield Problem("unvouched", f"No entry vouches for a stored {kind} on #{number}.")


def _stored(session: Session, repository_id: int, number: int) -> Counter[tuple[str, str]]:
    query = select(DecisionRow.kind, DecisionRow.content)
    rows = session.exec(query.filter_by(repository_id=repository_id, number=number))
    return Counter((kind, _gist(json.loads(content))) for kind, content in rows)


def _vouched_by(event: Mapping[str, Any]) -> tuple[str, str]:
    return DECIDING[event["type"]], _gist(event)


def _gist(fields: Mapping[str, Any]) -> str:
    return canonical_digest({name: fields.get(name) for name in _SHARED})
