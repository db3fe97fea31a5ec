"""Records how a pull request ended: merged, and on what, or closed without merging."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

import structlog
from sqlmodel import Session

from truegreen_app.audit.delivery import brings_more, delivery_of
from truegreen_app.audit.shown import Shown, is_for_another_base, shown_for_queue, shown_on
from truegreen_app.audit.tasks import task_of
from truegreen_app.background.context import Context
from truegreen_app.background.job import (
    BackgroundJob,
    BackgroundKind,
    BackgroundRun,
    NotYetError,
    Transaction,
)
from truegreen_app.background.triggers import evaluation
from truegreen_app.gather.merge_start import UNKNOWN_START, start_of
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import (
    GitHubError,
    NotFoundError,
    RateLimitedError,
    UnavailableError,
)
from truegreen_app.github.landings import EndedPull, ListedCommit
from truegreen_app.github.pulls import TimelineEvent
from truegreen_app.store.database import lock_or_add
from truegreen_app.store.gates.verdicts import VerdictRow, load_facts
from truegreen_app.store.ledger.landings import MoveRow, WatchRow, landed, mark, mark_all, marked
from truegreen_app.store.subjects.subjects import PullRequestRow
from truegreen_app.store.views.history import latest_union
from truegreen_core.history.merge_events import (
    CitedRun,
    MergeMethod,
    MergeStanding,
    TaskMerged,
    TaskUnmerged,
)
from truegreen_core.receipts.bounds import MAX_NAME, fit
from truegreen_core.verdict.findings import Effect, quote

log = structlog.get_logger()

T = TypeVar("T")

# Failures in a row, after which the record is made from what can be read.
PATIENCE = 4


def closing(repository_id: int, number: int) -> BackgroundJob:
    return BackgroundJob(BackgroundKind.RECORD_CLOSING, repository_id, str(number))


def closing_key(pull: EndedPull) -> str:
    if pull.merged_at:
        return f"merged/{pull.number}"
    return f"closed/{pull.number}/{pull.closed_at and int(pull.closed_at.timestamp())}"


def record_closing(context: Context, background_run: BackgroundRun) -> None:
    client, number = context.client(background_run.job.owner_id), int(background_run.job.subject)
    if client is None:
        return
    with context.database.reading() as session:
        if marked(session, client.id, [f"merged/{number}"]):
            return
        stored = session.get(PullRequestRow, (client.id, number))
    is_patient = background_run.failures < PATIENCE
    try:
        pull = client.landings.pull(number)
    except NotFoundError:
        if is_patient:
            raise
        return  # if it appears after all, the sweep lists it
    if is_patient and pull.is_open and stored and not stored.is_open:
        raise NotYetError("GitHub's API is behind its webhooks.")
    _Ending(context, client, pull, is_patient).record()


class _Ending:
    def __init__(
        self, context: Context, client: RepositoryClient, pull: EndedPull, is_patient: bool
    ) -> None:
        self._context, self._client = context, client
        self._pull, self._is_patient = pull, is_patient

    def record(self) -> None:
        pull, repository_id = self._pull, self._client.id
        events = self._closings()
        if pull.merged_at:
            events[closing_key(pull)] = self._merge(pull.merged_at)
        with self._context.queue.transaction() as transaction:
            for key, event in events.items():
                if mark(transaction.session, repository_id, key):
                    if isinstance(event, TaskMerged):
                        _account_for(transaction, repository_id, event)
                        transaction.enqueue(evaluation(repository_id, event.head_sha))
                    transaction.append_event(repository_id, event, event.head_sha, pull.number)
            if not pull.is_open:
                mark(transaction.session, repository_id, closing_key(pull))

    def _measured(self, read: Callable[[], T]) -> T | None:
        """None for what cannot be read. An outage gets a few tries first."""
        try:
            return read()
        except GitHubError as error:
            may_pass = isinstance(error, UnavailableError | NotFoundError)
            if isinstance(error, RateLimitedError) or (may_pass and self._is_patient):
                raise
            log.warning("left out of the history", cause=str(error))
            return None

    @cached_property
    def _events(self) -> list[TimelineEvent]:
        return self._measured(lambda: self._client.pulls.timeline(self._pull.number)) or []

    @cached_property
    def _commits(self) -> list[ListedCommit] | None:
        return self._measured(lambda: self._client.landings.commits_of(self._pull.number))

    def _basics(self) -> dict[str, Any]:
        pull = self._pull
        commits = [pull.head.sha, *(commit.sha for commit in self._commits or ())]
        is_own = pull.head.repo is not None and pull.head.repo.id == self._client.id
        with self._context.database.reading() as session:
            task = task_of(session, self._client.id, commits, pull.head.ref if is_own else None)
        return dict(task) | {
            "pull_request": pull.number,
            "title": fit(pull.title, MAX_NAME),
            "author": pull.author,
            "branch": pull.head.ref,
            "base_ref": pull.base.ref,
        }

    def _closings(self) -> dict[str, TaskMerged | TaskUnmerged]:
        """Also those that a reopening has undone before the App looked."""
        pull = self._pull
        with self._context.database.reading() as session:
            watch = session.get(WatchRow, self._client.id)
        undone, last = _split_closings(self._events)
        events = [
            self._closing(at, each, None)
            for each in undone
            if (at := each.created_at) and watch and at >= watch.since
        ]
        keys = range(len(undone) - len(events), len(undone) + 1)
        if not (pull.is_open or pull.merged_at):
            if last is None and self._is_patient:
                raise NotYetError("The timeline does not show the closing yet.")
            events.append(self._closing(pull.closed_at or pull.created_at, last, pull.head.sha))
        return {
            f"unmerged/{pull.number}/{n}": event for n, event in zip(keys, events, strict=False)
        }

    def _closing(self, at: datetime, event: TimelineEvent | None, head: str | None) -> TaskUnmerged:
        number, closer = self._pull.number, event.actor.login if event and event.actor else None
        verdict = shown_on(self._context, self._client, head, at, number).verdict if head else None
        reason = f"Closed {f'by {quote(closer)} ' if closer else ''}without merging."
        return TaskUnmerged(
            **self._basics(),
            head_sha=head,
            closed_at=at,
            closed_by=closer,
            reason=f"{reason} The gate said: {verdict.title}" if verdict else reason,
            verdict=verdict,
        )

    def _merge(self, at: datetime) -> TaskMerged:
        context, client, pull = self._context, self._client, self._pull
        merges = (each.commit_id for each in self._events if each.event == "merged")
        merge_sha = pull.merge_commit_sha or next(merges, None)
        queued, (method, base_sha), span = None, UNKNOWN_START, None
        if merge_sha:
            queued = shown_for_queue(
                context, client, pull, merge_sha, at, is_patient=self._is_patient
            )
            start = self._measured(lambda: start_of(client, pull, merge_sha, self._commits))
            method, base_sha = start or UNKNOWN_START
        elif self._is_patient:
            raise NotYetError("GitHub does not name the merge's commit yet.")
        if base_sha and merge_sha:
            span = self._measured(lambda: client.landings.span(base_sha, merge_sha))
        shown = queued or shown_on(context, client, pull.head.sha, at, pull.number)
        is_plain_merge = method is MergeMethod.MERGE and not queued
        if (
            merge_sha
            and is_plain_merge
            and self._measured(lambda: brings_more(client, pull, merge_sha, span))
        ):
            shown = replace(shown, standing=MergeStanding.BYPASSED)
        with context.database.reading() as session:
            if is_for_another_base(session, client.id, shown, pull, base_sha):
                shown = replace(shown, standing=MergeStanding.BYPASSED)
            fields = _verdict_fields(session, client.id, shown)
            union = latest_union(session, client.id, pull.head.sha, base_sha) if base_sha else None
        return TaskMerged(
            **self._basics(),
            **dict(delivery_of(base_sha, merge_sha, span, pull)),
            **fields,
            head_sha=pull.head.sha,
            merged_at=at,
            merged_by=pull.merged_by.login if pull.merged_by else None,
            method=method,
            via_queue=queued is not None,
            union=union,
        )


def _split_closings(
    events: list[TimelineEvent],
) -> tuple[list[TimelineEvent], TimelineEvent | None]:
    """The closings that were undone, and the one that stands."""
    undone, last = [], None
    for event in events:
        if event.event == "closed":
            last = event
        elif event.event == "reopened" and last:
            undone.append(last)
            last = None
    return undone, last


def _verdict_fields(session: Session, repository_id: int, shown: Shown) -> dict[str, Any]:
    fields: dict[str, Any] = dict(vars(shown))
    if shown.verdict:
        row = session.get_one(VerdictRow, (repository_id, shown.verdict.sequence))
        proofs = (finding.evidence for finding in row.verdict.having(Effect.PROVES))
        facts = load_facts(session, row)
        fields["evidence"] = tuple(dict.fromkeys(filter(None, proofs)))
        fields["runs"] = tuple(
            CitedRun(id=run.id, attempt=run.attempt, path=run.path, conclusion=run.conclusion)
            for run in (facts.runs if facts else ())
        )
    return fields


def _account_for(transaction: Transaction, repository_id: int, merge: TaskMerged) -> None:
    """So that the merge's own push costs no call to GitHub."""
    session, branch = transaction.session, merge.base_ref
    shas = {merge.merge_sha, *(commit.sha for commit in merge.commits or ())}
    mark_all(session, repository_id, (landed(branch, sha) for sha in shas if sha))
    if merge.base_sha and merge.merge_sha:
        move = MoveRow(
            repository_id=repository_id,
            branch=branch,
            before=merge.base_sha,
            after=merge.merge_sha,
            noticed_at=transaction.now,
        )
        stored = lock_or_add(session, move)
        stored.handled = stored.handled or not stored.forced
