"""The verdicts of open pull requests, which their merge groups depend on."""

from sqlalchemy import ColumnElement, and_, exists
from sqlmodel import Session, col, select

from truegreen_app.store.gates.gates import GateRow
from truegreen_app.store.gates.verdicts import VerdictRow
from truegreen_app.store.subjects.subjects import PullRequestRow
from truegreen_core.facts.subjects import MemberVerdict
from truegreen_core.verdict.verdict import State


def verdicts_of_open_pull_requests(
    session: Session, repository_id: int
) -> tuple[MemberVerdict, ...]:
    """Without those that have only ever waited: they were queued without Truegreen's check.

    One that has no verdict yet is waiting, since its first evaluation may block it.
    """

    def on_head(table: type[GateRow] | type[VerdictRow]) -> ColumnElement[bool]:
        is_head = col(table.head_sha) == PullRequestRow.head_sha
        return and_(col(table.repository_id) == repository_id, is_head)

    was_decided = exists().where(on_head(VerdictRow), col(VerdictRow.state) != State.WAITING.value)
    query = (
        select(PullRequestRow.number, PullRequestRow.head_sha, GateRow.state)
        .outerjoin(GateRow, on_head(GateRow))
        .where(PullRequestRow.repository_id == repository_id, PullRequestRow.is_open)
        .where(was_decided | col(GateRow.state).is_(None))
    )
    return tuple(
        MemberVerdict(number=number, head_sha=head_sha, state=state or State.WAITING)
        for number, head_sha, state in sorted(session.exec(query))
    )
