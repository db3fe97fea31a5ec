"""Gathers a checkout's facts once, and asks the core's rules about any stage."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from truegreen_action.git.repository import GitError, NoCheckoutError
from truegreen_action.git.snapshot import Snapshot
from truegreen_action.planning.change import find_change, paths_since
from truegreen_action.planning.remote import AppUse
from truegreen_action.planning.sources import AvailableEvidence, gather
from truegreen_action.runner.environment import measure_environment
from truegreen_action.runner.extends import parent_reader
from truegreen_action.runner.workspace import Workspace, open_workspace
from truegreen_core.facts.evidence import CheckInputs, Evidence
from truegreen_core.planning.acceptance import Asker, Need
from truegreen_core.planning.acceptance import Reason as Because
from truegreen_core.planning.plan import Plan, plan_stage, redefined_checks
from truegreen_core.planning.standing import CheckState, Standing, assess
from truegreen_core.policy.inputs.coverage import Coverage, Covered, Reason
from truegreen_core.policy.inputs.links import INDIRECT_MODES, linked_paths
from truegreen_core.policy.inputs.listing import TreeFile
from truegreen_core.policy.policy import Check
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.receipt import Environment, RunReceipt

# For each check, the files among some that it covers, and why it does.
Reach = Mapping[str, Mapping[str, Reason]]


class Planner:
    """It describes the checkout as it was when the planner was made. Head is the working tree."""

    def __init__(
        self, workspace: Workspace, base_ref: str | None = None, app: AppUse | None = None
    ) -> None:
        repository = workspace.repository
        if repository is None:
            raise NoCheckoutError(
                f"{workspace.root} is not in a git checkout. Run this command in one."
            )
        self.workspace, self.repository = workspace, repository
        self.snapshot, self.digests = workspace.snapshot_with_digests()
        self.policy, self.base_ref = workspace.policy, base_ref
        self.change = find_change(workspace, repository)
        self.app = app or AppUse()
        self._environments: dict[object, Environment] = {}
        self._reach_since: dict[str, Reach] = {}

    @classmethod
    def open(cls, folder: Path, base_ref: str | None = None, app: AppUse | None = None) -> Self:
        parents = parent_reader(folder, offline=app is not None and app.offline)
        return cls(open_workspace(folder, base_ref, parents), base_ref, app)

    def plan(self, stage: Stage) -> Plan:
        available = self.available
        here = {each.receipt.id for each in available.from_here}
        elsewhere = [each for each in available.from_elsewhere if each.receipt.id not in here]
        if stage in (Stage.RELEASE, Stage.DEPLOYMENT):
            elsewhere = list(filter(_may_be_released_on, elsewhere))
        asker = Asker(
            stage,
            datetime.now(UTC),
            available.pulls,
            self._counts_for_head if stage is Stage.MERGE else self.is_own,
            compares_environment=lambda evidence: evidence.receipt.id in here,
        )
        inputs = {name: self._inputs(name, stage) for name in self.policy.checks}
        evidence = [*filter(self._holds_for_this_base, available.from_here), *elsewhere]
        return plan_stage(self.policy, inputs, evidence, asker, available.requests, self._assess)

    @cached_property
    def available(self) -> AvailableEvidence:
        return gather(self.repository, self.change, self.digests, self.app)

    @cached_property
    def uncommitted(self) -> Reach:
        return self.reach(set(self.snapshot.changes))

    @cached_property
    def redefined(self) -> frozenset[str]:
        earlier = self.workspace.earlier
        return frozenset() if earlier is None else redefined_checks(earlier, self.policy)

    def is_own(self, evidence: Evidence) -> bool:
        receipt = evidence.receipt
        return (receipt.commit, receipt.tree_before) == (self.snapshot.commit, self.snapshot.tree)

    def _counts_for_head(self, evidence: Evidence) -> bool:
        """At the merge gate, a job's receipt for the test merge counts for the head."""
        is_of_a_job = evidence.producer is not None and self._is_clean_at(evidence.head_sha)
        return is_of_a_job or self.is_own(evidence)

    def _is_clean_at(self, commit: str | None) -> bool:
        return commit == self.snapshot.commit and not self.snapshot.is_dirty

    def changed_inputs(self, name: str) -> Mapping[str, Reason]:
        """The files through which the change reaches a check. Empty if the change is unknown."""
        return self.reach_since(self.change.base)[name] if self.change.base else {}

    def reach_since(self, old: str) -> Reach:
        if old not in self._reach_since:
            self._reach_since[old] = self.reach(
                paths_since(self.repository, old, self.snapshot), old
            )
        return self._reach_since[old]

    def reach(self, paths: set[str], since: str | None = None) -> Reach:
        linked = dict(self._linked_now) if paths else {}
        old = since or self.snapshot.commit
        # A link or submodule that has gone is in the old tree alone.
        has_gone = not all(os.access(self.repository.root / path, os.F_OK) for path in paths)
        if old and has_gone and self._may_have_links(old):
            for path, mask in self._linked_in(Snapshot(old, old)).items():
                linked[path] = linked.get(path, 0) | mask
        return Coverage(self.policy).reasons(list(self.policy.checks), paths, linked)

    def _may_have_links(self, old: str) -> bool:
        if self.snapshot.has_links:
            return True
        differences = self.repository.git("diff-index", "--cached", "--ignore-submodules=none", old)
        return any(f":{mode} ".encode() in differences for mode in INDIRECT_MODES)

    @cached_property
    def _linked_now(self) -> dict[str, int]:
        now = self.snapshot
        return self._linked_in(now) if now.has_links or _has_links(now.changes.values()) else {}

    def _linked_in(self, snapshot: Snapshot) -> dict[str, int]:
        coverage, checks = Coverage(self.policy), list(self.policy.checks)
        if all(map(coverage.covers_everything, checks)):
            return {}
        return linked_paths(coverage, checks, *self.workspace.listing(snapshot))

    def _holds_for_this_base(self, evidence: Evidence) -> bool:
        """Findings that a format check excused as inherited may be this change's own."""
        return not evidence.receipt.inherited.count or evidence.receipt.base == self._format_base

    @cached_property
    def _format_base(self) -> str | None:
        return self.workspace.format_base(self.snapshot)

    def _inputs(self, name: str, stage: Stage) -> CheckInputs:
        """Two digests differ exactly when a covered file does, so the base's is never computed."""
        digest, changed = self.digests[name], self.changed_inputs(name)
        # Later gates judge the commit too, whose change an uncommitted revert would hide.
        hides_a_change = stage is not Stage.TASK and self.uncommitted[name]
        if self.change.base and not changed and not hides_a_change and name not in self.redefined:
            return CheckInputs(head=digest, merge_base=digest)
        only_unclaimed = all(why.covered is Covered.UNCLAIMED for why in changed.values())
        return CheckInputs(
            head=digest, unclaimed=next(iter(changed), None) if only_unclaimed else None
        )

    def _assess(self, need: Need, evidence: Sequence[Evidence], asker: Asker) -> Standing:
        if need.check.post_deploy and asker.stage is Stage.DEPLOYMENT:
            return Standing(need, CheckState.NOT_REQUIRED, Because.OTHER_DEPLOYMENT)
        is_committed = self.snapshot.commit is not None and not self.uncommitted[need.name]
        # Measuring runs the `toolchain` commands, which is of no use with nothing to compare.
        is_compared = any(map(asker.compares_environment, evidence))
        environment = self._environment(need.check) if is_compared else None
        need = replace(need, is_committed=is_committed, environment=environment)
        bundle = self.available.bundle if asker.stage is Stage.MERGE else None
        reuses = [e for e in (bundle.reuses if bundle else ()) if self._is_clean_at(e.head_sha)]
        direct = self._assess_by_present_inputs(need, evidence, asker)
        if direct.state not in (CheckState.MISSING, CheckState.STALE):
            return direct
        # A job's reuse has the digest of the test merge, which the head need not have.
        with_reuses = replace(asker, reused=frozenset(each.original for each in reuses))
        as_reused = (
            assess(replace(need, digest=each.inputs_digest), evidence, with_reuses)
            for each in reuses
            if each.check == need.name and need.variant in (None, each.variant)
        )
        return next((each for each in as_reused if each.is_met), direct)

    def _assess_by_present_inputs(
        self, need: Need, evidence: Sequence[Evidence], asker: Asker
    ) -> Standing:
        """A recorded digest leaves out a file that the policy has come to cover since."""
        while True:
            standing = assess(need, evidence, asker)
            proof = standing.evidence
            if proof is None or standing.state is not CheckState.PROVEN or asker.is_own(proof):
                return standing
            if not (asker.compares_environment(proof) and self._differs(need.name, proof.receipt)):
                return standing
            voided = proof.model_copy(update={"inputs_digest": None})
            evidence = [voided if each is proof else each for each in evidence]

    def _differs(self, name: str, receipt: RunReceipt) -> bool:
        """Whether a covered file is known to be other than it was in that run."""
        dirty = receipt.dirty
        if receipt.commit is None or dirty.count > len(dirty.paths):
            return False
        try:
            return not self.reach_since(receipt.commit)[name].keys() <= set(dirty.paths)
        except GitError:  # the commit is gone
            return False

    def _environment(self, check: Check) -> Environment:
        key = (check.run, check.toolchain, check.env, check.working_directory)
        if key not in self._environments:
            self._environments[key] = measure_environment(check, self.workspace.root, os.environ)
        return self._environments[key]


def _has_links(files: Iterable[TreeFile | None]) -> bool:
    return any(file and file.mode in INDIRECT_MODES for file in files)


def _may_be_released_on(evidence: Evidence) -> bool:
    """As at the App, a pull request's evidence serves a release only once it has landed."""
    return evidence.shared or not evidence.pulls
