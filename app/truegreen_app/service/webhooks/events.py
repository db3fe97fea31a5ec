"""What each webhook changes in the store, and which background jobs it queues."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from truegreen_app.audit.bypasses import note_move
from truegreen_app.audit.closings import closing
from truegreen_app.background import triggers
from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.background.shared_policies import note_push
from truegreen_app.gates.commands.comments import commands_in
from truegreen_app.gather.base_moves import may_be_definition
from truegreen_app.gather.stored_state import ListUpdate, RunProgress
from truegreen_app.github.git import MERGE_QUEUE_PREFIX
from truegreen_app.service.webhooks import payloads, stage_events
from truegreen_app.store.gates.gates import may_rely_on_app
from truegreen_app.store.ledger.landings import MoveRow
from truegreen_app.store.subjects.decisions import CommandRow
from truegreen_app.store.subjects.list_updates import save_update
from truegreen_app.store.subjects.subjects import (
    MergeGroupRow,
    PullRequestRow,
    PullRequestState,
    is_open_head,
    open_pull_requests,
)
from truegreen_core.model import COMMIT_STATUSES
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.verdict.check_run import RELEASE_CHECK_NAME

# Runs in the transaction that stores the delivery. A handler returns None for an event that
# cannot change a verdict, which then costs no more than its own row.
Effect = Callable[[Transaction], None]


@dataclass(frozen=True)
class Once:
    """An effect that changes nothing after another with the same key has been committed."""

    key: Hashable
    effect: Effect

    def __call__(self, transaction: Transaction) -> None:
        self.effect(transaction)


@dataclass(frozen=True)
class Arrival:
    guid: str
    received_at: datetime
    app_id: int


# The rules read neither labels, titles, assignees nor requested reviewers.
_IDLE_PULL_REQUEST_ACTIONS = frozenset(
    """
    assigned unassigned labeled unlabeled locked unlocked milestoned demilestoned
    review_requested review_request_removed auto_merge_enabled auto_merge_disabled
    """.split()  # noqa: SIM905
)
_JOB_FAILURES = ("failure", "timed_out")


def _pull_request(payload: payloads.PullRequestPayload, _: Arrival) -> Effect | None:
    base_changed = bool(payload.changes and payload.changes.base)
    is_idle_edit = payload.action == "edited" and not base_changed
    if is_idle_edit or payload.action in _IDLE_PULL_REQUEST_ACTIONS:
        return None
    repository_id, seen = payload.repository.id, PullRequestState.of(payload.pull_request)

    def effect(transaction: Transaction) -> None:
        triggers.note_pull_request(transaction, repository_id, seen, skip_head=seen.head_sha)
        # A merge's record queues the evaluation, whose read of the pull request then gets a 304.
        is_merge = payload.action == "closed" and payload.pull_request.merged_at
        if not is_merge or is_open_head(transaction.session, repository_id, seen.head_sha):
            transaction.enqueue(triggers.evaluation(repository_id, seen.head_sha))
        if payload.action == "closed":
            transaction.enqueue(closing(repository_id, seen.number))
        if base_changed:
            row = transaction.session.get_one(PullRequestRow, (repository_id, seen.number))
            row.base_changed_at = max(seen.updated_at, row.base_changed_at or seen.updated_at)
        if payload.action == "ready_for_review":
            row = transaction.session.get_one(PullRequestRow, (repository_id, seen.number))
            row.ready_at = max(seen.updated_at, row.ready_at or seen.updated_at)

    return effect


def _review(payload: payloads.ReviewPayload, _: Arrival) -> Effect | None:
    if payload.action == "edited":
        return None
    repository_id, seen = payload.repository.id, PullRequestState.of(payload.pull_request)

    def effect(transaction: Transaction) -> None:
        triggers.note_pull_request(transaction, repository_id, seen)
        transaction.enqueue(triggers.evaluation(repository_id, seen.head_sha))
        state = "DISMISSED" if payload.action == "dismissed" else payload.review.state.upper()
        if state != "COMMENTED":
            update = ListUpdate(
                listing="reviews",
                scope=str(seen.number),
                entry=payload.review.id,
                state=state,
                announced_at=transaction.now,
            )
            save_update(transaction.session, repository_id, update)
            triggers.enqueue_merge_groups(transaction, repository_id)

    return effect


def _comment(payload: payloads.CommentPayload, _: Arrival) -> Effect | None:
    issue = payload.issue
    if payload.action != "created" or issue.pull_request is None or issue.state != "open":
        return None
    commands = commands_in(payload.comment, payload.repository.id, issue.number)

    def effect(transaction: Transaction) -> None:
        for command in commands:
            triggers.note_command(transaction, command)

    return effect if commands else None


def _run(payload: payloads.RunPayload, arrival: Arrival) -> Effect | None:
    run = payload.workflow_run.as_fact()
    seen = RunProgress(
        run_id=run.id, attempt=run.attempt, announced_at=arrival.received_at, run=run
    )
    return lambda transaction: triggers.note_run(
        transaction, payload.repository.id, run.head_sha, seen
    )


def _job(payload: payloads.JobPayload, arrival: Arrival) -> Effect | None:
    job = payload.workflow_job
    if not job.is_job:
        return None
    seen = RunProgress(
        run_id=job.run_id,
        attempt=job.run_attempt,
        announced_at=arrival.received_at,
        job_failed=job.conclusion in _JOB_FAILURES,
    )

    def effect(transaction: Transaction) -> None:
        triggers.note_run(transaction, payload.repository.id, job.head_sha, seen)

    # Most webhooks are job events, and all but the first of an attempt say nothing new.
    attempt = (payload.repository.id, job.run_id, job.run_attempt)
    return effect if seen.job_failed else Once(attempt, effect)


def _check_run(payload: payloads.CheckRunPayload, arrival: Arrival) -> Effect | None:
    check = payload.check_run
    if not _is_own(check, arrival):
        if check.app is None:
            return None
        update = ListUpdate(
            listing="check_runs",
            scope=check.head_sha,
            entry=check.id,
            state=check.conclusion or "",
            announced_at=arrival.received_at,
        )
        return partial(_external_result, payload.repository.id, check.app.id, update)
    if payload.action == "requested_action" and payload.requested_action:
        return _button(payload, arrival, check, payload.requested_action.identifier)
    return _button(payload, arrival, check, "recheck") if payload.action == "rerequested" else None


def _check_suite(payload: payloads.CheckSuitePayload, arrival: Arrival) -> Effect | None:
    if payload.action == "rerequested" and _is_own(payload.check_suite, arrival):
        return _button(payload, arrival, payload.check_suite, "recheck")
    return None


def _is_own(check: payloads.Check, arrival: Arrival) -> bool:
    return check.app is not None and check.app.id == arrival.app_id


def _status(payload: payloads.StatusPayload, arrival: Arrival) -> Effect | None:
    update = ListUpdate(
        listing="statuses",
        scope=payload.sha,
        entry=payload.id,
        state="",  # a status never changes: a later state is a new entry
        announced_at=arrival.received_at,
    )
    return partial(_external_result, payload.repository.id, COMMIT_STATUSES, update)


def _external_result(
    repository_id: int, app_id: int, update: ListUpdate, transaction: Transaction
) -> None:
    commit = transaction.session, repository_id, update.scope
    if may_rely_on_app(*commit, app_id) and is_open_head(*commit):
        save_update(transaction.session, repository_id, update)
        transaction.enqueue(triggers.evaluation(repository_id, update.scope))


def _button(
    payload: payloads.RepositoryPayload, arrival: Arrival, check: payloads.Check, name: str
) -> Effect | None:
    if payload.sender is None:
        return None
    command = CommandRow(
        repository_id=payload.repository.id,
        source=f"button-{arrival.guid}",
        via="button",
        name=f"release-{name}" if check.name == RELEASE_CHECK_NAME else name,
        sender=payload.sender.login,
        sent_at=arrival.received_at,
        head_sha=check.head_sha,
    )
    return lambda transaction: triggers.note_command(transaction, command)


def _merge_group(payload: payloads.MergeGroupPayload, arrival: Arrival) -> Effect | None:
    group = MergeGroupRow(
        repository_id=payload.repository.id,
        head_sha=payload.merge_group.head_sha,
        head_ref=payload.merge_group.head_ref.removeprefix("refs/heads/"),
        base_ref=payload.merge_group.base_ref.removeprefix("refs/heads/"),
        seen_at=arrival.received_at,
        is_open=payload.action != "destroyed",
    )
    return lambda transaction: triggers.note_merge_group(transaction, group)


def _push(payload: payloads.PushPayload, arrival: Arrival) -> Effect | None:
    if payload.ref.startswith("refs/tags/"):
        return stage_events.tag_named(payload.repository.id, payload.ref.removeprefix("refs/tags/"))
    branch = payload.ref.removeprefix("refs/heads/")
    if branch == payload.ref:
        return None

    def effect(transaction: Transaction) -> None:
        if payload.may_change_one(may_be_definition):
            _note_changed_base(transaction, payload, branch)
        note_push(transaction, payload.repository.id, payload.may_change)
        if move := _move(payload, branch, arrival):
            note_move(transaction, move)

    return effect


def _note_changed_base(
    transaction: Transaction, payload: payloads.PushPayload, branch: str
) -> None:
    repository_id = payload.repository.id
    if not open_pull_requests(transaction.session, repository_id, base_ref=branch):
        return
    update = partial(ListUpdate, scope=branch, announced_at=transaction.now)
    save_update(
        transaction.session, repository_id, update(listing="refs", state=payload.before or "")
    )
    if payload.may_change(*POLICY_PATHS):
        save_update(
            transaction.session, repository_id, update(listing="policy", state=payload.after or "")
        )
    triggers.enqueue_pull_requests(transaction, repository_id, base_ref=branch)


def _move(payload: payloads.PushPayload, branch: str, arrival: Arrival) -> MoveRow | None:
    """None for a branch that was created or deleted, which has all zeros at one end."""
    before, after = payload.before or "", payload.after or ""
    if not (before.strip("0") and after.strip("0")) or branch.startswith(MERGE_QUEUE_PREFIX):
        return None
    return MoveRow(
        repository_id=payload.repository.id,
        branch=branch,
        before=before,
        after=after,
        noticed_at=arrival.received_at,
        is_one_push=True,
        pushed_by=payload.sender.login if payload.sender else None,
        forced=payload.forced,
    )


def _access_changed(payload: payloads.Payload, _: Arrival) -> Effect | None:
    if payload.installation is None:
        return None
    job = BackgroundJob(BackgroundKind.LIST_REPOSITORIES, payload.installation.id)
    # GitHub sent no webhooks while it was suspended, or for what it was not permitted to read.
    has_gap = payload.action in ("unsuspend", "new_permissions_accepted")
    return lambda transaction: transaction.enqueue(job, partial=not has_gap)


EVENTS: dict[str, tuple[type[payloads.Payload], Callable[[Any, Arrival], Effect | None]]] = {
    "check_run": (payloads.CheckRunPayload, _check_run),
    "check_suite": (payloads.CheckSuitePayload, _check_suite),
    "deployment_protection_rule": (
        stage_events.ProtectionRulePayload,
        stage_events.protection_rule,
    ),
    "installation": (payloads.Payload, _access_changed),
    "installation_repositories": (payloads.Payload, _access_changed),
    "installation_target": (payloads.Payload, _access_changed),
    "issue_comment": (payloads.CommentPayload, _comment),
    "merge_group": (payloads.MergeGroupPayload, _merge_group),
    "pull_request": (payloads.PullRequestPayload, _pull_request),
    "pull_request_review": (payloads.ReviewPayload, _review),
    "push": (payloads.PushPayload, _push),
    "release": (stage_events.ReleasePayload, stage_events.release),
    "repository": (payloads.Payload, _access_changed),
    "status": (payloads.StatusPayload, _status),
    "workflow_job": (payloads.JobPayload, _job),
    "workflow_run": (payloads.RunPayload, _run),
}
