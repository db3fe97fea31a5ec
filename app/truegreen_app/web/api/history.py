"""Read-only routes for what the pages show: verdicts, evidence, history and figures."""

from datetime import UTC, date, datetime, timedelta
from http import HTTPStatus
from typing import Annotated

from pydantic import BaseModel, Field

from truegreen_app.refusals import RefusedError
from truegreen_app.service.users import Users
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_app.store.evidence.reuses import reuses_of
from truegreen_app.store.gates.verdicts import VerdictRow, latest_verdict
from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.store.ledger.figures import figures_by_day
from truegreen_app.store.views.history import PAGE_SIZE, HistoryFilter, history_page
from truegreen_app.store.views.overview import open_pulls_with_verdicts
from truegreen_app.store.views.public import public_evidence, public_reuse
from truegreen_app.store.views.release_reuses import releases_that_reused
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import parameters_of, query_of
from truegreen_app.web.api.users import member_of, user_token
from truegreen_core.exchange.refusal import Reply
from truegreen_core.facts.evidence import Evidence, Reuse
from truegreen_core.history.chain import ChainHead, Entry
from truegreen_core.history.listing import Figure
from truegreen_core.history.merge_events import MergeStanding
from truegreen_core.model import Frozen, GitId
from truegreen_core.verdict.verdict import State, Verdict

_Number = Annotated[int, Field(ge=1, lt=2**63)]


class HistoryQuery(Frozen):
    type: str | None = Field(None, description="An event type. A synced event keeps its own.")
    pull_request: _Number | None = None
    commit: str | None = Field(None, pattern=r"^[0-9a-fA-F]{7,64}$")
    plan: str | None = None
    task: str | None = None
    check: str | None = None
    test: str | None = Field(None, description="The exact name of a test that failed.")
    receipt: str | None = Field(None, description="Its acceptance, reuses and merges.")
    standing: MergeStanding | None = None
    words: str = Field("", description="Words of the entry as the pages show it, in any case.")
    text: str = Field("", description="Words that must all occur in the event.")
    before: _Number | None = Field(None, description="The last reply's `next_before`.")
    limit: int = Field(PAGE_SIZE, ge=1, le=200)


class FiguresQuery(Frozen):
    days: int = Field(30, ge=1, le=366, description="How many days, ending today in UTC.")


class _Place(BaseModel):
    sha: GitId = ""
    sequence: _Number = 1
    receipt: str = Field("", pattern=r"^[0-9a-f]{32}$")


class ListedRepository(Reply):
    id: int
    full_name: str
    active: bool


class Repositories(Reply):
    repositories: tuple[ListedRepository, ...]


class ListedPull(Reply):
    number: int
    title: str
    head_sha: str
    head_ref: str
    base_ref: str
    draft: bool
    state: State
    verdict_title: str


class OpenPulls(Reply):
    pulls: tuple[ListedPull, ...]


class RecordedVerdict(Reply):
    sequence: int
    head_sha: str
    decided_at: datetime
    rules_version: int
    verdict: Verdict


class RecordedEvidence(Reply):
    evidence: Evidence
    reuse_count: int = Field(description="By jobs, releases and deployments.")
    reuses: tuple[Reuse, ...] = Field(description="By jobs: the latest 100.")
    reusing_verdicts: tuple[int, ...] = Field(
        description="The history's entries of the releases and deployments that reused it."
    )


class History(Reply):
    entries: tuple[Entry, ...]
    next_before: int | None


class Chain(Reply):
    head: ChainHead
    verified: int
    checked_at: datetime | None
    broken_at: int | None
    cause: str | None


class Figures(Reply):
    days: dict[date, dict[Figure, int]]


def list_repositories(call: Call) -> Repositories:
    """The repositories that have the App and that GitHub lists for the user."""
    users: Users = call.request.app.state.service.users
    rows = users.repositories(user_token(call))
    return Repositories(repositories=tuple(ListedRepository(**row.model_dump()) for row in rows))


def list_open_pulls(call: Call) -> OpenPulls:
    """Each open pull request, with the state of its gate."""
    repository_id = member_of(call).repository.id
    with call.context.database.reading() as session:
        found = open_pulls_with_verdicts(session, repository_id)
    return OpenPulls(pulls=tuple(ListedPull(**e.pull.model_dump(), **vars(e)) for e in found))


def show_latest_verdict(call: Call) -> RecordedVerdict:
    """The latest verdict on a commit."""
    repository_id, sha = member_of(call).repository.id, _place(call).sha
    with call.context.database.reading() as session:
        return _recorded(latest_verdict(session, repository_id, sha))


def show_recorded_verdict(call: Call) -> RecordedVerdict:
    """A verdict by its entry in the ledger, as a merge cites it."""
    key = (member_of(call).repository.id, _place(call).sequence)
    with call.context.database.reading() as session:
        return _recorded(session.get(VerdictRow, key))


def show_evidence(call: Call) -> RecordedEvidence:
    """A run receipt as the App accepted it, with the places where it saved a run."""
    member = member_of(call)
    key = (member.repository.id, _place(call).receipt)
    with call.context.database.reading() as session:
        row = session.get(EvidenceRow, key)
        reuses, count = reuses_of(session, *key)
        releases = releases_that_reused(session, *key)
    if row is None:
        raise _absent("evidence")
    evidence = row.whole
    if not member.is_of_team:
        evidence, reuses = public_evidence(evidence), list(map(public_reuse, reuses))
    return RecordedEvidence(
        evidence=evidence,
        reuse_count=count + len(releases),
        reuses=tuple(reuses),
        reusing_verdicts=tuple(entry.sequence for entry in releases),
    )


def search_history(call: Call) -> History:
    """Ledger entries, newest first. Follow `next_before` until null, even past an empty page."""
    member = member_of(call)
    repository_id = member.repository.id
    asked = query_of(call, HistoryQuery)
    fields = asked.model_dump(exclude={"type", "before", "limit"})
    types = [asked.type] if asked.type else []
    wanted = HistoryFilter(types=types, with_synced=member.is_of_team, **fields)
    with call.context.database.reading() as session:
        page = history_page(session, repository_id, wanted, before=asked.before, limit=asked.limit)
    return History(entries=tuple(row.entry for row in page.rows), next_before=page.next_before)


def show_chain(call: Call) -> Chain:
    """The ledger's head, and how far the App has verified the chain."""
    repository_id = member_of(call).repository.id
    with call.context.database.reading() as session:
        return Chain(**vars(chain_state(session, repository_id)))


def show_figures(call: Call) -> Figures:
    """By day: merges by standing, commits, lines, time saved, flaky checks, investigations."""
    repository_id = member_of(call).repository.id
    asked = query_of(call, FiguresQuery)
    last = call.context.clock().astimezone(UTC).date()
    with call.context.database.reading() as session:
        days = figures_by_day(session, repository_id, last - timedelta(days=asked.days - 1), last)
    return Figures(days={day: {each: sums[each] for each in Figure} for day, sums in days.items()})


def _recorded(row: VerdictRow | None) -> RecordedVerdict:
    if row is None:
        raise _absent("verdict")
    return RecordedVerdict(**row.model_dump(), verdict=row.verdict)


def _absent(what: str) -> RefusedError:
    cause, remedy = f"The App has recorded no such {what}.", "Check the address."
    return RefusedError(f"{what}-not-found", cause, remedy, HTTPStatus.NOT_FOUND)


def _place(call: Call) -> _Place:
    return parameters_of(call.request.path_params, _Place)
