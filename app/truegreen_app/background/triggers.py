"""Records what webhooks and the sweep learn, and queues the evaluations that it could change."""

from datetime import timedelta

from truegreen_app.background.job import BackgroundJob, BackgroundKind, Transaction
from truegreen_app.background.stage_triggers import enqueue_stages_on, enqueue_unproven_stages
from truegreen_app.gather.stored_state import ListUpdate, RunProgress
from truegreen_app.store.database import add_if_new, lock_or_add
from truegreen_app.store.gates.gates import lock_gate
from truegreen_app.store.subjects.decisions import CommandRow
from truegreen_app.store.subjects.list_updates import save_update
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.run_progress import announce, announcements_on
from truegreen_app.store.subjects.subjects import (
    MergeGroupRow,
    PullRequestState,
    is_open_head,
    open_merge_groups,
    open_pull_requests,
    pulls_that_had_head,
    save_pull_request,
)
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.verdict.verdict import State

# A run that starts changes only the wording of a waiting verdict. One write serves a push's runs.
START_DELAY = timedelta(seconds=15)


def evaluation(repository_id: int, head_sha: str) -> BackgroundJob:
    return BackgroundJob(BackgroundKind.EVALUATE, repository_id, head_sha)


def receipt_import(repository_id: int, head_sha: str) -> BackgroundJob:
    return BackgroundJob(BackgroundKind.IMPORT_RECEIPTS, repository_id, head_sha)


def note_pull_request(
    transaction: Transaction,
    repository_id: int,
    seen: PullRequestState,
    *,
    skip_head: str | None = None,
) -> None:
    """`skip_head` is a commit that needs no evaluation for this state, or gets it elsewhere."""
    before = save_pull_request(transaction.session, repository_id, seen, transaction.now)
    if before == seen:
        return
    if before and before.base_ref != seen.base_ref and before.updated_at <= seen.updated_at:
        # If the change's own webhook is lost, only the timeline says when it was made.
        since = before.updated_at.isoformat()
        change = ListUpdate(
            listing="timeline", scope=str(seen.number), state=since, announced_at=transaction.now
        )
        save_update(transaction.session, repository_id, change)
    if not seen.is_open:
        enqueue_unproven_stages(transaction, repository_id)
    heads = {seen.head_sha}
    # A head that it left is judged again if another pull request still has it.
    if before and is_open_head(transaction.session, repository_id, before.head_sha):
        heads.add(before.head_sha)
    for head_sha in sorted(heads - {skip_head or ""}):
        transaction.enqueue(evaluation(repository_id, head_sha))


def note_merge_group(transaction: Transaction, group: MergeGroupRow) -> None:
    lock_or_add(transaction.session, group).is_open = group.is_open
    if is_open_head(transaction.session, group.repository_id, group.head_sha):
        transaction.enqueue(evaluation(group.repository_id, group.head_sha))


def note_run(
    transaction: Transaction, repository_id: int, head_sha: str, seen: RunProgress
) -> None:
    has_changed = announce(transaction.session, repository_id, head_sha, seen)
    if not (has_changed or seen.job_failed):
        return
    enqueue_stages_on(transaction, repository_id, head_sha)
    if is_open_head(transaction.session, repository_id, head_sha):
        job = evaluation(repository_id, head_sha)
        only_started = not (seen.job_failed or (seen.run and seen.run.is_finished))
        may_wait_or_withdraw = only_started or seen.attempt > 1
        gate = (
            lock_gate(transaction.session, repository_id, head_sha)
            if may_wait_or_withdraw
            else None
        )
        if gate and only_started and gate.state == State.WAITING:
            transaction.enqueue_by(job, transaction.now + START_DELAY, partial=True)
        else:
            ends_a_pass = gate is not None and gate.state == State.PROVEN
            transaction.enqueue(job, partial=True, urgent=ends_a_pass and seen.attempt > 1)
    elif (
        seen.run and seen.run.is_finished and _may_serve_later(transaction, repository_id, seen.run)
    ):
        transaction.enqueue(receipt_import(repository_id, head_sha), partial=True)
    if seen.run:
        enqueue_later_heads(transaction, repository_id, seen.run)
    elif seen.attempt > 1:  # Until a re-run gets a runner, only its jobs' events tell of it.
        for reported in announcements_on(transaction.session, repository_id, head_sha):
            if reported.run and reported.run_id == seen.run_id:
                enqueue_later_heads(transaction, repository_id, reported.run)


def note_judged_run(transaction: Transaction, repository_id: int, run: WorkflowRun) -> None:
    """Its commit's evaluation has read it to the end, so its late webhooks queue nothing."""
    bare = run.model_copy(update={"jobs": ()})
    seen = RunProgress(run_id=run.id, attempt=run.attempt, announced_at=transaction.now, run=bare)
    if announce(transaction.session, repository_id, run.head_sha, seen):
        enqueue_stages_on(transaction, repository_id, run.head_sha)
        enqueue_later_heads(transaction, repository_id, run)


def _may_serve_later(transaction: Transaction, repository_id: int, run: WorkflowRun) -> bool:
    """Another branch's run is read when a pull request brings its commit."""
    if run.event == "merge_group" or pulls_that_had_head(
        transaction.session, repository_id, run.head_sha
    ):
        return True
    repository = transaction.session.get(RepositoryRow, repository_id)
    is_on_default = repository is not None and run.head_branch == repository.default_branch
    return is_on_default and run.event in ("push", "schedule", "workflow_dispatch")


def enqueue_later_heads(transaction: Transaction, repository_id: int, run: WorkflowRun) -> None:
    """A `push` run can stand for a later head of its branch that started none."""
    if run.event == "push" and run.head_branch:
        for pull in open_pull_requests(
            transaction.session, repository_id, head_ref=run.head_branch
        ):
            if pull.head_sha != run.head_sha:
                transaction.enqueue(evaluation(repository_id, pull.head_sha))


def note_command(transaction: Transaction, command: CommandRow) -> None:
    if add_if_new(transaction.session, command):
        transaction.enqueue(
            BackgroundJob(BackgroundKind.COMMAND, command.repository_id, command.source)
        )


def enqueue_pull_requests(
    transaction: Transaction, repository_id: int, *, base_ref: str | None = None
) -> None:
    for pull in open_pull_requests(transaction.session, repository_id, base_ref=base_ref):
        transaction.enqueue(evaluation(repository_id, pull.head_sha))


def enqueue_merge_groups(transaction: Transaction, repository_id: int) -> None:
    for group in open_merge_groups(transaction.session, repository_id):
        transaction.enqueue(evaluation(repository_id, group.head_sha))
