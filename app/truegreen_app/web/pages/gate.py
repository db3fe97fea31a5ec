"""The gate page of a commit, and the same view of any earlier verdict."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from sqlmodel import Session
from starlette.responses import Response

from truegreen_app.store.gates.verdicts import VerdictRow, latest_verdict
from truegreen_app.store.ledger.ledger import LedgerRow, ledger_head
from truegreen_app.store.subjects.decisions import CommandRow, decisions_on
from truegreen_app.store.subjects.pull_origins import pull_origins
from truegreen_app.store.subjects.subjects import PullRequestRow, is_open_head, pulls_that_had_head
from truegreen_app.store.views.timelines import timeline_of
from truegreen_app.web.pages.entry_lines import Line, line_of
from truegreen_app.web.pages.frame import Visit, not_found
from truegreen_app.web.pages.rendering import HEADERS
from truegreen_app.web.pages.request_form import Draft, offered_targets
from truegreen_app.web.pages.verdict_view import verdict_view
from truegreen_core.planning.requests import open_requests
from truegreen_core.verdict.verdict import State, Verdict

REFRESH_SECONDS = 2
_NOT_JUDGED = Verdict(state=State.WAITING, title="This commit has not been judged yet")


def show_gate(visit: Visit, refused: Draft | None = None) -> Response:
    """`refused` is a request that was just sent, and is shown again with its errors."""
    repository_id, sha = visit.repository_id, visit.hex_id("sha")
    with visit.context.database.reading() as session:
        sent = session.get(CommandRow, (repository_id, _sent_source(visit)))
        is_open = is_open_head(session, repository_id, sha)
        # Whatever changes the page changes one of these, so most refreshes end here.
        state = (ledger_head(session, repository_id).sequence, is_open, sent and sent.handled)
        version = "-".join(map(str, (*state, visit.member.permission)))
        if visit.call.request.headers.get("truegreen-version") == version:
            return Response(status_code=HTTPStatus.NO_CONTENT, headers=HEADERS)
        row = latest_verdict(session, repository_id, sha)
        if row is None and not (is_open or pulls_that_had_head(session, repository_id, sha)):
            raise not_found()
        values = _about(session, visit, sha, row)
        open_pulls = [pull for pull in values["pulls"] if pull.is_open and pull.head_sha == sha]
        made = (decisions_on(session, repository_id, pull.number).requests for pull in open_pulls)
        requests = [request for each in made for request in open_requests(each)]
        targets = offered_targets(session, row) if open_pulls and visit.member.may_write else {}
    if refused is None:  # the form's own address cannot be asked for updates
        # Whoever has just acted is watching.
        values |= {"refresh": 1 if sent else REFRESH_SECONDS, "version": version}
    return visit.page(
        "gate",
        **values,
        draft=refused or Draft.of(visit.query),
        has_moved="moved" in visit.query,
        is_admin=visit.member.permission == "admin",
        takes_requests=bool(open_pulls),
        may_act=visit.member.may_write,
        requests=requests,
        targets=targets,
        sent=sent,
        answer=_answer(sent, values["timeline"], row) if sent else None,
    )


def show_verdict(visit: Visit) -> Response:
    repository_id = visit.repository_id
    with visit.context.database.reading() as session:
        row = stored_verdict(session, visit)
        values = _about(session, visit, row.head_sha, row)
        latest = latest_verdict(session, repository_id, row.head_sha)
    is_latest = latest is not None and latest.sequence == row.sequence
    values["is_current"] &= is_latest
    return visit.page("verdict", **values, is_latest=is_latest, may_act=False)


def stored_verdict(session: Session, visit: Visit) -> VerdictRow:
    row = session.get(VerdictRow, (visit.repository_id, visit.number("sequence")))
    if row is None:
        raise not_found()
    return row


def _about(session: Session, visit: Visit, sha: str, row: VerdictRow | None) -> dict[str, Any]:
    repository_id = visit.repository_id
    numbers = list(pulls_that_had_head(session, repository_id, sha))
    pulls = (session.get(PullRequestRow, (repository_id, number)) for number in numbers)
    entry = session.get(LedgerRow, (repository_id, row.sequence)) if row else None
    timeline = [line_of(each) for each in timeline_of(session, repository_id, sha, numbers)]
    merged = {line.pull_request for line in timeline if line.type == "task_merged"}
    merged |= {
        n for n, each in pull_origins(session, repository_id, numbers).items() if each.merged
    }
    return verdict_view(session, visit, row.verdict if row else _NOT_JUDGED) | {
        "sha": sha,
        "row": row,
        "entry": entry.entry if entry else None,
        "is_current": is_open_head(session, repository_id, sha),  # else no step would unblock it
        "pulls": [pull for pull in pulls if pull],
        "merged": merged,
        "timeline": timeline,
    }


def _sent_source(visit: Visit) -> str:
    digest = visit.query.get("sent", "")
    return f"page-{digest if digest.isalnum() else ''}"


def _answer(sent: CommandRow, timeline: Sequence[Line], row: VerdictRow | None) -> Line | None:
    """What became of the command that a form has just queued."""
    own = (
        line for line in timeline if line.actor == sent.sender and line.recorded_at >= sent.sent_at
    )
    line = next(own, None) if sent.handled else None
    if line and line.type == "command_refused" and row and row.sequence > line.sequence:
        return line if "command-refused" in row.verdict.codes else None  # else it has worked since
    return line
