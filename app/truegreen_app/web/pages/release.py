"""A verdict on a release or a deployment, laid out as a merge gate's is."""

from sqlmodel import Session, col, func, select
from starlette.responses import Response

from truegreen_app.store.gates.stage_verdicts import StageVerdictRow
from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.web.pages.frame import Visit
from truegreen_app.web.pages.verdict_view import verdict_view
from truegreen_core.history.chain import Entry


def show_stage_verdict(
    session: Session, visit: Visit, row: StageVerdictRow, entry: Entry
) -> Response:
    of_target = select(func.max(col(StageVerdictRow.sequence))).where(
        StageVerdictRow.repository_id == row.repository_id, StageVerdictRow.target == row.target
    )
    latest = session.exec(of_target).one()
    return visit.page(
        "release",
        **verdict_view(session, visit, row.verdict),
        sha=row.head_sha,
        row=row,
        entry=entry,
        event=entry.event,
        latest=latest,
        is_current=latest == row.sequence,
        chain=chain_state(session, row.repository_id),
    )
