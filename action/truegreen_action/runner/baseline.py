"""Measures a failure again on the base commit."""

from dataclasses import replace

from truegreen_action.git.repository import GitError
from truegreen_action.git.worktrees import copy_packages, copy_submodules, detached_worktree
from truegreen_action.runner.preflight import PreflightError, preflight
from truegreen_action.runner.prerequisites import with_builds
from truegreen_action.runner.relocation import lend_installed, variables_for
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.run import run_request
from truegreen_action.runner.workspace import Workspace
from truegreen_core.receipts.baseline import compare_with_base, unmeasured
from truegreen_core.receipts.bounds import MAX_NOTE, fit
from truegreen_core.receipts.receipt import Baseline, RunReceipt


def measure_baseline(
    workspace: Workspace, request: RunRequest, options: RunOptions, failed: RunReceipt
) -> Baseline:
    """What cannot be measured stays unverified, with a note that says why."""
    if workspace.repository is None or workspace.base is None:
        return unmeasured(failed.tests, "No base commit is known. Name one with `--base`.")
    try:
        return compare_with_base(failed, run_on_base(workspace, request, options))
    except (GitError, PreflightError, OSError) as error:
        return unmeasured(failed.tests, fit(f"On the base commit: {error}", MAX_NOTE))


def run_on_base(
    workspace: Workspace, request: RunRequest, options: RunOptions, *, lend_packages: bool = False
) -> RunReceipt:
    """Lent packages may lead to the checkout's own code, so that run says only what tests exist."""
    repository, base = workspace.repository, workspace.base
    assert repository and base, "only a checkout with a base has one to run on"
    with detached_worktree(repository, base) as worktree:
        copy_submodules(repository, worktree)
        if lend_packages:
            lend_installed(worktree.root, repository.root, request.check)
        else:
            copy_packages(repository, worktree)
        variables = variables_for(worktree.root, repository.root, options.variables)
        options = replace(options, variables=variables)
        there = replace(workspace, root=worktree.root, repository=worktree)
        requests = with_builds(there, [request], options)
        preflight(worktree.root, requests, options.variables)
        *_, on_base = (run_request(there, each, options) for each in requests)
        return on_base
