"""Follows guarded branches, and records the moves that no pull request or group accounts for."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby

from truegreen_app.audit.closings import closing
from truegreen_app.audit.delivery import delivery_of
from truegreen_app.audit.shown import shown_on
from truegreen_app.background.context import Context
from truegreen_app.background.job import BackgroundJob, BackgroundKind, BackgroundRun, Transaction
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import ForbiddenError, NotFoundError
from truegreen_app.github.landings import ListedCommit, Span
from truegreen_app.store.database import add_if_absent, lock_or_add
from truegreen_app.store.ledger.landings import (
    BranchRow,
    MoveRow,
    WatchRow,
    forget_branch,
    landed,
    mark,
    mark_all,
    marked,
    pending_moves,
)
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.subjects import MergeGroupRow, open_pull_requests
from truegreen_core.history.merge_events import GateBypassed, LandedChange, MergeStanding
from truegreen_core.verdict.check_run import CHECK_NAME

# A merge's push can be known before its pull request shows as merged, and a false accusation
# could never be taken out of the ledger. So every move waits, and longer if the API is behind.
GRACE = timedelta(minutes=1)
LONGEST_API_LAG = timedelta(minutes=10)
# Commits of one move that GitHub is asked about. Older ones are taken to be like the last of them.
LOOKUPS_FOR_A_PUSH = 20
LOOKUPS_FOR_A_GAP = 500
STAYS_UNGUARDED = timedelta(hours=1)


class _ApiLagsError(Exception):
    """GitHub may not have caught up with this move."""


def note_move(transaction: Transaction, move: MoveRow) -> None:
    stored = lock_or_add(transaction.session, move)
    if move.is_one_push:
        stored.is_one_push, stored.pushed_by, stored.forced = True, move.pushed_by, move.forced
    if not stored.handled:
        job = BackgroundJob(BackgroundKind.FOLLOW_BRANCH, move.repository_id, move.branch)
        transaction.enqueue_by(job, stored.noticed_at + GRACE)


def follow_branch(context: Context, background_run: BackgroundRun) -> datetime | None:
    client = context.client(background_run.job.owner_id)
    branch, now = background_run.job.subject, context.clock()
    if client is None:
        return None
    with context.database.reading() as session:
        moves = pending_moves(session, client.id, branch)
        is_default = session.get_one(RepositoryRow, client.id).default_branch == branch
        is_proposed = bool(open_pull_requests(session, client.id, head_ref=branch))
    due = [move for move in moves if move.noticed_at + GRACE <= now]
    later = [move.noticed_at + GRACE for move in moves if move.noticed_at + GRACE > now]
    if due and not (is_default or _is_guarded(client, branch, now, is_proposed=is_proposed)):
        with context.database.writing() as session:
            forget_branch(session, client.id, branch, noticed_by=now - GRACE)
        return min(later, default=None)
    for move in due:
        try:
            _Move(context, client, move).settle()
        except _ApiLagsError:
            later.append(now + GRACE)
    return min(later, default=None)


def _is_guarded(client: RepositoryClient, branch: str, now: datetime, *, is_proposed: bool) -> bool:
    """Nearly every push is to the branch of a pull request, and those are seldom guarded."""
    key = ("unguarded", branch)
    if is_proposed and now < (client.memo.recall(key) or now):
        return False
    if _requires_the_check(client, branch):
        return True
    if is_proposed:
        client.memo.keep(key, now + STAYS_UNGUARDED, len(branch))
    return False


def _requires_the_check(client: RepositoryClient, branch: str) -> bool:
    access = client.access
    for read in (access.checks_required_by_rulesets, access.checks_required_by_protection):
        try:
            if any(check.name == CHECK_NAME for check in read(branch)):
                return True
        except (NotFoundError, ForbiddenError):  # it is gone, or the plan has no such rules
            continue
    return False


class _Move:
    def __init__(self, context: Context, client: RepositoryClient, move: MoveRow) -> None:
        self._context, self._client, self._move = context, client, move
        self._api_may_lag = context.clock() - move.noticed_at < LONGEST_API_LAG

    def settle(self) -> None:
        move, client = self._move, self._client
        tip = client.git.tip_if_any(move.branch)
        if self._api_may_lag and not self._holds(tip, move.after):
            raise _ApiLagsError
        try:
            span = client.landings.whole_span(move.before, move.after)
        except NotFoundError:  # the two share no history, or one is gone
            span = None
        deliveries = list(self._direct_deliveries(span)) if span else []
        # A stale read of the tip looks like a forced push, until the branch shows its former tip.
        dropped = not (span and span.only_adds) and (
            move.forced or not self._holds(tip, move.before)
        )
        with self._context.queue.transaction() as transaction:
            self._record(transaction, deliveries, span, dropped)
            branch = BranchRow(
                repository_id=client.id, branch=move.branch, tip=tip, seen_at=transaction.now
            )
            add_if_absent(transaction.session, branch)

    def _record(
        self,
        transaction: Transaction,
        deliveries: list[LandedChange],
        span: Span | None,
        dropped: bool,
    ) -> None:
        session, move, repository_id = transaction.session, self._move, self._client.id
        is_new_drop = dropped and mark(session, repository_id, f"left/{move.before}/{move.branch}")
        if is_new_drop and not deliveries:
            nothing = Span(status="behind", total_commits=0) if span else None
            deliveries = [delivery_of(move.before, move.after, nothing)]
        for delivery in deliveries:
            event = GateBypassed(
                **dict(delivery),
                base_ref=move.branch,
                pushed_by=move.pushed_by,
                forced=dropped,
                noticed_at=move.noticed_at,
            )
            transaction.append_event(repository_id, event, event.merge_sha)
        commits = span.commits if span else ()
        mark_all(session, repository_id, (landed(move.branch, each.sha) for each in commits))
        key = (repository_id, move.branch, move.before, move.after)
        if stored := session.get(MoveRow, key):
            stored.handled = True

    def _holds(self, tip: str | None, sha: str) -> bool:
        try:
            return tip is not None and self._client.git.is_ancestor(sha, tip)
        except NotFoundError:
            return False

    def _direct_deliveries(self, span: Span) -> Iterator[LandedChange]:
        """One for each unbroken row of direct commits, oldest first."""
        move = self._move
        gained = {commit.sha: commit for commit in span.commits}
        line, sha = [], move.after
        while commit := gained.get(sha):
            line.append(commit)
            sha = commit.parents[0].sha if commit.parents else ""
        direct = self._direct_among(line)
        base_sha = move.before
        for is_direct, row in groupby(reversed(line), lambda commit: commit.sha in direct):
            last = list(row)[-1].sha
            if is_direct:
                is_whole = (base_sha, last) == (move.before, move.after)
                part = span if is_whole else self._client.landings.span(base_sha, last)
                yield delivery_of(base_sha, last, part)
            base_sha = last

    def _direct_among(self, newest_first: list[ListedCommit]) -> set[str]:
        move = self._move
        keys = {commit.sha: landed(move.branch, commit.sha) for commit in newest_first}
        with self._context.database.reading() as session:
            stored = marked(session, self._client.id, keys.values())
        lookups = LOOKUPS_FOR_A_PUSH if move.is_one_push else LOOKUPS_FOR_A_GAP
        direct, is_direct = set(), True
        for count, sha in enumerate(sha for sha, key in keys.items() if key not in stored):
            if count < lookups:
                is_direct = not (self._came_by_pull_request(sha) or self._came_by_group(sha))
            if is_direct:
                direct.add(sha)
        return direct

    def _came_by_pull_request(self, sha: str) -> bool:
        client = self._client
        pulls = [
            pull
            for pull in client.landings.pulls_with(sha)
            if pull.base.ref == self._move.branch
            and (pull.base.repo is None or pull.base.repo.id == client.id)
        ]
        merged = {pull.number: pull.merged_at for pull in pulls if pull.merged_at}
        if not merged:
            if self._api_may_lag and any(pull.is_open and pull.head.sha == sha for pull in pulls):
                raise _ApiLagsError  # GitHub counts it as merged once it notices
            return False
        with self._context.queue.transaction() as transaction:
            watch = transaction.session.get(WatchRow, client.id)
            for number, merged_at in sorted(merged.items()):
                if watch and merged_at >= watch.since:
                    transaction.enqueue(closing(client.id, number))
        return True

    def _came_by_group(self, sha: str) -> bool:
        """Anyone who may push can push a group's commit, so it must have passed."""
        context, move = self._context, self._move
        with context.database.reading() as session:
            group = session.get(MergeGroupRow, (self._client.id, sha))
        if group is None or group.base_ref != move.branch:
            return False
        shown = shown_on(context, self._client, sha, move.noticed_at, None)
        return shown.standing is not MergeStanding.BYPASSED
