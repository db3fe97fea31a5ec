"""Removes what has served its purpose. Evidence, decisions and the ledger are kept."""

from datetime import UTC, datetime, timedelta

from sqlmodel import col, delete

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.store.background.back_offs import BackOffRow
from truegreen_app.store.background.deliveries import DeliveryRow
from truegreen_app.store.evidence.tokens import SpentTokenRow
from truegreen_app.store.liveness import forget_stale_processes
from truegreen_app.store.subjects.list_updates import ListUpdateRow
from truegreen_app.store.subjects.run_progress import RunProgressRow

KEEP_DELIVERIES = timedelta(days=8)  # GitHub redelivers for at most seven
KEEP_ANNOUNCEMENTS = timedelta(days=36)  # a run lasts at most 35
KEEP_TOKENS = timedelta(hours=1)  # outlasts the leeway, and the slowest request


def tidy(context: Context, _background_run: BackgroundRun) -> None:
    now = context.clock()
    expired = (
        (DeliveryRow, col(DeliveryRow.received_at) < now - KEEP_DELIVERIES),
        (RunProgressRow, col(RunProgressRow.announced_at) < now - KEEP_ANNOUNCEMENTS),
        (ListUpdateRow, col(ListUpdateRow.announced_at) < now - KEEP_DELIVERIES),
        (BackOffRow, col(BackOffRow.until) < now),
        # A token's life is verified by the real time, whatever the service's clock says.
        (SpentTokenRow, col(SpentTokenRow.expires_at) < datetime.now(UTC) - KEEP_TOKENS),
    )
    with context.database.writing() as session:
        for table, condition in expired:
            session.exec(delete(table).where(condition))
        forget_stale_processes(session, now)
