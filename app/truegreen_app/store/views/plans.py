"""Finds plans, and their entries, in a repository's history."""

from sqlmodel import Session, col, select

from truegreen_app.store.ledger.labels import LabelRow, labelled
from truegreen_app.store.views.history import of_types, rows_at
from truegreen_core.history.chain import Entry
from truegreen_core.history.listing import Label
from truegreen_core.history.plans import PLAN_TYPES
from truegreen_core.history.sync_events import happening
from truegreen_core.receipts.bounds import MAX_NAME, fit

MAX_PLAN_EVENTS = 2_000


def recent_plan_names(session: Session, repository_id: int, limit: int = 10) -> list[str]:
    """The latest to be proposed, run or dispatched first."""
    sequences = of_types(session, repository_id, (*PLAN_TYPES, "dispatch"), 20 * limit)
    query = select(LabelRow.sequence, LabelRow.label, LabelRow.value).where(
        LabelRow.repository_id == repository_id, col(LabelRow.sequence).in_(sequences)
    )
    newest_first = sorted(session.exec(query), key=lambda row: -row[0])
    names = dict.fromkeys(value for _, label, value in newest_first if label == Label.PLAN)
    return list(names)[:limit]


def plan_entries(
    session: Session, repository_id: int, name: str, limit: int = MAX_PLAN_EVENTS
) -> list[Entry]:
    """The newest `limit` entries of a plan, oldest first, for `rebuild_plans`.

    With them come the merges of its tasks that were recorded before the plan was synced.
    """
    sequences = labelled(session, repository_id, Label.PLAN, fit(name, MAX_NAME), limit=limit)
    entries = [row.entry for row in rows_at(session, repository_id, sequences)]
    events = [happening(entry).event for entry in entries]
    tasks = {
        ref for event in events for wave in event.get("waves", ()) for ref in wave["task_refs"]
    }
    tasks |= {event["task_ref"] for event in events if event.get("task_ref")}
    query = select(LabelRow.sequence).filter_by(repository_id=repository_id, label=Label.TASK.value)
    of_tasks = session.exec(
        query.where(col(LabelRow.value).in_(sorted(tasks)[:limit])).limit(limit)
    )
    others = rows_at(session, repository_id, set(of_tasks) - set(sequences))
    ended = [row.entry for row in others if row.type in ("task_merged", "task_unmerged")]
    entries += [entry for entry in ended if "plan_name" not in entry.event]
    return sorted(entries, key=lambda entry: entry.sequence)
