"""Asks GitHub again for the webhooks that never arrived. By itself it retries none."""

from datetime import datetime, timedelta
from itertools import islice, takewhile

import structlog

from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.github.deliveries import Attempt
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.store.background.failed_deliveries import (
    FailedDeliveryRow,
    add_failures,
    deliveries_read_until,
    forget_failures,
    next_due_failure,
    note_deliveries_read,
)

log = structlog.get_logger()

REACH = timedelta(days=3)  # GitHub redelivers nothing older
# Longer than an event's redeliveries stay in reach, or one that was given up would start anew.
KEEP = 2 * REACH + timedelta(days=1)
OVERLAP = timedelta(minutes=2)  # a slow attempt is listed after ones that began later
MOST_LISTED = 10_000
# GitHub allows 500 writes an hour, and a limit on the App itself would stop it minting tokens.
MOST_REQUESTS = 40
# After each request but the last. So a delivery that this service refuses is sent four more times.
PAUSES = (timedelta(minutes=2), timedelta(minutes=30), timedelta(hours=6))


def redeliver(context: Context, _background_run: BackgroundRun) -> None:
    _note_failures(context)
    for _ in range(MOST_REQUESTS):
        failure = _take_next(context)
        if failure is None:
            return
        _request(context, failure)


def _note_failures(context: Context) -> None:
    now = context.clock()
    with context.database.reading() as session:
        since = max(deliveries_read_until(session) - OVERLAP, now - REACH)
    listed = context.github.deliveries.newest_first()
    attempts = list(islice(takewhile(lambda each: each.delivered_at >= since, listed), MOST_LISTED))
    if len(attempts) == MOST_LISTED:
        log.warning("older deliveries are left to the sweep", before=attempts[-1].delivered_at)
    arrived = {attempt.guid for attempt in attempts if attempt.succeeded}
    failed = {attempt.guid: attempt for attempt in attempts if attempt.guid not in arrived}
    with context.database.writing() as session:
        add_failures(session, [_failure(attempt, now) for attempt in failed.values()])
        forget_failures(session, now - KEEP)
        if attempts:
            note_deliveries_read(session, max(attempt.delivered_at for attempt in attempts))


def _failure(attempt: Attempt, now: datetime) -> FailedDeliveryRow:
    is_progress = attempt.action not in ("requested_action", "rerequested")
    return FailedDeliveryRow(
        guid=attempt.guid,
        attempt_id=attempt.id,
        failed_at=attempt.delivered_at,
        is_routine=is_progress and attempt.event.startswith(("workflow_", "check_")),
        due_at=now,
    )


def _take_next(context: Context) -> FailedDeliveryRow | None:
    """Counted before it is sent, so that neither a crash nor a second replica sends it twice."""
    now = context.clock()
    with context.database.writing() as session:
        if failure := next_due_failure(session, now, since=now - REACH):
            is_last = failure.requests >= len(PAUSES)
            failure.due_at = None if is_last else now + PAUSES[failure.requests]
            failure.requests += 1
    return failure


def _request(context: Context, failure: FailedDeliveryRow) -> None:
    try:
        context.github.deliveries.send_again(failure.attempt_id)
    except (NotFoundError, RejectedError) as error:
        log.warning("GitHub will not redeliver", delivery=failure.guid, cause=str(error))
    else:
        context.metrics.redeliveries.inc()
        log.info("redelivery requested", delivery=failure.guid, requests=failure.requests)
