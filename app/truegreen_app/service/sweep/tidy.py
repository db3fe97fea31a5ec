"""Removes what has served its purpose. Evidence, decisions and the ledger are kept."""

from datetime import UTC, datetime, timedelta

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.store.background.back_offs import forget_back_offs
from truegreen_app.store.background.deliveries import forget_deliveries
from truegreen_app.store.evidence.tokens import forget_tokens
from truegreen_app.store.liveness import forget_stale_processes
from truegreen_app.store.subjects.list_updates import forget_updates
from truegreen_app.store.subjects.run_progress import forget_announcements

KEEP_DELIVERIES = timedelta(days=8)  # GitHub redelivers for at most seven
KEEP_ANNOUNCEMENTS = timedelta(days=36)  # a run lasts at most 35
KEEP_TOKENS = timedelta(hours=1)  # outlasts the leeway, and the slowest request


def tidy(context: Context, _background_run: BackgroundRun) -> None:
    with context.queue.work() as transaction:
        forget_deliveries(transaction.session, transaction.now - KEEP_DELIVERIES)
        forget_announcements(transaction.session, transaction.now - KEEP_ANNOUNCEMENTS)
        forget_updates(transaction.session, transaction.now - KEEP_DELIVERIES)
        forget_back_offs(transaction.session, transaction.now)
        forget_stale_processes(transaction.session, transaction.now)
        # A token's life is verified by the real time, whatever the service's clock says.
        forget_tokens(transaction.session, datetime.now(UTC) - KEEP_TOKENS)
