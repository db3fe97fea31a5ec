"""What a merge group needs to know of its pull requests' own verdicts."""

from sqlalchemy import ColumnElement, and_, exists
from sqlmodel import Session, col, select

from truegreen_app.gather.runs import matters
from truegreen_app.github.client import RepositoryClient
from truegreen_app.jobs.context import Context
from truegreen_app.jobs.prompts import evaluation
from truegreen_app.store.gates import GateRow
from truegreen_app.store.runs import run_progress
from truegreen_app.store.subjects import PullRequestRow
from truegreen_app.store.verdicts import VerdictRow
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.facts.subjects import MemberVerdict, MergeGroup
from truegreen_core.verdict.verdict import State


def verdicts_of_open_pull_requests(
    session: Session, repository_id: int
) -> tuple[MemberVerdict, ...]:
    """Without those that have only ever waited: they were queued without Truegreen's check."""

    def on_head(table: type[GateRow] | type[VerdictRow]) -> ColumnElement[bool]:
        is_head = col(table.head_sha) == PullRequestRow.head_sha
        return and_(col(table.repository_id) == repository_id, is_head)

    was_decided = exists().where(on_head(VerdictRow), col(VerdictRow.state) != State.WAITING.value)
    query = (
        select(PullRequestRow.number, PullRequestRow.head_sha, GateRow.state)
        .join(GateRow, on_head(GateRow))
        .where(PullRequestRow.repository_id == repository_id, PullRequestRow.is_open, was_decided)
    )
    return tuple(
        MemberVerdict(number=number, head_sha=head_sha, state=state)
        for number, head_sha, state in sorted(session.exec(query))
        if state
    )


def members_are_judged(context: Context, client: RepositoryClient, facts: CommitFacts) -> bool:
    """False, and they are judged again, if GitHub shows an attempt that their verdicts lack."""
    is_current = True
    for member in _members(facts):
        runs = [reply.as_fact() for reply in client.actions.runs_on(member.head_sha)]
        with context.queue.work() as work:
            judged = run_progress(work.session, client.id, [run.id for run in runs])
            if any(r.id not in judged or r.attempt > judged[r.id][0] for r in runs if matters(r)):
                work.prompt(evaluation(client.id, member.head_sha))
                is_current = False
    return is_current


def a_member_has_changed(session: Session, facts: CommitFacts) -> bool:
    members = set(_members(facts))
    return bool(members) and not members <= set(
        verdicts_of_open_pull_requests(session, facts.repository.id)
    )


def _members(facts: CommitFacts) -> list[MemberVerdict]:
    groups = (subject for subject in facts.subjects if isinstance(subject, MergeGroup))
    return [member for group in groups for member in group.member_verdicts]
