"""The second run in a job, whose checkout is mostly too shallow to hold the base."""

from dataclasses import replace

from truegreen_action.git.repository import Repository
from truegreen_action.runner.changed_tests import wants_base_tests, with_base_tests
from truegreen_action.runner.request import RunOptions, RunRequest
from truegreen_action.runner.workspace import Workspace
from truegreen_action.step.context import Step
from truegreen_action.step.job import Job
from truegreen_core.receipts.receipt import RunReceipt


def add_base_tests(
    step: Step, workspace: Workspace, request: RunRequest, options: RunOptions, receipt: RunReceipt
) -> RunReceipt:
    if not wants_base_tests(workspace, options, receipt) or _is_past_review(step.job):
        return receipt
    if workspace.repository and (merged := _base_of_test_merge(step.job, workspace.repository)):
        workspace = replace(workspace, base=merged)
    with step.log.relaying() as output:
        receipt = with_base_tests(workspace, request, replace(options, output=output), receipt)
    assert receipt.base_tests is not None
    failing = tuple(map(step.log.masker().mask, receipt.base_tests.failing))
    second = receipt.base_tests.model_copy(update={"failing": failing})
    return receipt.model_copy(update={"base_tests": second})


def _is_past_review(job: Job) -> bool:
    trunk = f"refs/heads/{job.event('repository', 'default_branch')}"
    is_on_trunk = job.variables.get("GITHUB_REF") == trunk and not job.event("pull_request")
    return is_on_trunk or bool(job.event("merge_group"))


def _base_of_test_merge(job: Job, repository: Repository) -> str | None:
    """A shallow commit still names its parents, and GitHub serves a commit by its id."""
    header = (repository.ask("cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
    parents = [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]
    if parents[1:] != [job.event("pull_request", "head", "sha")]:
        return None
    if repository.commit(parents[0]) is None:
        repository.ask("fetch", "--quiet", "--no-tags", "--depth=1", "origin", parents[0])
    return repository.commit(parents[0])
