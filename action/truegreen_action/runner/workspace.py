"""The place in which checks run: a checkout or a bare folder, with its policy and its base."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from truegreen_action.git.base import find_base, find_trunk
from truegreen_action.git.repository import Repository
from truegreen_action.git.snapshot import Snapshot, listing_of, take_snapshot
from truegreen_action.runner.reports import is_outside
from truegreen_action.runner.request import reports_of
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.inputs.digest import input_digests_of_tree
from truegreen_core.policy.globs import GlobSet
from truegreen_core.policy.policy import DEFAULT_PATH, Policy

PARENT_POLICY_VARIABLE = "TRUEGREEN_PARENT_POLICY"


@dataclass(frozen=True)
class Workspace:
    root: Path
    repository: Repository | None  # None makes every receipt unbound
    policy: Policy
    base: str | None = None
    scratch: tuple[str, ...] = ()  # in addition to the policy's

    def snapshot(self, reports: Iterable[str] = ()) -> Snapshot | None:
        """The working tree, less untracked scratch files and declared reports."""
        if self.repository is None:
            return None
        declared = [each for check in self.policy.checks.values() for each in reports_of(check)]
        inside = [pattern for pattern in reports if not is_outside(pattern)]
        scratch = GlobSet([*self.policy.scratch, *self.scratch, *declared, *inside])
        return take_snapshot(self.repository, scratch.matches)

    def input_digests(self, snapshot: Snapshot, checks: Iterable[str]) -> dict[str, str]:
        repository = self.repository
        assert repository is not None, "only a checkout has snapshots"
        return input_digests_of_tree(
            self.policy, snapshot.tree, lambda: listing_of(repository, snapshot), checks
        )

    def changed_since_base(self, snapshot: Snapshot | None) -> set[str] | None:
        """Committed or not. None if there is no base to compare with."""
        if not (self.repository and self.base and snapshot and snapshot.commit):
            return None
        return {*self.repository.changes(self.base, snapshot.commit), *snapshot.changes}


def open_workspace(folder: Path, base: str | None = None) -> Workspace:
    """The workspace around `folder`, under the policy in its working tree."""
    repository = Repository.find(folder)
    if repository is None:
        return Workspace(folder.resolve(), None, read_policy(folder))
    merge_base = find_base(repository, find_trunk(repository, base))
    policy = read_policy(repository.root)
    if merge_base and any(check.inputs for check in policy.checks.values()):
        policy = _mark_added_checks(policy, repository, merge_base)
    return Workspace(repository.root, repository, policy, merge_base)


def read_policy(root: Path) -> Policy:
    """Raises InvalidFileError."""
    if not any((root / DEFAULT_PATH).parent.glob("truegreen.*")):
        return Policy()  # without the cost of importing the YAML reader
    from truegreen_core.policy.load import POLICY_PATHS

    path = next((path for path in POLICY_PATHS if (root / path).exists()), None)
    return _load(path, (root / path).read_bytes()) if path else Policy()


def _load(path: str, content: bytes) -> Policy:
    from truegreen_core.documents.yaml import load_yaml
    from truegreen_core.policy.load import extends_reference, load_policy

    copy = os.environ.get(PARENT_POLICY_VARIABLE)
    if not copy and b"extends" in content and (parent := extends_reference(path, content)):
        cause = f"It extends `{parent}`, and the command line does not fetch policies."
        fix = f"Save a copy of that file, and set {PARENT_POLICY_VARIABLE} to the copy's path."
        raise InvalidFileError([Problem(path, None, cause, fix)])
    return load_policy(path, content, load_yaml(copy, Path(copy).read_bytes()) if copy else None)


def _mark_added_checks(policy: Policy, repository: Repository, base: str) -> Policy:
    """A check that the base lacks claims no file, here as in the App."""
    from truegreen_core.policy.load import POLICY_PATHS

    on_base = Policy()
    for path in POLICY_PATHS:
        if (content := repository.read(base, path)) is None:
            continue
        local = repository.root / path
        if local.exists() and local.read_bytes() == content:
            return policy
        with suppress(InvalidFileError):
            on_base = _load(path, content)
        break
    added = tuple(name for name in policy.checks if name not in on_base.checks)
    return policy.model_copy(update={"added_checks": added})
