"""Keeps each chain's state current: new entries soon, and all of them again in slow rotation."""

from datetime import datetime, timedelta

import structlog
from sqlmodel import Session

from truegreen_app.audit.entries import verify_stretch
from truegreen_app.audit.problems import Problem
from truegreen_app.audit.verify import check_anchor, checkpoint_anchor
from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundRun
from truegreen_app.store.backfill import backfill, lacking_words
from truegreen_app.store.database import Database, lock_or_add
from truegreen_app.store.ledger.checkpoints import CheckpointRow
from truegreen_app.store.ledger.ledger import ledger_head, lock_ledger
from truegreen_core.history.chain import GENESIS, ChainHead

log = structlog.get_logger()

# Stretches for each sweep. With a sweep a minute, a pass over a million entries takes 17 hours.
NEW_STRETCHES = 10
OLD_STRETCHES = 2
BETWEEN_PASSES = timedelta(hours=24)


def is_check_due(session: Session, repository_id: int, now: datetime) -> bool:
    row, head = _checkpoint(session, repository_id), ledger_head(session, repository_id)
    return head != checkpoint_anchor(row).head or (row.sequence > 0 and _is_pass_due(row, now))


def check_ledger(context: Context, background_run: BackgroundRun) -> None:
    advance_checkpoint(context.database, background_run.job.owner_id, context.clock())


def advance_checkpoint(database: Database, repository_id: int, now: datetime) -> None:
    with database.reading() as session:
        row = CheckpointRow(**_checkpoint(session, repository_id).model_dump())
        first = row.sequence + 1
        faults = [_check_new(session, row), _check_old(session, row, now)]
        # During an upgrade, the replicas of the earlier version still append.
        unlisted = lacking_words(session, repository_id, first, row.sequence)
    fault = min(filter(None, faults), key=lambda each: each.sequence or 0, default=None)
    if fault and (row.broken_at is None or (fault.sequence or 0) <= row.broken_at):
        if fault.sequence != row.broken_at:
            log.error("ledger broken", repository=repository_id, cause=str(fault))
        row.broken_at, row.cause = fault.sequence, f"{fault.cause} ({fault.code})"
    elif (
        row.broken_at and not fault and (row.pass_sequence >= row.broken_at or row.passed_at == now)
    ):
        # A pass from the start has come by and found nothing: the database was restored.
        row.broken_at = row.cause = None
    row.checked_at = now
    with database.writing() as session:
        stored = lock_or_add(session, CheckpointRow(repository_id=repository_id))
        stored.sqlmodel_update(row.model_dump())
        if unlisted:
            lock_ledger(session, repository_id)
            backfill(
                session, repository_id, lacking_words(session, repository_id, first, row.sequence)
            )


def _checkpoint(session: Session, repository_id: int) -> CheckpointRow:
    return session.get(CheckpointRow, repository_id) or CheckpointRow(repository_id=repository_id)


def _is_pass_due(row: CheckpointRow, now: datetime) -> bool:
    is_under_way = row.pass_sequence > 0 or row.broken_at is not None
    return is_under_way or row.passed_at is None or now - row.passed_at >= BETWEEN_PASSES


def _check_new(session: Session, row: CheckpointRow) -> Problem | None:
    anchor, end = checkpoint_anchor(row), ledger_head(session, row.repository_id)
    if fault := next(check_anchor(session, row.repository_id, anchor), None):
        return fault
    head, fault = _walk(session, row.repository_id, anchor.head, end.sequence, NEW_STRETCHES)
    row.sequence, row.hash = head.sequence, head.hash
    if head.sequence >= end.sequence and head != end:
        return Problem("head-differs", "The recorded head is another.", head.sequence)
    return fault


def _check_old(session: Session, row: CheckpointRow, now: datetime) -> Problem | None:
    if not _is_pass_due(row, now):
        return None
    start = ChainHead(sequence=row.pass_sequence, hash=row.pass_hash)
    head, fault = _walk(session, row.repository_id, start, row.sequence, OLD_STRETCHES)
    if head.sequence >= row.sequence:
        row.pass_sequence, row.pass_hash, row.passed_at = 0, GENESIS, now
    else:
        row.pass_sequence, row.pass_hash = head.sequence, head.hash
    return fault


def _walk(
    session: Session, repository_id: int, head: ChainHead, last: int, stretches: int
) -> tuple[ChainHead, Problem | None]:
    """Stops before a stretch with a problem, so that the next run verifies it again."""
    for _ in range(stretches):
        if head.sequence >= last:
            break
        stretch = verify_stretch(session, repository_id, head, last)
        if stretch.problems:
            return head, stretch.problems[0]
        head = stretch.head
    return head, None
