"""Collects what the store knows about a commit, for gathering to start from."""

from datetime import datetime

from sqlmodel import Session

from truegreen_app.gather.stored_state import ListUpdate, StoredGroup, StoredPull, StoredState
from truegreen_app.store.gates.member_verdicts import verdicts_of_open_pull_requests
from truegreen_app.store.subjects.decisions import approvals_of_open_pull_requests, decisions_on
from truegreen_app.store.subjects.list_updates import updates_in
from truegreen_app.store.subjects.run_progress import announcements_of, announcements_on
from truegreen_app.store.subjects.runs import earlier_push_runs, known_runs
from truegreen_app.store.subjects.subjects import (
    PullRequestRow,
    open_merge_group,
    open_pull_requests,
    pulls_that_had_head,
)


def load_stored_state(session: Session, repository_id: int, head_sha: str) -> StoredState:
    """Every pull request that ever had this head is a candidate: GitHub says which still do."""
    pulls = tuple(
        _known_pull(session, repository_id, head_sha, number, seen_at)
        for number, seen_at in pulls_that_had_head(session, repository_id, head_sha).items()
    )
    branches = {
        pull.head_ref for pull in open_pull_requests(session, repository_id, head_sha=head_sha)
    }
    group = open_merge_group(session, repository_id, head_sha)
    branch_runs = earlier_push_runs(session, repository_id, branches, head_sha)
    return StoredState(
        head_sha=head_sha,
        pulls=pulls,
        merge_group=(
            StoredGroup(head_ref=group.head_ref, base_ref=group.base_ref, seen_at=group.seen_at)
            if group
            else None
        ),
        runs=known_runs(session, repository_id, head_sha),
        announcements=announcements_on(session, repository_id, head_sha),
        updates=load_updates(session, repository_id, head_sha),
        branch_runs=branch_runs,
        branch_announcements=announcements_of(session, repository_id, branch_runs),
        queued_approvals=approvals_of_open_pull_requests(session, repository_id) if group else {},
        queued_verdicts=verdicts_of_open_pull_requests(session, repository_id) if group else (),
    )


def load_updates(session: Session, repository_id: int, head_sha: str) -> tuple[ListUpdate, ...]:
    """Those of the commit, of the pull requests that it may hold, and of their bases."""
    group = open_merge_group(session, repository_id, head_sha)
    pulls = open_pull_requests(session, repository_id, head_sha=head_sha)
    if group:
        pulls += open_pull_requests(session, repository_id, base_ref=group.base_ref)
    scopes = {head_sha, *(name for pull in pulls for name in (str(pull.number), pull.base_ref))}
    return updates_in(session, repository_id, scopes)


def _known_pull(
    session: Session, repository_id: int, head_sha: str, number: int, seen_at: datetime
) -> StoredPull:
    row = session.get_one(PullRequestRow, (repository_id, number))
    return StoredPull(
        number=number,
        seen_at=seen_at,
        is_open=row.is_open and row.head_sha == head_sha,
        base_ref=row.base_ref,
        draft=row.draft,
        base_changed_at=row.base_changed_at,
        ready_at=row.ready_at,
        **vars(decisions_on(session, repository_id, number)),
    )
