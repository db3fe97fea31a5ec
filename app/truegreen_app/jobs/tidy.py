"""Removes what has served its purpose. Evidence, decisions and the ledger are kept."""

from datetime import UTC, datetime, timedelta

from truegreen_app.jobs.context import Context
from truegreen_app.jobs.job import Turn
from truegreen_app.store.announcements import forget_announcements
from truegreen_app.store.back_offs import forget_back_offs
from truegreen_app.store.deliveries import forget_deliveries
from truegreen_app.store.list_updates import forget_updates
from truegreen_app.store.liveness import forget_stale_processes
from truegreen_app.store.tokens import forget_tokens

KEEP_DELIVERIES = timedelta(days=8)  # GitHub redelivers for at most seven
KEEP_ANNOUNCEMENTS = timedelta(days=36)  # a run lasts at most 35
KEEP_TOKENS = timedelta(hours=1)  # outlasts the leeway, and the slowest request


def tidy(context: Context, _turn: Turn) -> None:
    with context.queue.work() as work:
        forget_deliveries(work.session, work.now - KEEP_DELIVERIES)
        forget_announcements(work.session, work.now - KEEP_ANNOUNCEMENTS)
        forget_updates(work.session, work.now - KEEP_DELIVERIES)
        forget_back_offs(work.session, work.now)
        forget_stale_processes(work.session, work.now)
        # A token's life is verified by the real time, whatever the service's clock says.
        forget_tokens(work.session, datetime.now(UTC) - KEEP_TOKENS)
