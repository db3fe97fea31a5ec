"""Runs checks on the branch merged onto trunk, where two green changes can make a red one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from truegreen_action.git.base import Trunk, find_base
from truegreen_action.git.repository import GitError, Repository
from truegreen_action.git.worktrees import (
    copy_packages,
    copy_submodules,
    detached_worktree,
    merge_into,
)
from truegreen_action.runner.batch import Announce, run_requests
from truegreen_action.runner.prerequisites import with_builds
from truegreen_action.runner.relocation import variables_for
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.workspace import Workspace, read_policy
from truegreen_core.history.run_events import UnionVerdict, UnionVerified
from truegreen_core.receipts.bounds import FileList, fit_name
from truegreen_core.receipts.outcome import Cause
from truegreen_core.receipts.receipt import RunReceipt


def run_union(
    repository: Repository,
    trunk: Trunk,
    choose: Callable[[Workspace], Sequence[RunRequest]],
    options: RunOptions,
    announce: Announce = lambda request, on_base: None,
) -> UnionVerified:
    """`choose` picks what to run, under the merged tree's policy. It records nothing."""
    head = repository.head()
    if head is None:
        raise GitError("This branch has no commit to merge yet. Commit first.")
    if repository.is_shallow() and find_base(repository, trunk) is None:
        raise GitError(
            f"This shallow clone does not reach the commit at which the branch left {trunk.name}. "
            "Deepen it with `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
        )
    pair = UnionVerified(
        head_sha=head,
        trunk_sha=trunk.commit,
        trunk=fit_name(trunk.name),
        verdict=UnionVerdict.CONFLICT,
    )
    with detached_worktree(repository, trunk.commit) as worktree:
        if conflicts := merge_into(worktree, head):
            return pair.model_copy(update={"conflicts": FileList.of(conflicts)})
        copy_submodules(repository, worktree)
        copy_packages(repository, worktree)
        variables = variables_for(worktree.root, repository.root, options.variables)
        options = replace(options, variables=variables)
        tree = worktree.tree_of("HEAD")
        merged = Workspace(worktree.root, worktree, read_policy(worktree.root), trunk.commit)
        requests = with_builds(merged, choose(merged), options)
        ran = run_requests(merged, requests, options, announce=announce)
        receipts = tuple(each.without_names() for each in ran)
    verdict = _verdict(merged, len(requests), receipts)
    return pair.model_copy(update={"verdict": verdict, "tree": tree, "receipts": receipts})


def _verdict(merged: Workspace, wanted: int, receipts: Sequence[RunReceipt]) -> UnionVerdict:
    unrun = (Cause.UNRUNNABLE, Cause.NOT_BUILT)
    if (others := [e for e in receipts if not e.is_green]) and all(
        e.cause in unrun for e in others
    ):
        return UnionVerdict.NOT_RUN
    if sum(receipt.is_green for receipt in receipts) < wanted:
        return UnionVerdict.NOT_GREEN
    if merged.policy.tests == "none" or not receipts:
        return UnionVerdict.UNGATED
    return UnionVerdict.GREEN
