"""Each ledger entry as one row of a list, with what the row leads to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.ledger.words import times_saved
from truegreen_app.web.pages.formats import tone
from truegreen_core.history.lines import checks_of, failing_tests_of, saving, words_of
from truegreen_core.history.listing import happened_at
from truegreen_core.history.sync_events import happening


@dataclass(frozen=True)
class Line:
    sequence: int
    at: datetime  # when it happened, which is the day that the charts count it on
    recorded_at: datetime
    type: str
    tone: str
    title: str
    detail: str
    prose: str  # a person's or an agent's own sentence, which is shown as plain text
    path: str  # under the repository's address
    pull_request: int | None
    commit: str | None
    task: str | None
    plan: str | None
    checks: list[str]
    failing_tests: list[str]
    receipt: str | None  # one that the App has stored
    actor: str | None  # who gave the command, if it was one
    synced_by: str | None  # then it is self-reported by that user


def lines_of(session: Session, repository_id: int, rows: Sequence[LedgerRow]) -> list[Line]:
    """With the time that each reuse saved."""
    saved = times_saved(session, repository_id, [row.sequence for row in rows])
    return [line_of(row, saved.get(row.sequence, 0)) for row in rows]


def line_of(row: LedgerRow, saved_ms: int = 0) -> Line:
    entry = row.entry
    seen = happening(entry)
    event, words = seen.event, words_of(seen.event)
    about = event.get("receipt", event)
    accepted = event["id"] if seen.type == "receipt_accepted" else None
    return Line(
        sequence=row.sequence,
        at=happened_at(entry, seen),
        recorded_at=row.at,
        type=seen.type,
        tone=tone(words.state),
        title=words.title,
        detail=f"{words.detail} {saving(saved_ms)}".strip(),
        prose=words.prose,
        path=f"/{'verdicts' if seen.type == 'verdict_reached' else 'history'}/{row.sequence}",
        pull_request=row.pull_request,
        commit=row.commit_sha,
        task=about.get("task_ref"),
        plan=about.get("plan_name"),
        checks=checks_of(event),
        failing_tests=failing_tests_of(event),
        receipt=accepted or event.get("reuse", {}).get("original"),
        actor=event.get("user") if "permission" in event else None,
        synced_by=seen.synced_by,
    )
