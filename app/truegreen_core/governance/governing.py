"""The policy that judges a change. It comes from the base, so a change cannot judge itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.governance.changes.policy import apply_changes, with_additions
from truegreen_core.governance.consent import Weakening
from truegreen_core.governance.revision import Revision, Revisions
from truegreen_core.governance.weakenings import changes_policy
from truegreen_core.policy.load import POLICY_PATHS
from truegreen_core.policy.policy import Policy


@dataclass(frozen=True)
class GoverningPolicy:
    policy: Policy
    base_problems: tuple[Problem, ...] = ()
    head_problems: tuple[Problem, ...] = ()


def governing_policy(revisions: Revisions, weakenings: Sequence[Weakening]) -> GoverningPolicy:
    """Where a policy is broken the default stands in, and the problems block."""
    governing = _combined(revisions, weakenings)
    # Each of three policies can keep the locks, and their combination still break one.
    baseline = revisions.base_tip.definitions.organisation
    return replace(governing, policy=baseline.hold(governing.policy)) if baseline else governing


def _combined(revisions: Revisions, weakenings: Sequence[Weakening]) -> GoverningPolicy:
    base, base_problems = _read(revisions.base_tip)
    if not changes_policy(revisions):
        return GoverningPolicy(base, base_problems)
    after, head_problems = _read(revisions.head)
    if revisions.head.definitions.withheld_parent and len(head_problems) == 1:
        # Its one problem is that parent. The change needs approval, and applies once it has merged.
        return GoverningPolicy(base)
    if head_problems:
        return GoverningPolicy(base, head_problems=head_problems)
    before, earlier_problems = _read(revisions.merge_base)
    in_policy = [weakening for weakening in weakenings if weakening.change.path in POLICY_PATHS]
    if not in_policy or not all(weakening.approved_by for weakening in in_policy):
        # Until its repair is approved, a broken base gives the default: the repair is not locked
        # out, and cannot loosen anything by itself.
        if base_problems and not in_policy:
            return GoverningPolicy(base, base_problems)
        return GoverningPolicy(with_additions(base, before, after))
    if base_problems or earlier_problems:
        return GoverningPolicy(after)
    return GoverningPolicy(apply_changes(base, before, after))


def _read(revision: Revision) -> tuple[Policy, tuple[Problem, ...]]:
    try:
        return revision.policy(), ()
    except InvalidFileError as error:
        return revision.stand_in, error.problems
