"""The verdict that GitHub showed when a pull request ended.

A stored verdict may never have been published, so this starts from the App's check runs.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, select

from truegreen_app.audit.footers import published_head
from truegreen_app.background.context import Context
from truegreen_app.background.job import NotYetError
from truegreen_app.github.checks import CheckRun
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.github.git import QUEUE_ENTRY
from truegreen_app.github.landings import EndedPull
from truegreen_app.store.gates.verdicts import VerdictRow, load_facts
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.subjects.subjects import MergeGroupRow, PullRequestRow
from truegreen_core.facts.subjects import PullRequest
from truegreen_core.history.merge_events import CitedVerdict, MergeStanding
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_core.verdict.verdict import State

QUEUE_BOT = "github-merge-queue[bot]"
_SECOND = timedelta(seconds=1)  # GitHub's times are rounded down to it
_WITHOUT_VERDICT = {"success": MergeStanding.VERIFIED, "neutral": MergeStanding.REPORTED}


@dataclass(frozen=True)
class Shown:
    standing: MergeStanding = MergeStanding.BYPASSED
    check_run_id: int | None = None
    verdict: CitedVerdict | None = None


def queued_number(group_ref: str) -> int | None:
    found = QUEUE_ENTRY.search(group_ref)
    return int(found["number"]) if found else None


def shown_on(
    context: Context, client: RepositoryClient, head_sha: str, at: datetime, number: int | None
) -> Shown:
    """`number` is the pull request with this head, and None for a merge group's."""
    try:
        runs = client.checks.list_on(head_sha, name=CHECK_NAME, app_id=context.github.app_id)
    except NotFoundError:
        runs = []
    with context.database.reading() as session:
        for run in reversed(runs):
            if run.started_at is None or run.started_at <= at:
                shown = _read(session, client.id, run, at, number)
                if shown:
                    return shown
    return Shown()


def _read(
    session: Session, repository_id: int, run: CheckRun, at: datetime, number: int | None
) -> Shown | None:
    """None if this run came after the pull request had ended, within the same second."""
    had_ended = run.completed_at is not None and run.completed_at <= at
    head = published_head(run)
    entry = session.get(LedgerRow, (repository_id, head.sequence)) if head else None
    row = None
    if head and entry and entry.hash == head.hash:
        query = select(VerdictRow).filter_by(repository_id=repository_id, head_sha=run.head_sha)
        query = query.where(VerdictRow.sequence <= head.sequence)
        if not had_ended:
            query = query.filter_by(state=State.WAITING.value)
        if not had_ended and run.started_at != at:  # the App's clock cannot settle a tie
            query = query.where(VerdictRow.decided_at < at + _SECOND)
        row = session.exec(query.order_by(col(VerdictRow.sequence).desc()).limit(1)).first()
    if row is None:  # as after a restore from a backup. The check itself still says enough.
        standing = _WITHOUT_VERDICT.get(run.conclusion or "") if had_ended else None
        return Shown(standing or MergeStanding.BYPASSED, run.id)
    event = session.get_one(LedgerRow, (repository_id, row.sequence)).entry.event
    is_of_others = bool(number and event["pull_requests"] and number not in event["pull_requests"])
    # The merge itself can cause a notice, while the API still shows the pull request as open.
    if run.started_at == at and (is_of_others or event["facts_digest"] is None):
        return None
    verdict = CitedVerdict.model_validate(event | {"sequence": row.sequence}, extra="ignore")
    # An equal verdict is not recorded twice, so one that names others may hold for this one too.
    if is_of_others and not _was_judged(session, repository_id, number):
        return Shown(MergeStanding.BYPASSED, run.id, verdict)
    return Shown(MergeStanding.of(verdict.state), run.id, verdict)


def _was_judged(session: Session, repository_id: int, number: int | None) -> bool:
    pull = session.get(PullRequestRow, (repository_id, number))
    return pull is not None and pull.judged_base_tip is not None


def is_for_another_base(
    session: Session, repository_id: int, shown: Shown, pull: EndedPull, base_sha: str | None
) -> bool:
    """Whether the pull request's base was changed, and it merged before the App had judged that."""
    stored = session.get(PullRequestRow, (repository_id, pull.number))
    if shown.verdict is None or stored is None or stored.judged_base_tip == base_sha:
        return False
    facts = load_facts(
        session, session.get_one(VerdictRow, (repository_id, shown.verdict.sequence))
    )
    return any(
        isinstance(judged, PullRequest)
        and judged.number == pull.number
        and pull.base.ref not in (judged.base_ref, judged.stack_base_ref)
        # A later, equal verdict is not recorded, but it would have moved this.
        and stored.judged_base_tip == judged.change.base_tip.commit
        for judged in (facts.subjects if facts else ())
    )


def shown_for_queue(
    context: Context,
    client: RepositoryClient,
    pull: EndedPull,
    merge_sha: str,
    at: datetime,
    *,
    is_patient: bool,
) -> Shown | None:
    """None if it did not merge through a queue."""
    with context.database.reading() as session:
        has_group = session.get(MergeGroupRow, (client.id, merge_sha)) is not None
    if not has_group and not (pull.merged_by and pull.merged_by.login == QUEUE_BOT):
        return None
    own = shown = shown_on(context, client, merge_sha, at, None)
    # A queue may merge several entries together, on the result of the last alone.
    head_sha: str | None = merge_sha
    while head_sha and shown.standing is MergeStanding.BYPASSED:
        if head_sha := _merged_with(context, client, head_sha, is_patient):
            shown = shown_on(context, client, head_sha, at, None)
    return shown if head_sha else own


def _merged_with(
    context: Context, client: RepositoryClient, head_sha: str, is_patient: bool
) -> str | None:
    """The head of the group that was built on this one and has merged too."""
    query = select(MergeGroupRow).filter_by(repository_id=client.id)
    with context.database.reading() as session:
        behind = session.exec(query.where(col(MergeGroupRow.head_ref).endswith(head_sha))).all()
    for group in behind:
        number = queued_number(group.head_ref)
        pull = client.landings.pull(number) if number else None
        if pull and pull.is_open and is_patient:
            raise NotYetError("The next entry of the merge queue may be merging with this one.")
        if pull and pull.merged_at and pull.merge_commit_sha in (None, group.head_sha):
            return group.head_sha
    return None
