"""The gate page of a commit, and the same view of any earlier verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from sqlmodel import Session
from starlette.responses import Response

from truegreen_app.store.gates.verdicts import VerdictRow, latest_verdict, load_facts
from truegreen_app.store.ledger.ledger import LedgerRow, ledger_head
from truegreen_app.store.subjects.decisions import CommandRow, decisions_on
from truegreen_app.store.subjects.subjects import PullRequestRow, is_open_head, pulls_that_had_head
from truegreen_app.store.views.timelines import timeline_of
from truegreen_app.web.pages.entry_lines import Line, line_of
from truegreen_app.web.pages.frame import Visit, not_found
from truegreen_app.web.pages.rendering import HEADERS
from truegreen_core.facts.commit import CommitFacts
from truegreen_core.gates.merge.scope import settle_scope
from truegreen_core.planning.requests import open_requests
from truegreen_core.verdict.findings import Effect, Finding
from truegreen_core.verdict.verdict import State, Verdict

REFRESH_SECONDS = 2
# The questions that the page answers, in their order.
_QUESTIONS = (
    ("blocks", "What blocks", (Effect.BLOCKS, Effect.NEEDS_PERSON)),
    ("awaited", "Still to be proven", (Effect.WAITS,)),
    ("proven", "Proven", (Effect.PROVES,)),
    ("stale", "What went stale", (Effect.STALE,)),
    ("not-required", "Not required", (Effect.NOT_REQUIRED,)),
    ("broadened", "Why verification broadened", (Effect.BROADENS,)),
    ("notes", "Notes", (Effect.INFORMS,)),
)
_NOT_JUDGED = Verdict(state=State.WAITING, title="This commit has not been judged yet")


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    findings: list[tuple[int, Finding]]  # each with its place in the verdict


def show_gate(visit: Visit) -> Response:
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
        values = _about(session, repository_id, sha, row)
        open_pulls = [pull for pull in values["pulls"] if pull.is_open and pull.head_sha == sha]
        made = (decisions_on(session, repository_id, pull.number).requests for pull in open_pulls)
        requests = [request for each in made for request in open_requests(each)]
        targets = _targets(load_facts(session, row)) if row and open_pulls else []
    return visit.page(
        "gate",
        **values,
        is_open=is_open,
        takes_requests=bool(open_pulls),
        may_act=visit.member.may_write,
        requests=requests,
        targets=targets,
        sent=sent,
        answer=_answer(sent, values["timeline"]) if sent else None,
        refresh=1 if sent else REFRESH_SECONDS,  # whoever has just acted is watching
        version=version,
    )


def show_verdict(visit: Visit) -> Response:
    repository_id = visit.repository_id
    with visit.context.database.reading() as session:
        row = stored_verdict(session, visit)
        values = _about(session, repository_id, row.head_sha, row)
        latest = latest_verdict(session, repository_id, row.head_sha)
    return visit.page("verdict", **values, is_latest=latest and latest.sequence == row.sequence)


def stored_verdict(session: Session, visit: Visit) -> VerdictRow:
    row = session.get(VerdictRow, (visit.repository_id, visit.number("sequence")))
    if row is None:
        raise not_found()
    return row


def _about(
    session: Session, repository_id: int, sha: str, row: VerdictRow | None
) -> dict[str, Any]:
    verdict = row.verdict if row else _NOT_JUDGED
    numbers = list(pulls_that_had_head(session, repository_id, sha))
    pulls = (session.get(PullRequestRow, (repository_id, number)) for number in numbers)
    entry = session.get(LedgerRow, (repository_id, row.sequence)) if row else None
    return {
        "sha": sha,
        "row": row,
        "entry": entry.entry if entry else None,
        "verdict": verdict,
        "blocker": next((finding for finding in verdict.findings if finding.blocks), None),
        "sections": _sections(verdict),
        "pulls": [pull for pull in pulls if pull],
        "timeline": [line_of(each) for each in timeline_of(session, repository_id, sha, numbers)],
    }


def _sections(verdict: Verdict) -> list[Section]:
    numbered = list(enumerate(verdict.findings, 1))
    sections = []
    for key, title, effects in _QUESTIONS:
        if found := [(place, finding) for place, finding in numbered if finding.effect in effects]:
            is_waived = key == "blocks" and verdict.allows_merge
            sections.append(Section(key, "What would block" if is_waived else title, found))
    return sections


def _targets(facts: CommitFacts | None) -> list[str]:
    """What a reviewer could require: the policy's checks, and the properties that they prove."""
    if facts is None or not facts.subjects:
        return []
    checks = settle_scope(facts, facts.subjects[0]).scope.policy.checks
    usable = {name: check for name, check in checks.items() if not check.post_deploy}
    return list(dict.fromkeys([*usable, *(p for check in usable.values() for p in check.proves)]))


def _sent_source(visit: Visit) -> str:
    digest = visit.query.get("sent", "")
    return f"page-{digest if digest.isalnum() else ''}"


def _answer(sent: CommandRow, timeline: Sequence[Line]) -> Line | None:
    """What became of the command that a form has just queued."""
    own = (
        line for line in timeline if line.actor == sent.sender and line.recorded_at >= sent.sent_at
    )
    return next(own, None) if sent.handled else None
