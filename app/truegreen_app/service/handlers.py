"""Runs one job, and decides when one that failed runs again."""

from collections import deque
from collections.abc import Callable
from datetime import datetime, timedelta

import structlog

from truegreen_app.audit import background, bypasses, closings
from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundKind, BackgroundRun, NotYetError
from truegreen_app.evidence import late_imports as receipts
from truegreen_app.gates.commands import comments
from truegreen_app.gates.commands import dispatch as commands
from truegreen_app.gates.merge import evaluate
from truegreen_app.gates.stages.evaluate import evaluate_stage
from truegreen_app.gates.stages.tags import resolve_tag
from truegreen_app.github.errors import GitHubError, RateLimitedError, UnavailableError
from truegreen_app.service.sweep import (
    installations,
    reconcile,
    redelivery,
    shared_policies,
    survey,
    tidy,
)
from truegreen_app.service.webhooks.deliveries import empty_inbox
from truegreen_app.store.conflicts import is_outage, retry_conflicts

log = structlog.get_logger()

# A handler returns the time at which it wants to run again, if any.
HANDLERS: dict[BackgroundKind, Callable[[Context, BackgroundRun], datetime | None]] = {
    BackgroundKind.EVALUATE: evaluate.evaluate,
    BackgroundKind.COMMAND: commands.handle_command,
    BackgroundKind.READ_COMMENTS: comments.read_comments,
    BackgroundKind.IMPORT_RECEIPTS: receipts.import_receipts,
    BackgroundKind.RECORD_CLOSING: closings.record_closing,
    BackgroundKind.FOLLOW_BRANCH: bypasses.follow_branch,
    BackgroundKind.CHECK_LEDGER: background.check_ledger,
    BackgroundKind.EVALUATE_STAGE: evaluate_stage,
    BackgroundKind.RESOLVE_TAG: resolve_tag,
    BackgroundKind.RECONCILE: reconcile.reconcile,
    BackgroundKind.LIST_REPOSITORIES: installations.list_repositories,
    BackgroundKind.READ_SHARED_POLICIES: shared_policies.read_shared_policies,
    BackgroundKind.SURVEY: survey.survey,
    BackgroundKind.LIST_INSTALLATIONS: installations.list_installations,
    BackgroundKind.EMPTY_INBOX: empty_inbox,
    BackgroundKind.TIDY: tidy.tidy,
    BackgroundKind.REDELIVER: redelivery.redeliver,
}
# By the number of failures so far. The last repeats: a job is never given up.
RETRY_SECONDS = (1, 2, 5, 10, 30, 60, 120, 300)
# An outage ends by itself, so a gate should not sit out the longest pauses after it.
MOST_FAILURES_OF_AN_OUTAGE = RETRY_SECONDS.index(60)


class JobRunner:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.crashes: deque[Exception] = deque(maxlen=20)

    def run(self, background_run: BackgroundRun) -> tuple[datetime | None, bool]:
        """Returns when to run the job again, and whether it failed."""
        metrics, kind = self.context.metrics, background_run.job.kind
        with (
            structlog.contextvars.bound_contextvars(
                job=str(background_run.job), delivery=background_run.delivery
            ),
            metrics.job_seconds.labels(kind).time(),
        ):
            try:
                again_at = retry_conflicts(lambda: HANDLERS[kind](self.context, background_run))
            except Exception as error:
                metrics.jobs.labels(kind, self._report(error)).inc()
                return self.context.clock() + _wait_after(error, background_run.failures), True
        metrics.jobs.labels(kind, "done").inc()
        return again_at, False

    def _report(self, error: Exception) -> str:
        if isinstance(error, NotYetError):
            log.info("looking again soon", cause=str(error))
            return "postponed"
        if isinstance(error, GitHubError) or is_outage(error):
            log.warning("job will be retried", cause=str(error))
            return "failed"
        log.error("job crashed", exc_info=error)
        self.crashes.append(error)
        return "crashed"


def _wait_after(error: Exception, failures: int) -> timedelta:
    if isinstance(error, RateLimitedError):
        return timedelta(seconds=error.retry_after)
    if isinstance(error, UnavailableError) or is_outage(error):
        failures = min(failures, MOST_FAILURES_OF_AN_OUTAGE)
    return timedelta(seconds=RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)])
