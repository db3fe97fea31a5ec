"""How far each repository has come towards an enforced gate. No query is made for a single one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import StrEnum

from sqlmodel import Session, col, func, select

from truegreen_app.store.gates.verdicts import VerdictRow
from truegreen_app.store.ledger.figures import FigureRow
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.surveys import SurveyRow, surveys_of
from truegreen_core.history.listing import Figure
from truegreen_core.verdict.verdict import State

FLEET_DAYS = 30
MERGES_TO_BE_READY = 5
_COUNTED = (State.BLOCKED.value, State.REPORTED.value, State.OVERRIDDEN.value)
_MERGES = (Figure.VERIFIED.value, Figure.REPORTED.value, Figure.BYPASSED.value)


class Readiness(StrEnum):
    """In the order in which an admin can act on them."""

    READY = "ready"
    NOT_REQUIRED = "not_required"
    BROKEN = "broken"
    WOULD_HOLD_MERGES = "would_hold_merges"
    TOO_FEW_MERGES = "too_few_merges"
    ENFORCED = "enforced"
    UNKNOWN = "unknown"
    NOT_GUARDED = "not_guarded"


@dataclass(frozen=True)
class Standing:
    id: int
    full_name: str
    readiness: Readiness
    mode: str | None
    required: bool | None
    surveyed_at: datetime | None
    # Commits, each once however often it was judged.
    blocks: int
    would_be_blocks: int
    overrides: int
    # Merges and direct pushes.
    bypasses: int
    proven_merges: int
    would_be_held_merges: int


def standings(
    session: Session, repositories: Sequence[RepositoryRow], since: date
) -> list[Standing]:
    ids = [row.id for row in repositories]
    commits: defaultdict[int, Counter[str]] = defaultdict(Counter)
    by = (col(VerdictRow.repository_id), col(VerdictRow.state))
    verdicts = select(*by, func.count(col(VerdictRow.head_sha).distinct())).where(
        by[0].in_(ids),
        by[1].in_(_COUNTED),
        VerdictRow.decided_at >= datetime.combine(since, time(), UTC),
    )
    for repository_id, state, count in session.exec(verdicts.group_by(*by)):
        commits[repository_id][state] = count
    merges: defaultdict[int, Counter[str]] = defaultdict(Counter)
    by = (col(FigureRow.repository_id), col(FigureRow.figure))
    figures = select(*by, func.sum(FigureRow.amount)).where(
        by[0].in_(ids), by[1].in_(_MERGES), FigureRow.day >= since
    )
    for repository_id, figure, amount in session.exec(figures.group_by(*by)):
        merges[repository_id][figure] = int(amount)
    surveys = surveys_of(session, ids)
    return [_standing(r, surveys.get(r.id), commits[r.id], merges[r.id]) for r in repositories]


def _standing(
    row: RepositoryRow, survey: SurveyRow | None, commits: Counter[str], merges: Counter[str]
) -> Standing:
    return Standing(
        id=row.id,
        full_name=row.full_name,
        readiness=_readiness(survey, merges) if row.active else Readiness.NOT_GUARDED,
        mode=survey.mode if survey else None,
        required=survey.required if survey else None,
        surveyed_at=survey.surveyed_at if survey else None,
        blocks=commits[State.BLOCKED],
        would_be_blocks=commits[State.REPORTED],
        overrides=commits[State.OVERRIDDEN],
        bypasses=merges[Figure.BYPASSED],
        proven_merges=merges[Figure.VERIFIED],
        would_be_held_merges=merges[Figure.REPORTED],
    )


def _readiness(survey: SurveyRow | None, merges: Counter[str]) -> Readiness:
    """A would-be block that was mended before the merge is the gate at work, and no obstacle."""
    if survey is None or (survey.required is None and survey.mode != "report"):
        return Readiness.UNKNOWN
    if survey.mode is None:
        return Readiness.BROKEN if survey.surveyed_at else Readiness.UNKNOWN
    if survey.mode == "enforce":
        return Readiness.ENFORCED if survey.required else Readiness.NOT_REQUIRED
    if merges[Figure.REPORTED]:
        return Readiness.WOULD_HOLD_MERGES
    is_enough = merges[Figure.VERIFIED] >= MERGES_TO_BE_READY
    return Readiness.READY if is_enough else Readiness.TOO_FEW_MERGES


def last_verdicts_of_the_unread(
    session: Session, installation_id: int, since: datetime
) -> list[tuple[int, int]]:
    """The key of each, for the repositories whose mode is not known in any way."""
    unread = (
        select(SurveyRow.repository_id)
        .join(RepositoryRow, col(RepositoryRow.id) == SurveyRow.repository_id)
        .where(RepositoryRow.installation_id == installation_id)
        .where(col(SurveyRow.surveyed_at).is_(None), col(SurveyRow.mode).is_(None))
    )
    by = col(VerdictRow.repository_id)
    query = select(by, func.max(VerdictRow.sequence)).where(
        by.in_(unread), VerdictRow.decided_at >= since, col(VerdictRow.facts).is_not(None)
    )
    return [(owner, sequence) for owner, sequence in session.exec(query.group_by(by))]
