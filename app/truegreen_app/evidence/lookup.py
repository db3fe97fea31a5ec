"""Reads stored evidence as the rules take it: with whose it is, and whether it serves others."""

from collections.abc import Collection, Iterable, Sequence

from truegreen_app.background.context import Context
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError
from truegreen_app.settings import Settings
from truegreen_app.store.evidence.evidence import EvidenceRow, evidence_of_identities
from truegreen_app.store.subjects.pull_origins import (
    PullOriginRow,
    base_of_queue,
    pull_origins,
    pulls_by_head,
    queues_entered,
    save_pull_origin,
    stale_origins,
)
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_core.facts.evidence import Evidence, Trust


def evidence_for(
    context: Context, client: RepositoryClient, check: str, digest: str
) -> list[Evidence]:
    """All that could serve or bar this check at this digest. `assess` says whom it does serve."""
    with context.database.reading() as session:
        rows = evidence_of_identities(session, client.id, [(check, digest)])
    return as_facts(context, client, rows)


def as_facts(
    context: Context, client: RepositoryClient, rows: Sequence[EvidenceRow]
) -> list[Evidence]:
    """Without output tails. May call GitHub, so never call it inside a transaction."""
    if not rows:
        return []
    with context.database.reading() as session:
        by_head = pulls_by_head(session, client.id, {row.head_sha for row in rows if row.head_sha})
    stored = [row.evidence for row in rows]
    numbers = {number for each in by_head.values() for number in each}
    # A synced receipt also names the pull request of the branch that it was made on.
    numbers |= {number for each in stored for number in each.pulls}
    origins = _current_origins(context, client, numbers)
    with context.database.reading() as session:
        landed = queues_entered(session, client.id, numbers)
        trunk = session.get_one(RepositoryRow, client.id).default_branch
    for origin in origins.values():
        landed[origin.number].update(filter(None, [origin.merged_into]))
    facts = []
    for row, evidence in zip(rows, stored, strict=True):
        had_head = (origins[n] for n in by_head.get(row.head_sha or "", ()) if n in origins)
        pulls = tuple(sorted({*evidence.pulls, *_pulls_of(row, evidence, had_head)}))
        branches = {branch for number in pulls for branch in landed[number]}
        if row.is_mainline:
            branches.add(base_of_queue(row.head_branch) or trunk)
        placed = {
            "pulls": pulls,
            "shared": trunk in branches and evidence.trust is not Trust.FORK,
            "landed_on": tuple(sorted(branches - {trunk})),
            "url": evidence_url(context.settings, client.id, evidence) or row.job_url,
        }
        facts.append(evidence.model_copy(update=placed))
    return facts


def evidence_url(settings: Settings, repository_id: int, evidence: Evidence) -> str:
    """Empty if the App has no public address."""
    public_url = settings.public_url
    return public_url and f"{public_url}/repos/{repository_id}/evidence/{evidence.receipt.id}"


def _pulls_of(
    row: EvidenceRow, evidence: Evidence, had_head: Iterable[PullOriginRow]
) -> tuple[int, ...]:
    """Anyone can open a pull request from another's commit. That makes no run theirs."""
    return tuple(
        pull.number
        for pull in had_head
        if evidence.producer is None
        or (
            row.head_repository_id == pull.head_repository_id
            and row.head_branch in (None, pull.head_ref)
        )
    )


def _current_origins(
    context: Context, client: RepositoryClient, numbers: Collection[int]
) -> dict[int, PullOriginRow]:
    """The sweep notices a closed pull request even with no webhook. GitHub says if it merged."""
    with context.database.reading() as session:
        stale = stale_origins(session, client.id, numbers)
    for number in stale:
        try:
            pull = client.pulls.get(number)
        except NotFoundError:
            continue
        with context.database.writing() as session:
            save_pull_origin(session, client.id, pull)
    with context.database.reading() as session:
        return pull_origins(session, client.id, numbers)
