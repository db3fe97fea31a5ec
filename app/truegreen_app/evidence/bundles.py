"""Collects all that could serve one commit or pull request, for a planner on another machine."""

from collections.abc import Sequence

from sqlmodel import Session, col, or_, select

from truegreen_app.background.context import Context
from truegreen_app.evidence.lookup import as_facts
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.pulls import Pull
from truegreen_app.store.evidence.evidence import EvidenceRow, evidence_of_identities, evidence_on
from truegreen_app.store.evidence.reuses import reuses_on
from truegreen_app.store.gates.needs import needs_of
from truegreen_app.store.gates.verdicts import latest_verdict
from truegreen_app.store.subjects.decisions import decisions_on
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.store.subjects.subjects import HeadRow, open_pull_requests, pulls_that_had_head
from truegreen_core.exchange.bundle import Bundle, BundleQuery, PullStanding
from truegreen_core.facts.evidence import Evidence, Trust
from truegreen_core.planning.acceptance import Asker, may_serve
from truegreen_core.planning.requests import last_words
from truegreen_core.policy.stages import Stage
from truegreen_core.verdict.check_run import CHECK_NAME
from truegreen_core.verdict.verdict import State

# Of a pull request's past, which only explains what went stale. What decides is never cut.
MAX_EARLIER_RECEIPTS = 500


def bundle_for(context: Context, client: RepositoryClient, query: BundleQuery, user: str) -> Bundle:
    pulls = _pulls_meant(context, client, query)
    with context.database.reading() as session:
        rows = _rows(session, client.id, query, pulls)
        reuses = [each for pull in pulls for each in reuses_on(session, client.id, pull.head.sha)]
        requests = [e for p in pulls for e in decisions_on(session, client.id, p.number).requests]

    def ran_on_the_commit(evidence: Evidence) -> bool:
        is_here = query.commit is not None and evidence.receipt.commit == query.commit
        return is_here and evidence.trust is not Trust.FORK

    numbers = frozenset(pull.number for pull in pulls)
    asker = Asker(Stage.MERGE, context.clock(), numbers, ran_on_the_commit)
    return Bundle(
        user=user,
        pulls=tuple(_standing(context, client, pull) for pull in pulls),
        evidence=tuple(each for each in as_facts(context, client, rows) if may_serve(each, asker)),
        reuses=tuple(reuses),
        requests=last_words(requests),
    )


def _pulls_meant(context: Context, client: RepositoryClient, query: BundleQuery) -> list[Pull]:
    """Anyone can give a fork's branch any name and any commit, so those come last."""
    if query.pull:
        return [client.pulls.get(query.pull)]
    with context.database.reading() as session:
        trunk = session.get_one(RepositoryRow, client.id).default_branch
        named = open_pull_requests(session, client.id, head_ref=query.branch or "")
        sighted = pulls_that_had_head(session, client.id, query.commit or "")
        numbers = {row.number for row in named} | {
            row.number for row in open_pull_requests(session, client.id) if row.number in sighted
        }
    if query.branch == trunk:
        return []
    found = [pull for pull in map(client.pulls.get, sorted(numbers)) if pull.is_open]
    ours = [pull for pull in found if pull.head.repo and pull.head.repo.id == client.id]
    return (
        [pull for pull in ours if pull.head.ref == query.branch]
        or [pull for pull in ours if pull.number in sighted]
        or [pull for pull in found if pull.number in sighted]
    )


def _rows(
    session: Session, repository_id: int, query: BundleQuery, pulls: Sequence[Pull]
) -> list[EvidenceRow]:
    identities = {(name, digest) for name, _, digest in (e.rpartition(":") for e in query.inputs)}
    rows: list[EvidenceRow] = []
    for commit in {*filter(None, [query.commit]), *(pull.head.sha for pull in pulls)}:
        rows += evidence_on(session, repository_id, commit)
        identities |= needs_of(session, repository_id, commit)
    for pull in pulls:
        rows += _earlier_rows(session, repository_id, pull)
    rows += evidence_of_identities(session, repository_id, identities)
    return sorted({row.id: row for row in rows}.values(), key=lambda row: (row.received_at, row.id))


def _earlier_rows(session: Session, repository_id: int, pull: Pull) -> Sequence[EvidenceRow]:
    heads = select(HeadRow.head_sha).filter_by(repository_id=repository_id, number=pull.number)
    query = select(EvidenceRow).where(
        EvidenceRow.repository_id == repository_id,
        col(EvidenceRow.check_name).is_not(None),
        or_(col(EvidenceRow.head_sha).in_(heads), EvidenceRow.head_branch == pull.head.ref),
    )
    newest_first = query.order_by(col(EvidenceRow.received_at).desc())
    return session.exec(newest_first.limit(MAX_EARLIER_RECEIPTS)).all()


def _standing(context: Context, client: RepositoryClient, pull: Pull) -> PullStanding:
    """Proven only if the App's latest verdict and what GitHub shows both say so."""
    runs = client.checks.list_on(pull.head.sha, name=CHECK_NAME, app_id=context.github.app_id)
    shown = runs[-1] if runs else None
    with context.database.reading() as session:
        row = latest_verdict(session, client.id, pull.head.sha)
    objection = row.verdict.title if row and row.state != State.PROVEN else ""
    return PullStanding(
        number=pull.number,
        head_sha=pull.head.sha,
        is_open=pull.is_open,
        is_proven=bool(row and not objection and shown and shown.conclusion == "success"),
        title=objection or (shown and shown.output.title) or "",
        url=(shown and shown.html_url) or "",
    )
