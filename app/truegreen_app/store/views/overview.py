"""How repositories stand now, for lists that must not cost a query for each line."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from sqlmodel import Session, and_, col, func, select

from truegreen_app.store.gates.gates import GateRow
from truegreen_app.store.gates.verdicts import VerdictRow
from truegreen_app.store.ledger.checkpoints import CheckpointRow
from truegreen_app.store.ledger.ledger import LedgerRow
from truegreen_app.store.subjects.subjects import PullRequestRow
from truegreen_core.verdict.verdict import State


@dataclass
class Tally:
    open_pulls: Counter[str] = field(default_factory=Counter)  # by their gate's state
    is_broken: bool = False


@dataclass(frozen=True)
class OpenPull:
    pull: PullRequestRow
    state: State
    verdict_title: str


def tallies(session: Session, ids: Collection[int]) -> dict[int, Tally]:
    found = {repository_id: Tally() for repository_id in ids}
    its_gate = and_(
        GateRow.repository_id == PullRequestRow.repository_id,
        GateRow.head_sha == PullRequestRow.head_sha,
    )
    by = (col(PullRequestRow.repository_id), col(GateRow.state))
    pulls = select(*by, func.count()).select_from(PullRequestRow).outerjoin(GateRow, its_gate)
    pulls = pulls.where(by[0].in_(ids), col(PullRequestRow.is_open).is_(True)).group_by(*by)
    for repository_id, state, count in session.exec(pulls):
        found[repository_id].open_pulls[state or State.WAITING] += count
    broken = select(CheckpointRow.repository_id).where(
        col(CheckpointRow.repository_id).in_(ids), col(CheckpointRow.broken_at).is_not(None)
    )
    for repository_id in session.exec(broken):
        found[repository_id].is_broken = True
    return found


def open_pulls_with_verdicts(session: Session, repository_id: int) -> list[OpenPull]:
    """The latest to be updated first. The ledger has each title, so no verdict is unpacked."""
    latest = select(func.max(VerdictRow.sequence)).where(
        VerdictRow.repository_id == repository_id, VerdictRow.head_sha == PullRequestRow.head_sha
    )
    query = select(PullRequestRow, latest.scalar_subquery()).where(
        PullRequestRow.repository_id == repository_id, col(PullRequestRow.is_open).is_(True)
    )
    pulls = session.exec(query).all()
    entries = select(LedgerRow).filter_by(repository_id=repository_id)
    entries = entries.where(col(LedgerRow.sequence).in_({n for _, n in pulls if n}))
    events = {row.sequence: row.entry.event for row in session.exec(entries)}
    listed = [
        OpenPull(pull, State(events[sequence]["state"]), events[sequence]["title"])
        if sequence in events
        else OpenPull(pull, State.WAITING, "Not judged yet")
        for pull, sequence in pulls
    ]
    return sorted(listed, key=lambda each: (each.pull.updated_at, each.pull.number), reverse=True)
