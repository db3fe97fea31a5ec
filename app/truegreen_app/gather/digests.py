"""Input digests, computed from GitHub's trees."""

import hashlib
from collections.abc import Iterable, Mapping

from truegreen_app.gather.trees import ListingCutError, listings
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_app.github.git import Git
from truegreen_core.facts.evidence import Evidence
from truegreen_core.planning.acceptance import is_pass
from truegreen_core.policy.inputs.coverage import Coverage
from truegreen_core.policy.inputs.digest import input_digests_of_tree
from truegreen_core.policy.inputs.links import ReadLink
from truegreen_core.policy.inputs.listing import Listing, TreeFile, path_text
from truegreen_core.policy.policy import Policy

# For one tree. Past any, its digests are unknown: nothing is reused, and all is affected.
MAX_LISTINGS = 300
MAX_FILES = 500_000
MAX_LINK_TARGETS = 300  # each costs a call
_BYTES_PER_DIGEST = 300


def digests_at(
    client: RepositoryClient, policy: Policy, commit: str, checks: Iterable[str]
) -> dict[str, str | None]:
    """The digest of each check, or None where it cannot be had. An outage raises instead."""
    names = list(checks)
    known = [name for name in names if name in policy.checks]
    try:
        tree = client.git.commit(commit).tree.sha if known else None
    except (NotFoundError, RejectedError):
        tree = None
    # A commit has its tree, so a 404 raises. Stored with no digest, a failure would bar no reuse.
    found = _of_tree(client, policy, tree, known) if tree else {}
    return {name: found.get(name) for name in names}


def coverage_of(policy: Policy, check: str | None) -> str | None:
    return Coverage(policy).fingerprint(check) if check and check in policy.checks else None


def remeasured(
    client: RepositoryClient,
    policy: Policy,
    needed: Mapping[str, str | None],
    evidence: Iterable[Evidence],
) -> list[Evidence]:
    """Gives a pass with a needed digest the digest that it has under today's policy.

    Otherwise covering a file and deleting it would leave the pass that was made with it valid.
    """
    fingerprints = {name: coverage_of(policy, name) for name in needed}

    def current(each: Evidence) -> Evidence:
        receipt, name = each.receipt, each.receipt.check or ""
        is_needed = each.inputs_digest and each.inputs_digest == needed.get(name) and is_pass(each)
        if not is_needed or each.coverage in (None, fingerprints[name]):
            return each
        commit = None if receipt.is_dirty else receipt.commit
        digest = digests_at(client, policy, commit, [name])[name] if commit else None
        return each.model_copy(update={"inputs_digest": digest, "coverage": fingerprints[name]})

    return list(map(current, evidence))


def _of_tree(
    client: RepositoryClient, policy: Policy, tree: str, names: list[str]
) -> dict[str, str]:
    def digests(checks: Iterable[str]) -> dict[str, str]:
        try:
            return input_digests_of_tree(
                policy, tree, lambda: (_listing(client.git, tree), _link_reader(client.git)), checks
            )
        except (ListingCutError, RejectedError):
            return {}

    if all(map(Coverage(policy).covers_everything, names)):
        return digests(names)
    # The listing is what costs, and a large one outgrows the cache: use it for every check.
    return client.memo.remember(
        ("digests", tree, hashlib.sha256(policy.model_dump_json().encode()).digest()),
        lambda: digests(policy.checks),
        lambda found: len(found) * _BYTES_PER_DIGEST,
    )


def _link_reader(git: Git) -> ReadLink:
    blobs: set[str] = set()

    def read(link: TreeFile) -> str:
        blobs.add(link.blob)
        if len(blobs) > MAX_LINK_TARGETS:
            raise ListingCutError("The tree has too many links to follow.")
        return path_text(git.blob(link.blob))

    return read


def _listing(git: Git, tree: str) -> Listing:
    files: list[TreeFile] = []
    for count, (prefix, listed) in enumerate(listings(git, tree), start=1):
        entries = (entry for entry in listed.tree if entry.type != "tree")
        files += (TreeFile(prefix + entry.path, entry.mode, entry.sha) for entry in entries)
        if count > MAX_LISTINGS or len(files) > MAX_FILES:
            raise ListingCutError("The tree is too large to list.")
    return Listing(files)
