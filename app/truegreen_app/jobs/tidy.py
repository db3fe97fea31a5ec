"""Removes what has served its purpose. Evidence, decisions and the ledger are kept."""

from datetime import timedelta

from truegreen_app.jobs.context import Context
from truegreen_app.jobs.job import Turn
from truegreen_app.store.announcements import forget_announcements
from truegreen_app.store.deliveries import forget_deliveries

KEEP_DELIVERIES = timedelta(days=8)  # GitHub redelivers for at most seven
KEEP_ANNOUNCEMENTS = timedelta(days=36)  # a run lasts at most 35


def tidy(context: Context, _turn: Turn) -> None:
    with context.queue.work() as work:
        forget_deliveries(work.session, work.now - KEEP_DELIVERIES)
        forget_announcements(work.session, work.now - KEEP_ANNOUNCEMENTS)
