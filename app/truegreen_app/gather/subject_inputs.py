"""Which of a subject's checks its change reaches, and through which file."""

from collections.abc import Collection, Iterable

from truegreen_app.gather.changed_files import changed_between
from truegreen_app.gather.digests import digests_at
from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.errors import NotFoundError, RejectedError
from truegreen_core.facts.evidence import CheckInputs, Evidence
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.governance.revision import policy_of
from truegreen_core.planning.plan import redefined_checks
from truegreen_core.planning.requests import open_requests, requested_check
from truegreen_core.policy.inputs.coverage import Coverage, Covered
from truegreen_core.policy.inputs.listing import Listing, TreeFile
from truegreen_core.policy.policy import Policy
from truegreen_core.policy.stages import Stage

# `unclaimed` only explains, and asking why a file is covered is slow.
_MAX_EXPLAINED_FILES = 300


def requested_checks(scope: Scope) -> set[str]:
    requests = open_requests(scope.pull.requests if scope.pull else ())
    return {name for each in requests if (name := requested_check(scope.policy, each))}


def inputs_of(client: RepositoryClient, scope: Scope) -> dict[str, CheckInputs]:
    """For the checks that are in the merge gate or requested. With none, it costs no call."""
    names = sorted({*scope.policy.gate(Stage.MERGE), *requested_checks(scope)})
    return inputs_of_checks(client, scope, names) if names else {}


def inputs_of_checks(
    client: RepositoryClient, scope: Scope, names: Collection[str]
) -> dict[str, CheckInputs]:
    policy, change, revisions = scope.policy, scope.subject.change, scope.revisions
    redefined = redefined_checks(policy_of(revisions.merge_base), policy_of(revisions.head))
    head = digests_at(client, policy, change.head.commit, names)
    merge_base = digests_at(client, policy, change.merge_base.commit, names)
    changed = change.files.paths if change.files.complete else ()
    return {
        name: CheckInputs(
            head=head[name],
            merge_base=None if name in redefined else merge_base[name],
            unclaimed=_unclaimed(policy, name, changed),
        )
        for name in names
    }


def invalidating_file(client: RepositoryClient, scope: Scope, earlier: Evidence) -> str | None:
    """The author's own edits come first. Failing those, it is what the base brought in."""
    for commit in dict.fromkeys(filter(None, (earlier.head_sha, earlier.receipt.commit))):
        try:
            changed = changed_between(client, commit, scope.facts.head_sha).paths
        except (NotFoundError, RejectedError):
            continue
        if covered := _covered(scope.policy, earlier.receipt.check or "", changed):
            return covered[0]
    return None


def _unclaimed(policy: Policy, name: str, changed: Collection[str]) -> str | None:
    covered, coverage = _covered(policy, name, changed), Coverage(policy)
    reasons = (coverage.why(name, path) for path in covered[:_MAX_EXPLAINED_FILES])
    only_so = all(reason and reason.covered is Covered.UNCLAIMED for reason in reasons)
    return covered[0] if covered and only_so else None


def _covered(policy: Policy, name: str, paths: Iterable[str]) -> list[str]:
    listing = Listing(TreeFile(path, "", "") for path in paths)
    masks = Coverage(policy).masks([name], listing)
    return [file.path for file, mask in zip(listing.files, masks, strict=True) if mask]
