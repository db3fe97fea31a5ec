"""Findings about a workflow and its runs."""

from collections.abc import Sequence
from datetime import datetime
from enum import Enum

from truegreen_core.errors import Problem
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.completeness.words.jobs import how_to_replace, ignore_line, or_exempt
from truegreen_core.verdict.findings import Effect, Finding, counted, quote, quote_some
from truegreen_core.verdict.remedies import START_A_RUN

KEEP_TWINS_APART = (
    "The `push` and `pull_request` runs do not do the same work. So that neither"
    " cancels the other again, add `${{ github.event_name }}` to their concurrency group."
)


class Silence(Enum):
    """The likely cause of a workflow that never started, and the way out."""

    SKIP_MARKER = (
        "The head commit's message has a marker such as `[skip ci]`.",
        "Push a commit whose message has no `[skip ci]` or similar marker.",
    )
    CONFLICT = (
        "The pull request has a merge conflict, and GitHub starts no run while it does.",
        "Resolve the merge conflict and push.",
    )
    DISABLED = (
        "The workflow is disabled.",
        f"Enable the disabled workflow on the repository's Actions tab, then {START_A_RUN}.",
    )
    BASE_CHANGED = (
        "The base branch was changed, which starts no run.",
        f"Start a run: {START_A_RUN}.",
    )
    MANY_FILES = (
        "It is uncertain whether GitHub matched its path filter: the change has too many files.",
        "Split the pull request so that GitHub sees all its files,"
        " or ask an admin for `/truegreen override REASON`.",
    )
    RENAMED_OUT = (
        "It is uncertain whether GitHub matched its path filter: only a file's old name does.",
        "Also change a file that the workflow's path filter matches, or ask an admin for"
        " `/truegreen override REASON`.",
    )
    FILES_CHANGED_SINCE = (
        "Its last run on this branch was for files that have changed since.",
        "Push a change to a file that its path filter matches.",
    )
    SHARED_BRANCH = (
        "This branch has pull requests into several bases, and fewer runs than bases.",
        f"Close the pull request that is not needed, or {START_A_RUN}.",
    )
    UNKNOWN = (
        "Actions may be off or down, or a workflow's own token made the push.",
        f"Start a run: {START_A_RUN}.",
    )


def running(
    file: str, run: WorkflowRun, jobs: Sequence[str], *, may_settle_sooner: bool
) -> Finding:
    again = f" again (attempt {run.attempt})" if run.attempt > 1 else ""
    return Finding(
        code="required-jobs-running" if may_settle_sooner else "workflow-running",
        effect=Effect.WAITS,
        headline=f"{quote(file)} is running{again}" if again else f"{quote(file)} has not finished",
        found=_expected_jobs(jobs),
        url=run.url if again else "",
    )


def awaited(file: str, jobs: Sequence[str], until: datetime) -> Finding:
    # It reads like a running workflow, so the start of a run costs no write to GitHub.
    return Finding(
        code="workflow-awaited",
        effect=Effect.WAITS,
        headline=f"{quote(file)} has not finished",
        found=_expected_jobs(jobs),
        until=until,
    )


def awaiting_approval(file: str, run: WorkflowRun) -> Finding:
    return Finding(
        code="run-awaiting-approval",
        effect=Effect.WAITS,
        headline=f"{quote(file)} waits for a maintainer's approval",
        remedy="Someone with write access must approve the run.",
        url=run.url,
    )


def never_started(file: str, silence: Silence, ignored: Sequence[str]) -> Finding:
    cause, remedy = silence.value
    if silence in (Silence.DISABLED, Silence.UNKNOWN):
        remedy += f" If it is not needed, {ignore_line(file, (), ignored)}."
    return Finding(
        code="workflow-never-started",
        effect=Effect.BLOCKS,
        headline=f"{quote(file)} never started",
        expected="A run for this commit.",
        found=f"None appeared within the grace period. {cause}",
        remedy=remedy,
    )


def not_built(file: str, run: WorkflowRun) -> Finding:
    return Finding(
        code="workflow-never-started",
        effect=Effect.BLOCKS,
        headline=f"{quote(file)} never started",
        expected="A run for this commit.",
        found=f"GitHub could not build run {run.id} and names no workflow for it: likely this one.",
        remedy=(
            "Open that run to read GitHub's error, such as a broken trigger or a billing block."
            f" Fix it, then {START_A_RUN}."
        ),
        url=run.url,
    )


def run_refused(file: str, run: WorkflowRun) -> Finding:
    return Finding(
        code="run-refused",
        effect=Effect.INFORMS,
        headline=f"GitHub did not start {quote(file)} on `pull_request_target`",
        found="A policy of the repository or of GitHub may forbid that event. The run says why.",
        url=run.url,
    )


def stale_base(file: str, base_ref: str) -> Finding:
    return Finding(
        code="stale-base",
        effect=Effect.BLOCKS,
        headline=f"{quote(file)} is stale: the base branch was changed",
        expected=f"A run that was created after the base became {quote(base_ref)}.",
        found="Its runs tested a merge with the earlier base, and a re-run would do so again.",
        remedy=f"Start a new run: {START_A_RUN}.",
    )


def stale_push_run(file: str, run: WorkflowRun, path: str | None) -> Finding:
    return Finding(
        code="stale-push-run",
        effect=Effect.STALE,
        headline=f"The run of {quote(file)} on {quote(run.head_sha[:7])} no longer stands",
        found=f"{quote(path)} changed since." if path else "What changed since is not fully known.",
        url=run.url,
    )


def earlier_run_stands(file: str, run: WorkflowRun) -> Finding:
    return Finding(
        code="earlier-run-stands",
        effect=Effect.INFORMS,
        headline=f"The run of {quote(file)} on {quote(run.head_sha[:7])} stands for this commit",
        found="No file that its path filter matches has changed since.",
        url=run.url,
    )


def twin_stands_in(file: str) -> Finding:
    return Finding(
        code="push-run-stands-in",
        effect=Effect.INFORMS,
        headline=f"The `push` run of {quote(file)} stands in for the `pull_request` run",
        found=(
            "It cancelled that run through their shared concurrency group."
            " So the head was tested, and not the merge with the base."
        ),
    )


def run_failed(file: str, run: WorkflowRun, ignored: Sequence[str] | None) -> Finding:
    has_jobs = any(job.attempt == run.attempt for job in run.jobs)
    return Finding(
        code="run-failed",
        effect=Effect.BLOCKS,
        headline=f"{quote(file)} failed" + ("" if has_jobs else " to start"),
        expected="The run starts its jobs and succeeds.",
        found=f"It concluded {quote(run.conclusion)}, and no job explains that.",
        remedy=(
            "Open the run to read GitHub's error, fix it and push."
            + or_exempt("the workflow is only advisory", file, (), ignored)
        ),
        url=run.url,
    )


def run_unfinished(file: str, run: WorkflowRun) -> Finding:
    ending = "deleted before its result was read" if run.deleted else "cancelled"
    return Finding(
        code="run-unfinished",
        effect=Effect.BLOCKS,
        headline=f"{quote(file)} did not finish",
        expected="The run goes on to its end.",
        found=f"It was {ending}, and no later run on this commit took its place.",
        remedy=f"To run it again, {how_to_replace(run)}."
        if run.deleted
        else "Re-run the workflow.",
        url=run.url,
        rerun=None if run.deleted else run.id,
    )


def invalid(file: str, problem: Problem, *, on_base: bool) -> Finding:
    where = "in a pull request of its own, as the fault is on the base" if on_base else "and push"
    return Finding(
        code="workflow-invalid",
        effect=Effect.BLOCKS,
        headline=f"{quote(problem.location)} cannot be read",
        expected=f"{quote(file)} is a valid workflow, so that its jobs are known.",
        found=quote(problem.cause),
        remedy=f"Repair the file {where}." + (f" {quote(problem.fix)}" if problem.fix else ""),
    )


def invalid_on_old_branch(file: str, problem: Problem) -> Finding:
    remedy = "The base no longer has this fault: merge the base into this branch, or rebase."
    return invalid(file, problem, on_base=True).model_copy(update={"remedy": remedy})


def filtered(file: str, *, base_ref: str | None) -> Finding:
    return Finding(
        code="workflow-filtered",
        effect=Effect.NOT_REQUIRED,
        headline=f"{quote(file)} does not apply",
        found=(
            f"Its branch filter excludes the base {quote(base_ref)}."
            if base_ref
            else "Its path filter matches no changed file."
        ),
    )


def not_started_this_time(file: str) -> Finding:
    return Finding(
        code="workflow-optional",
        effect=Effect.NOT_REQUIRED,
        headline=f"{quote(file)} did not start",
        found="Its `types` do not cover both opening a pull request and pushing to it.",
    )


def ignored(file: str) -> Finding:
    return Finding(
        code="workflow-ignored",
        effect=Effect.NOT_REQUIRED,
        headline=f"{quote(file)} is ignored",
        found="The policy lists it, or all of its jobs, under `workflows.ignore`.",
    )


def base_moved(file: str, jobs: Sequence[str]) -> Finding:
    what = quote_some(jobs) if jobs else "The workflow"
    return Finding(
        code="base-moved",
        effect=Effect.INFORMS,
        headline=f"The base has changed {quote(file)} since this branch left it",
        found=f"{what}: in only one of the two versions, so judged only where it ran.",
    )


def no_merge_queue_workflow(files: Sequence[str]) -> Finding:
    return Finding(
        code="no-merge-queue-workflow",
        effect=Effect.BLOCKS,
        headline="No workflow runs in the merge queue",
        expected="A workflow that the `merge_group` event starts.",
        found=f"That trigger is missing from {quote_some(files, 20)}.",
        remedy=f"Add `merge_group:` under `on:` in {quote_some(files, 20)}.",
    )


def nothing_verified(*, has_workflows: bool, is_draft: bool) -> Finding:
    if is_draft and has_workflows:
        way_out = "Mark the pull request ready, if its jobs skip drafts."
    elif has_workflows:
        way_out = f"Meet the condition of one of the jobs, then {START_A_RUN}."
    else:
        way_out = "Add a workflow that runs on `pull_request`; `truegreen init` writes one."
    return Finding(
        code="nothing-verified",
        effect=Effect.BLOCKS,
        headline="Nothing was verified",
        expected="At least one job passes for this commit.",
        found=(
            "Every expected job was skipped, ignored, housekeeping or allowed to fail."
            if has_workflows
            else "No workflow that the gate counts runs for this change."
        ),
        remedy=(
            f"{way_out} A repository that has nothing to test can say `tests: none` in"
            " `.github/truegreen.yml`, and an admin can comment `/truegreen override REASON`."
        ),
    )


def _expected_jobs(jobs: Sequence[str]) -> str:
    return f"It has {counted(len(jobs), 'job')}: {quote_some(jobs, 12)}." if jobs else ""
