"""Finds how a pull request was merged, and the tip that its base had before."""

from collections import Counter
from collections.abc import Sequence

from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.landings import EndedPull, ListedCommit
from truegreen_core.history.merge_events import (
    MergeMethod,
)

Start = tuple[MergeMethod | None, str | None]  # how it merged, and the branch's tip before that
UNKNOWN_START: Start = (None, None)


def start_of(
    client: RepositoryClient, pull: EndedPull, merge_sha: str, own: Sequence[ListedCommit] | None
) -> Start:
    """GitHub says neither. `own` is the pull request's commits, if they could be read."""
    parents = client.git.commit(merge_sha).parents
    is_its_head = merge_sha == pull.head.sha
    if len(parents) > 1 and not is_its_head:
        return MergeMethod.MERGE, parents[0].sha
    if own is None or not parents:
        return UNKNOWN_START
    if is_its_head:
        is_linear = bool(own) and own[-1].sha == merge_sha and all(len(c.parents) == 1 for c in own)
        return MergeMethod.FAST_FORWARD, own[0].parents[0].sha if is_linear else None
    before = _before_copies(client, merge_sha, own)
    if before == merge_sha:
        return MergeMethod.SQUASH, parents[0].sha
    return MergeMethod.REBASE, before


def _before_copies(client: RepositoryClient, tip: str, own: Sequence[ListedCommit]) -> str:
    """By their messages. Counting would not do: a rebase drops commits that have become empty."""
    left = Counter(commit.message for commit in own if len(commit.parents) == 1)
    if not left[client.git.commit(tip).message.strip()]:  # a squash, which needs no further call
        return tip
    for commit in client.landings.log(tip):
        if commit.sha != tip or len(commit.parents) != 1 or not left[commit.message]:
            break
        left[commit.message] -= 1
        tip = commit.parents[0].sha
    return tip
