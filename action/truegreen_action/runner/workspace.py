"""The place in which checks run: a checkout or a bare folder, with its policy and its base."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from truegreen_action.git.base import Trunk, current_branch, find_base, find_trunk, is_on_trunk
from truegreen_action.git.links import link_reader
from truegreen_action.git.repository import Repository
from truegreen_action.git.snapshot import Snapshot, listing_of, take_snapshot
from truegreen_action.runner.policy_file import PolicyFile, find_policy_file, policy_file_in
from truegreen_action.runner.reports import is_outside
from truegreen_action.runner.request import reports_of
from truegreen_core.errors import InvalidFileError
from truegreen_core.policy.baseline import stand_in
from truegreen_core.policy.globs import GlobSet
from truegreen_core.policy.inputs.coverage import Coverage, Covered
from truegreen_core.policy.inputs.digest import PreparedDigests, input_digests_of_tree
from truegreen_core.policy.inputs.links import ReadLink
from truegreen_core.policy.inputs.listing import Listing
from truegreen_core.policy.policy import Policy

if TYPE_CHECKING:
    from truegreen_action.runner.extends import ParentReader


@dataclass(frozen=True)
class Workspace:
    root: Path
    repository: Repository | None  # None makes every receipt unbound
    policy: Policy
    base: str | None = None
    scratch: tuple[str, ...] = ()  # in addition to the policy's
    trunk: Trunk | None = None
    rewritten: tuple[str, ...] = ()  # the policy's, in a job. Elsewhere an edit may be a person's
    weakenings: tuple[str, ...] = ()  # the branch's edits of the policy that will need approval
    earlier: Policy | None = None  # the merge base's policy, if the branch has edited it
    builds_folder: Path | None = None  # records what was built here; None is in git's directory

    def snapshot(self, reports: Iterable[str] = ()) -> Snapshot | None:
        """The working tree, less untracked scratch files and declared reports."""
        if self.repository is None:
            return None
        declared = [each for check in self.policy.checks.values() for each in reports_of(check)]
        inside = [pattern for pattern in reports if not is_outside(pattern)]
        scratch = GlobSet([*self.policy.scratch, *self.scratch, *declared, *inside])
        return take_snapshot(self.repository, scratch.matches, GlobSet(self.rewritten).matches)

    def input_digests(self, snapshot: Snapshot, checks: Iterable[str]) -> dict[str, str]:
        return input_digests_of_tree(
            self.policy, snapshot.tree, lambda: self.listing(snapshot), checks
        )

    def listing(self, snapshot: Snapshot) -> tuple[Listing, ReadLink]:
        assert self.repository is not None, "only a checkout has snapshots"
        listing = listing_of(self.repository, snapshot)
        return listing, link_reader(self.repository, listing.files, snapshot.changes)

    def snapshot_with_digests(self) -> tuple[Snapshot, dict[str, str]]:
        """The digests of all checks. The commit is listed while git reads the working files."""
        from concurrent.futures import ThreadPoolExecutor

        repository, policy = self.repository, self.policy
        assert repository is not None, "only a checkout has snapshots"
        with ThreadPoolExecutor(1) as pool:
            taking = pool.submit(self.snapshot)
            needs_listing = not all(map(Coverage(policy).covers_everything, policy.checks))
            head = repository.head() if needs_listing else None
            files = repository.files(head) if head else []
            prepared = PreparedDigests(policy, files) if head else None
            snapshot = taking.result()
        assert snapshot is not None
        if prepared is None or head != snapshot.commit:
            return snapshot, self.input_digests(snapshot, policy.checks)
        read_link = link_reader(repository, files, snapshot.changes)
        return snapshot, prepared.after(snapshot.changes, read_link)

    def absent_inputs(self, snapshot: Snapshot, name: str) -> list[str]:
        """The check's own files that a sparse checkout leaves out, tests perhaps among them."""
        folder = PurePosixPath(self.policy.checks[name].working_directory)
        reasons = Coverage(self.policy).reasons([name], snapshot.absent, {})[name]
        return [
            path
            for path, why in reasons.items()
            if not path.startswith(".github/")
            and why.through is None
            and (
                why.covered is Covered.INPUT
                or (
                    why.covered is Covered.WHOLE_TREE and PurePosixPath(path).is_relative_to(folder)
                )
            )
        ]

    def format_base(self, snapshot: Snapshot | None) -> str | None:
        """A commit of the trunk is its own merge base, from which every finding looks inherited."""
        repository, base = self.repository, self.base
        is_unchanged = snapshot and snapshot.commit == base and not snapshot.is_dirty
        if not (repository and base and self.trunk and is_unchanged):
            return base
        is_own = is_on_trunk(repository, current_branch(repository), self.trunk, base)
        return repository.commit(f"{base}^") if is_own else base

    def changed_since(self, base: str | None, snapshot: Snapshot | None) -> set[str] | None:
        """Committed or not. None if there is no base to compare with."""
        if not (self.repository and base and snapshot and snapshot.commit):
            return None
        return {*self.repository.changes(base, snapshot.commit), *snapshot.changes}


def open_workspace(
    folder: Path, base: str | None = None, parents: "ParentReader | None" = None
) -> Workspace:
    """The workspace around `folder`: the working tree's checks, under the trunk's claims."""
    repository, parents = Repository.find(folder), parents or _from_app(folder)
    if repository is None:
        return Workspace(folder.resolve(), None, read_policy(folder, parents))
    trunk = find_trunk(repository, base)
    merge_base = find_base(repository, trunk)
    policy = read_policy(repository.root, parents)
    workspace = Workspace(repository.root, repository, policy, merge_base, trunk=trunk)
    if trunk and merge_base:
        return _governed(workspace, repository, trunk.commit, merge_base, parents)
    return workspace


def read_policy(root: Path, parents: "ParentReader | None" = None) -> Policy:
    """Raises InvalidFileError."""
    return _load(policy_file_in(root), parents or _from_app(root))


def _load(file: PolicyFile | None, parents: "ParentReader") -> Policy:
    from truegreen_action.runner.extends import parent_of
    from truegreen_core.policy.load import load_policy

    baseline = parents.organisation()
    if file is None:
        return baseline.policy if baseline else Policy()
    return load_policy(*file, parent_of(*file, parents), baseline)


def _from_app(folder: Path) -> "ParentReader":
    from truegreen_action.runner.extends import parent_reader

    return parent_reader(folder)


def _governed(
    workspace: Workspace, repository: Repository, tip: str, base: str, parents: "ParentReader"
) -> Workspace:
    """Applies the trunk's claims and gates to the working tree's policy."""
    edited = policy_file_in(repository.root)
    before = find_policy_file(partial(repository.read, base))
    at_tip = before if tip == base else find_policy_file(partial(repository.read, tip))
    if edited == before == at_tip:
        return workspace
    from truegreen_action.runner.governing import local_policy
    from truegreen_core.governance.changes.policy import policy_weakenings

    after, earlier = workspace.policy, _load_or_default(before, parents)
    tip_policy = _load_or_default(at_tip, parents)
    return replace(
        workspace,
        policy=local_policy(tip_policy, earlier, after) if after.checks else after,
        earlier=None if edited == before else earlier,
        weakenings=tuple(
            change.description
            for change in (policy_weakenings(before[0], earlier, after) if before else ())
        ),
    )


def _load_or_default(file: PolicyFile | None, parents: "ParentReader") -> Policy:
    """A broken policy on the trunk claims nothing, and does not lock out its repair."""
    with suppress(InvalidFileError):
        return _load(file, parents)
    return stand_in(parents.organisation())
