"""Verifies a stretch of a ledger: the chain, and all that is stored beside each entry."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import class_mapper
from sqlmodel import Session, col

from truegreen_app.audit.attachments import check_attachments
from truegreen_app.audit.problems import Problem
from truegreen_app.store.columns import UNREADABLE
from truegreen_app.store.ledger.labels import LabelRow
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.subjects.subjects import HeadRow
from truegreen_core.history.chain import BrokenChainError, ChainHead, Entry, verify_chain
from truegreen_core.history.listing import labels_of, listed_commit, named_pull_requests
from truegreen_core.history.sync_events import happening

STRETCH = 500

_MILLISECOND = timedelta(milliseconds=1)


@dataclass
class Stretch:
    head: ChainHead  # where the next one begins
    intact: list[Entry] = field(default_factory=list)  # those that match their hashes
    problems: list[Problem] = field(default_factory=list)


def verify_stretch(session: Session, repository_id: int, after: ChainHead, last: int) -> Stretch:
    """The next entries, up to `last` at most. It always moves on, even past damage."""
    stretch = Stretch(after)
    try:
        rows = _rows(session, repository_id, after.sequence, last)
        sound = [(row, entry) for row in rows if (entry := _follow(stretch, row))]
        stretch.intact = [entry for _, entry in sound]
        if not rows:
            cause = f"It was removed, with all that followed it up to entry {last}."
            stretch.problems.append(Problem("entry-removed", cause, after.sequence + 1))
            stretch.head = ChainHead(sequence=last, hash="")
        elif sound:
            stretch.problems += _check_listing(session, repository_id, sound)
            stretch.problems += check_attachments(session, repository_id, stretch.intact)
    except UNREADABLE as error:
        end = max(stretch.head.sequence, min(last, after.sequence + STRETCH))
        cause = (
            f"From here to entry {end}, something stored cannot be read: {type(error).__name__}."
        )
        stretch.problems.append(Problem("unreadable", cause, after.sequence + 1))
        if stretch.head.sequence < end:
            stretch.head = ChainHead(sequence=end, hash="")
    stretch.problems.sort(key=lambda problem: problem.sequence or 0)
    return stretch


def _rows(session: Session, repository_id: int, after: int, last: int) -> Sequence[Row[Any]]:
    """Plain rows, which load several times faster than models."""
    query = select(class_mapper(LedgerRow).local_table).where(
        col(LedgerRow.repository_id) == repository_id,
        col(LedgerRow.sequence).between(after + 1, last),
    )
    return session.connection().execute(query.order_by("sequence").limit(STRETCH)).all()


def _follow(stretch: Stretch, row: Row[Any]) -> Entry | None:
    """Moves the stretch's head to this row. Returns its entry, unless that was edited."""
    before, stretch.head = stretch.head, ChainHead(sequence=row.sequence, hash=row.hash)
    if row.sequence != before.sequence + 1:
        more = row.sequence - before.sequence - 2
        cause = f"It was removed, with the next {more}." if more else "It was removed."
        stretch.problems.append(Problem("entry-removed", cause, before.sequence + 1))
    elif before.hash and row.previous != before.hash:
        cause = "It does not follow from the entry before it: one of them was moved or replaced."
        stretch.problems.append(Problem("entry-out-of-place", cause, row.sequence))
    try:
        content = {name: getattr(row, name) for name in Entry.model_fields}
        entry = Entry(**content | {"event": json.loads(row.event)})
        verify_chain([entry], after=ChainHead(sequence=row.sequence - 1, hash=row.previous))
    except (BrokenChainError, *UNREADABLE):
        cause = "Its content does not match its hash."
        stretch.problems.append(Problem("entry-edited", cause, row.sequence))
        return None
    return entry


def _check_listing(
    session: Session, repository_id: int, sound: Sequence[tuple[Row[Any], Entry]]
) -> Iterator[Problem]:
    labels = defaultdict(set)
    query = select(col(LabelRow.sequence), col(LabelRow.label), col(LabelRow.value)).where(
        col(LabelRow.repository_id) == repository_id,
        col(LabelRow.sequence).between(sound[0][1].sequence, sound[-1][1].sequence),
    )
    for sequence, label, value in session.connection().execute(query):
        labels[sequence].add((label, value))
    heads = select(col(HeadRow.head_sha), col(HeadRow.number)).where(
        col(HeadRow.repository_id) == repository_id,
        col(HeadRow.head_sha).in_({row.commit_sha for row, _ in sound if row.pull_request}),
    )
    observed_jobs = set(map(tuple, session.connection().execute(heads)))
    for row, entry in sound:
        seen = happening(entry)
        named = named_pull_requests(seen.event)
        # An event that names no pull request is listed under one that had its commit.
        had_commit = row.pull_request is None or (row.commit_sha, row.pull_request) in observed_jobs
        agrees = {
            "type": row.type == seen.type,
            "time": abs(row.at - datetime.fromisoformat(entry.recorded_at)) < _MILLISECOND,
            "commit": row.commit_sha == listed_commit(seen.event),
            "pull request": row.pull_request == named[0] if named else had_commit,
            "labels": labels[entry.sequence] == labels_of(seen),
        }
        if wrong := [name for name, is_right in agrees.items() if not is_right]:
            cause = f"Searches list it wrongly, by {' and '.join(wrong)}."
            yield Problem("listing-differs", cause, entry.sequence)
