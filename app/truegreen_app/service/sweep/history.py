"""The sweep's share of the history: closings and pushes whose webhooks were lost.

It makes one conditional read for the closed pull requests, and one for each guarded branch.
"""

from datetime import datetime, timedelta
from itertools import takewhile

from sqlmodel import Session

from truegreen_app.audit.background import is_check_due
from truegreen_app.audit.bypasses import note_move
from truegreen_app.audit.closings import closing, closing_key
from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.landings import EndedPull
from truegreen_app.store.database import lock_or_add
from truegreen_app.store.ledger.landings import (
    BranchRow,
    MoveRow,
    WatchRow,
    begin_watch,
    guarded_branches,
    mark,
    marked,
    tip_after_forced_push,
)
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.subjects import PullRequestRow

# A list can show a newer update before an older one.
LIST_OVERLAP = timedelta(minutes=10)
# A 404 is never free.
MISSING_BRANCH_PAUSE = timedelta(hours=1)


def sweep_history(context: Context, client: RepositoryClient) -> None:
    with context.database.reading() as session:
        repository = session.get_one(RepositoryRow, client.id)
        watch = session.get(WatchRow, client.id)
        is_due = is_check_due(session, client.id, context.clock())
    if watch is None or watch.installation_id != repository.installation_id:
        with context.queue.transaction() as transaction:
            watch = begin_watch(
                transaction.session, client.id, repository.installation_id, transaction.now
            )
    if is_due:
        with context.queue.transaction() as transaction:
            transaction.enqueue(BackgroundJob(BackgroundKind.CHECK_LEDGER, client.id))
    _sweep_closings(context, client, watch)
    _sweep_branches(context, client, repository.default_branch)


def _sweep_closings(context: Context, client: RepositoryClient, watch: WatchRow) -> None:
    start = max(watch.since, (watch.listed_until or watch.since) - LIST_OVERLAP)
    closed = client.landings.recent_pulls("closed")
    listed = list(takewhile(lambda pull: _updated(pull) >= start, closed))
    ended = {closing_key(p): p for p in listed if p.closed_at and p.closed_at >= watch.since}
    until = max(map(_updated, listed), default=watch.listed_until or watch.since)
    with context.database.reading() as session:
        unrecorded = ended.keys() - marked(session, client.id, ended)
    if not unrecorded and until == watch.listed_until:
        return
    with context.queue.transaction() as transaction:
        for key in sorted(unrecorded):
            if _came_first(transaction.session, watch, ended[key]):
                mark(transaction.session, client.id, f"earlier/{key}")
            else:
                transaction.enqueue(closing(client.id, ended[key].number))
        transaction.session.get_one(WatchRow, client.id).listed_until = until


def _came_first(session: Session, watch: WatchRow, pull: EndedPull) -> bool:
    """Within the watch's first second, only the first list tells what was there before it."""
    if pull.closed_at != watch.since:
        return False
    if watch.listed_until is None:
        return session.get(PullRequestRow, (watch.repository_id, pull.number)) is None
    return bool(marked(session, watch.repository_id, [f"earlier/{closing_key(pull)}"]))


def _updated(pull: EndedPull) -> datetime:
    return pull.updated_at or pull.created_at


def _sweep_branches(context: Context, client: RepositoryClient, default_branch: str) -> None:
    with context.database.reading() as session:
        stored = {row.branch: row for row in guarded_branches(session, client.id)}
    for branch in sorted({default_branch, *stored} - {""}):
        row = stored.get(branch)
        if row and row.tip is None and context.clock() - row.seen_at < MISSING_BRANCH_PAUSE:
            continue
        tip = client.git.tip_if_any(branch)
        if row is None or tip is None or row.tip != tip:
            _note_tip(context, client.id, branch, tip, is_default=branch == default_branch)


def _note_tip(
    context: Context, repository_id: int, branch: str, tip: str | None, *, is_default: bool
) -> None:
    with context.queue.transaction() as transaction:
        new = BranchRow(
            repository_id=repository_id, branch=branch, tip=tip, seen_at=transaction.now
        )
        row = lock_or_add(transaction.session, new)
        # A forced push that a webhook reported is recorded by that, so the gap begins after it.
        before = row.tip and (tip_after_forced_push(transaction.session, row) or row.tip)
        if before and tip and before != tip:
            move = MoveRow(
                repository_id=repository_id,
                branch=branch,
                before=before,
                after=tip,
                noticed_at=transaction.now,
            )
            note_move(transaction, move)
        row.tip, row.seen_at = tip, transaction.now
        if tip is None and not is_default:
            transaction.session.delete(row)
