"""Which repositories a sweep reads. An ETag dies with its token, so no list stays free for long.

Each repository has its own pause between sweeps. Each installation has an allowance of calls. When
that is too small for all that are due, every pause is stretched by the same factor.
"""

import math
from collections.abc import Collection
from datetime import datetime, timedelta

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.github.session import PAGE_SIZE
from truegreen_app.github.spending import Spending
from truegreen_app.service.sweep.stalest import rotate
from truegreen_app.store.background.sweeps import (
    AllowanceRow,
    SweepRow,
    most_overdue,
    repositories_heard_from,
    save_sweeps,
)
from truegreen_app.store.database import lock_or_add
from truegreen_app.store.gates.rotation import has_waiting_gate
from truegreen_app.store.subjects.repositories import RepositoryRow

MINUTE, HOUR, DAY = 60, 3600, 86_400
CALLS_AN_HOUR = 2400  # and never more than half of what remains of the rate limit
SAVED_FOR = HOUR / 8  # what is not spent is kept for so long
REMAINING_HOLDS_FOR = timedelta(minutes=10)
# For one sweep, under GitHub's 900 reads a minute. An installation this small is swept whole.
MOST_REPOSITORIES = 50
# What is expected before a job has run. A repository's sweep is then charged what it cost.
FIRST_READING, REREADING, ROTATION = 6, 1, 8
REREAD_WITHIN = 10 * MINUTE
QUIET_PER_PAUSE = 24  # quiet for a day, swept hourly


def sweep_due_repositories(transaction: Transaction, installation_id: int, seconds: float) -> None:
    """`seconds` lie between two sweeps."""
    session, now = transaction.session, transaction.now.timestamp()
    allowance = _lock_allowance(transaction, installation_id)
    calls = _topped_up(allowance, transaction.now, seconds)
    if calls > 0:
        calls -= ROTATION * rotate(transaction, installation_id)
    due = most_overdue(session, installation_id, now, -math.inf, MOST_REPOSITORIES + 1)
    if len(due) > MOST_REPOSITORIES:
        # Sweeps are not evenly spaced, and one that is a moment early must not skip a turn.
        due = most_overdue(session, installation_id, now + seconds / 2, 1, MOST_REPOSITORIES)
    chosen: dict[int, list[int]] = {REREADING: [], FIRST_READING: []}
    for repository_id, swept_at in due:
        if calls > 0:
            cost = REREADING if now - (swept_at or 0) < REREAD_WITHIN else FIRST_READING
            chosen[cost].append(repository_id)
            calls -= cost
    allowance.calls = calls
    for cost, ids in chosen.items():
        start_sweeps(transaction, ids, cost)


def start_sweeps(transaction: Transaction, ids: Collection[int], prepaid: int = 0) -> None:
    """Noted now, so that one whose sweep keeps failing does not take a place in every sweep."""
    now = transaction.now.timestamp()
    save_sweeps(transaction.session, ids, swept_at=now, pause=HOUR, prepaid=prepaid)
    for repository_id in sorted(ids):
        transaction.enqueue(BackgroundJob(BackgroundKind.RECONCILE, repository_id))


def note_activity(transaction: Transaction, seconds: float) -> None:
    """A webhook ends a repository's pause, since those around it may have been lost."""
    since = transaction.now - timedelta(seconds=2 * seconds)
    heard = repositories_heard_from(transaction.session, since)
    save_sweeps(transaction.session, heard, active_at=transaction.now.timestamp(), pause=seconds)


def note_swept(
    context: Context, repository_id: int, seen: Collection[datetime], spending: Spending
) -> None:
    """`seen` are the times of its latest runs and updates of pull requests."""
    with context.queue.transaction() as transaction:
        session = transaction.session
        installation_id = session.get_one(RepositoryRow, repository_id).installation_id
        allowance = _lock_allowance(transaction, installation_id)
        row = lock_or_add(session, SweepRow(repository_id=repository_id))
        _charge(allowance, spending, transaction.now, row.prepaid)
        row.active_at = max([row.active_at, *(each.timestamp() for each in seen)])
        quiet = transaction.now.timestamp() - row.active_at
        # A gate can wait for ever, as on a fork's run that nobody approves.
        is_awaited = quiet < DAY and has_waiting_gate(session, repository_id)
        pause = 0 if is_awaited else min(quiet / QUIET_PER_PAUSE, DAY)
        row.pause, row.prepaid = max(pause, context.settings.sweep_seconds), 0


def is_listing_due(transaction: Transaction, installation_id: int) -> bool:
    allowance = transaction.session.get(AllowanceRow, installation_id)
    return not (allowance and allowance.list_at and allowance.list_at > transaction.now)


def note_listing(
    transaction: Transaction, installation_id: int, count: int, seconds: float, spending: Spending
) -> None:
    """A list of several pages is read once in as many sweeps."""
    pages = math.ceil(count / PAGE_SIZE)
    allowance = _lock_allowance(transaction, installation_id)
    allowance.list_at = transaction.now + timedelta(seconds=seconds * pages) if pages > 1 else None
    _charge(allowance, spending, transaction.now)


def _charge(allowance: AllowanceRow, spending: Spending, now: datetime, prepaid: int = 0) -> None:
    if allowance.calls is not None:
        allowance.calls += prepaid - spending.calls
    if spending.calls:
        allowance.remaining, allowance.remaining_at = spending.remaining, now


def _topped_up(allowance: AllowanceRow, now: datetime, seconds: float) -> int:
    hourly: float = CALLS_AN_HOUR
    is_recent = allowance.remaining_at and now - allowance.remaining_at < REMAINING_HOLDS_FOR
    if is_recent and allowance.remaining is not None:
        hourly = min(hourly, allowance.remaining / 2)
    # Whoever sweeps more often than each minute has chosen to spend more.
    share = hourly * min(max(seconds, MINUTE), HOUR) / HOUR
    most = max(share, hourly * SAVED_FOR / HOUR)
    return round(most if allowance.calls is None else min(allowance.calls + share, most))


def _lock_allowance(transaction: Transaction, installation_id: int) -> AllowanceRow:
    return lock_or_add(transaction.session, AllowanceRow(installation_id=installation_id))
