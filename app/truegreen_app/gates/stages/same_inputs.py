"""Finds the other commits whose runs bear on a check, since they have the same inputs."""

from collections.abc import Iterable, Mapping

from truegreen_app.gather.digests import digests_at
from truegreen_app.github.client import RepositoryClient
from truegreen_app.store.evidence.evidence import EvidenceRow
from truegreen_core.policy.policy import Policy

# Each commit costs calls. The runs of those further back were imported as they ended.
MAX_ANCESTORS = 20
MAX_SOURCES = 3  # for each check


def commits_with_same_inputs(
    client: RepositoryClient,
    policy: Policy,
    head_sha: str,
    digests: Mapping[str, str | None],
    reusable: Iterable[EvidenceRow],
) -> dict[str, tuple[str, ...]]:
    """With the checks that each shares: the nearest ancestors, and those that have evidence."""
    found: dict[str, set[str]] = {}
    commit, names = head_sha, {name for name, digest in digests.items() if digest}
    while names and len(found) < MAX_ANCESTORS and (parents := client.git.commit(commit).parents):
        commit = parents[0].sha
        theirs = digests_at(client, policy, commit, sorted(names))
        if names := {name for name in names if theirs[name] == digests[name]}:
            found[commit] = set(names)
    newest_first = sorted(reusable, key=lambda row: (row.received_at, row.id), reverse=True)
    for name in digests:
        rows = (row for row in newest_first if row.check_name == name and row.is_mainline)
        sources = dict.fromkeys(row.head_sha for row in rows if row.head_sha != head_sha)
        for source in list(filter(None, sources))[:MAX_SOURCES]:
            found.setdefault(source, set()).add(name)
    return {commit: tuple(sorted(found[commit])) for commit in sorted(found)}
