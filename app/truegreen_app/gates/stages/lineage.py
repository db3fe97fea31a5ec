"""Reads where a commit stands to the default branch."""

from truegreen_app.gather.definitions import DefinitionReader
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.github.landings import EndedPull
from truegreen_core.facts.stages import Lineage
from truegreen_core.gates.stages.governing import differs_from_tip

_BYTES_PER_ANSWER = 200


def read_lineage(
    client: RepositoryClient, reader: DefinitionReader, branch: str, sha: str
) -> Lineage:
    tip, own = client.git.branch_tip(branch), reader.at(sha)
    base = _merge_base(client, tip, sha)
    merge_base = reader.at(base) if base else None
    lineage = Lineage(branch=branch, tip=reader.at(tip), merge_base=merge_base, commit=own)
    if base and differs_from_tip(lineage, reader.sources):
        return lineage.model_copy(update={"is_unreviewed": not _was_tip(client, lineage, base)})
    return lineage


def _merge_base(client: RepositoryClient, tip: str, sha: str) -> str | None:
    """A merge has every unproven gate judged again. They share one comparison of the two tips."""
    git, key = client.git, ("last seen under", sha)
    for ancestor in dict.fromkeys((client.memo.recall(key) or sha, sha)):
        try:
            base = tip if ancestor == tip else git.compare(tip, ancestor).merge_base_commit.sha
        except (NotFoundError, RejectedError):  # they share no history
            base = None
        if base == ancestor:
            client.memo.keep(key, tip, _BYTES_PER_ANSWER)
            return sha
    return base


def _was_tip(client: RepositoryClient, lineage: Lineage, sha: str) -> bool:
    """Parents alone do not tell: a rebase puts all of a pull request's commits in line."""
    pulls = client.landings.pulls_with(sha)
    if landed := [pull for pull in pulls if pull.merged_at and pull.base.ref == lineage.branch]:
        return any(_merge_commit(client, pull) == sha for pull in landed)
    tip = lineage.tip.commit
    return client.memo.remember(
        ("first-parent", tip, sha),
        lambda: _is_first_parent(client, tip, sha),
        lambda _: _BYTES_PER_ANSWER,
    )


def _merge_commit(client: RepositoryClient, pull: EndedPull) -> str | None:
    if pull.merge_commit_sha:
        return pull.merge_commit_sha
    events = client.pulls.timeline(pull.number)
    return next((each.commit_id for each in events if each.event == "merged"), None)


def _is_first_parent(client: RepositoryClient, tip: str, sha: str) -> bool:
    later = client.landings.whole_span(sha, tip).commits
    first_parents = {each.sha: each.parents[0].sha for each in later if each.parents}
    while tip in first_parents:
        tip = first_parents[tip]
    return tip == sha
