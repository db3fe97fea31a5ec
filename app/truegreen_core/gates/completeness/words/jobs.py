"""Findings about one job."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.verdict.findings import Effect, Finding, quote, quote_some
from truegreen_core.verdict.remedies import START_A_RUN

FIX_AND_PUSH = "Fix the failure and push."
_OWN_EVENTS = ("pull_request", "merge_group")


@dataclass(frozen=True)
class JobLabel:
    name: str
    file: str
    keys: tuple[str, ...] = ()  # empty for a job that the workflow file does not explain

    def __str__(self) -> str:
        return f"{quote(self.name)} in {quote(self.file)}"


def ignore_line(file: str, keys: Sequence[str], already: Sequence[str]) -> str:
    """How to exempt a job, as a line that can be pasted."""
    entry = f"{file}:{'/'.join(keys)}" if keys else file
    line = f"ignore: {json.dumps([*already, entry], ensure_ascii=False)}"
    if len(line) > 300:
        return f"add {quote(json.dumps(entry))} to `workflows.ignore` in the base's policy"
    return f"put {quote(line)} under `workflows:` in the base's `.github/truegreen.yml`"


def or_exempt(condition: str, file: str, keys: Sequence[str], already: Sequence[str] | None) -> str:
    """A further sentence for a remedy. With None, exempting is no way out."""
    return "" if already is None else f" If {condition}, {ignore_line(file, keys, already)}."


def how_to_replace(run: WorkflowRun) -> str:
    """Reopening starts no `push` run, and an empty commit passes no path filter."""
    return "push a change that starts the workflow" if run.event == "push" else START_A_RUN


def _origin(run: WorkflowRun, preposition: str) -> str:
    """The pull request's own run may have the same job, so say which run this was."""
    return "" if run.event in _OWN_EVENTS else f" {preposition} the {quote(run.event)} run"


def passed(label: JobLabel, run: WorkflowRun, job: JobReceipt, attempt: int) -> Finding:
    details = []
    if run.attempt > 1:
        details.append(f"attempt {attempt}" + (", carried over" if attempt < run.attempt else ""))
    if job.labels:
        details.append(f"runner {quote(', '.join(job.labels))}")
    gist = ", ".join(details)
    return Finding(
        code="job-passed",
        effect=Effect.PROVES,
        headline=f"{label} passed",
        found=", ".join([f"Commit {quote(run.head_sha[:7])}", *details]) + ".",
        gist=gist and f"{gist[0].upper()}{gist[1:]}.",
        url=job.url or run.url,
    )


def failed(
    label: JobLabel,
    run: WorkflowRun,
    job: JobReceipt,
    ignored: Sequence[str] | None,
    secrets: Sequence[str],
) -> Finding:
    """`secrets` are those that the job reads and that its run may not have been given."""
    steps = [step.name for step in job.steps if step.conclusion == "failure"]
    where = f" at step {quote(steps[0])}" if steps else ""
    origin = _origin(run, "of")
    # GitHub re-runs nothing of a run that is still going.
    when = "" if run.is_finished else " once its run is over"
    fix = (
        f"Its run was deleted, which changes nothing: {how_to_replace(run)}."
        if run.deleted
        else f"{FIX_AND_PUSH} If it was a fluke, re-run the job{when}."
    )
    if secrets:
        fix += (
            f" It reads {quote_some(secrets)}, and GitHub gives the repository's secrets to neither"
            " forks nor Dependabot. If that is the cause, a maintainer can open a pull request from"
            " a branch of their own with this change."
        )
    return Finding(
        code="job-failed",
        effect=Effect.BLOCKS,
        headline=f"{label} failed",
        expected="The job succeeds.",
        found=f"It concluded {quote(job.conclusion)}{where} in attempt {job.attempt}{origin}.",
        remedy=fix + or_exempt("it is only advisory", label.file, label.keys, ignored),
        url=job.url or run.url,
        job=job.id,
        rerun=run.id if run.is_finished and not run.deleted else None,
    )


def unfinished(label: JobLabel, run: WorkflowRun, job: JobReceipt) -> Finding:
    ending = "Its run was deleted first" if run.deleted else "It was cancelled"
    if job.conclusion is None and not run.deleted:
        ending = "GitHub ended its run without a result for it"
    return Finding(
        code="job-unfinished",
        effect=Effect.BLOCKS,
        headline=f"{label} did not finish",
        expected="The job runs to its end.",
        found=f"{ending}{_origin(run, 'in')}, and no later run on this commit took its place.",
        remedy=f"To run it again, {how_to_replace(run)}." if run.deleted else "Re-run the job.",
        url=job.url or run.url,
        rerun=None if run.deleted else run.id,
    )


def running(label: JobLabel, run: WorkflowRun) -> Finding:
    return Finding(
        code="job-running", effect=Effect.WAITS, headline=f"{label} has no result yet", url=run.url
    )


def awaiting_environment(
    label: JobLabel, run: WorkflowRun, ignored: Sequence[str] | None
) -> Finding:
    return Finding(
        code="job-awaiting-environment",
        effect=Effect.WAITS,
        headline=f"{label} waits for its environment",
        found="A reviewer, a timer or a protection rule holds it back.",
        remedy=(
            "Ask one of the environment's reviewers to approve it on the run's page."
            + or_exempt("merging need not wait for it", label.file, label.keys, ignored)
        ),
        url=run.url,
    )


def must_run_unmatched(entry: str) -> Finding:
    return Finding(
        code="must-run-unmatched",
        effect=Effect.INFORMS,
        headline=f"The `must-run` entry {quote(entry)} matches no job",
        found="It protects nothing.",
        remedy="Write it as `FILE:JOB-KEY`, with the job's key in the file and not its `name`.",
    )


def allowed_failure(label: JobLabel, run: WorkflowRun, job: JobReceipt) -> Finding:
    return Finding(
        code="job-allowed-failure",
        effect=Effect.NOT_REQUIRED,
        headline=f"{label} failed, which is allowed",
        found="Its `continue-on-error` holds.",
        url=job.url or run.url,
    )


def missing(
    label: JobLabel, run: WorkflowRun, *, any_leg: bool, ignored: Sequence[str] | None
) -> Finding:
    return Finding(
        code="job-missing",
        effect=Effect.BLOCKS,
        headline=f"{label} did not run",
        expected="At least one leg of the job." if any_leg else "A job of this name.",
        found="The run ended without it.",
        remedy=(
            "Open the run to see why, then re-run all jobs or push a commit."
            + or_exempt("the job is not needed", label.file, label.keys, ignored)
        ),
        url=run.url,
    )


def dropped(label: JobLabel, run: WorkflowRun, attempt: int) -> Finding:
    return Finding(
        code="job-missing",
        effect=Effect.BLOCKS,
        headline=f"{label} did not run again",
        expected="A re-run has every leg that its run had before.",
        found=f"Attempt {attempt} had this leg, and attempt {run.attempt} lacks it.",
        remedy=f"Re-run all jobs. If the leg is rightly gone, {START_A_RUN}.",
        url=run.url,
    )


def gained_must_run(label: JobLabel, base_ref: str) -> Finding:
    return Finding(
        code="job-must-run",
        effect=Effect.BLOCKS,
        headline=f"{label} must run, and is newer than this branch",
        expected="The job runs, because the policy lists it under `must-run`.",
        found="The base gained it after this branch left, and no run of this commit has it.",
        remedy=f"Update the branch: merge {quote(base_ref)} into it or rebase, and push.",
    )


def ignored(label: JobLabel) -> Finding:
    return Finding(
        code="job-ignored",
        effect=Effect.NOT_REQUIRED,
        headline=f"{label} is ignored",
        found="The policy lists it under `workflows.ignore`.",
    )


def legs_unknown(label: JobLabel) -> Finding:
    return Finding(
        code="legs-unknown",
        effect=Effect.INFORMS,
        headline=f"The set of jobs behind {label} is not known in advance",
        found=(
            "Its matrix is computed, or it calls a workflow that cannot be read."
            " At least one job is required, and every one that appeared."
        ),
    )
