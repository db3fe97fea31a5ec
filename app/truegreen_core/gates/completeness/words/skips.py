"""Findings about a job that was skipped."""

from collections.abc import Sequence

from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.completeness.words.jobs import JobLabel
from truegreen_core.verdict.findings import Effect, Finding, quote, quote_some
from truegreen_core.verdict.remedies import START_A_RUN
from truegreen_core.workflows.dead_conditions import BooleanAsText, Slip


def skipped(label: JobLabel, condition: str | None, skipped_needs: Sequence[str]) -> Finding:
    if skipped_needs:
        reason = f"It needs {quote_some(skipped_needs)}, which did not run."
    elif condition:
        reason = f"Its condition is {quote(condition)}."
    else:
        reason = "A job that it needs did not run, or its workflow could not be read."
    return Finding(
        code="job-skipped",
        effect=Effect.NOT_REQUIRED,
        headline=f"{label} was skipped",
        found=reason,
    )


def without_cause(label: JobLabel, run: WorkflowRun, condition: str | None) -> Finding:
    why = f"its condition {quote(condition)} is true" if condition else "it has no condition"
    return Finding(
        code="job-skipped-without-cause",
        effect=Effect.BLOCKS,
        headline=f"{label} was skipped but should have run",
        expected=f"The job runs: {why}, and no job that it needs holds it back.",
        found="It was skipped.",
        remedy=f"Start a new run: {START_A_RUN}.",
        url=run.url,
    )


def must_run(
    label: JobLabel, run: WorkflowRun, condition: str | None, *, has_namesake: bool
) -> Finding:
    rename = " If it did run, give it a `name` that no other job has." if has_namesake else ""
    own = f"the job's condition {quote(condition)} and those" if condition else "the conditions"
    return Finding(
        code="job-must-run",
        effect=Effect.BLOCKS,
        headline=f"{label} was skipped but must run",
        expected="The job runs, because the policy lists it under `must-run`.",
        found="It was skipped.",
        remedy=f"Meet {own} of the jobs it needs, then {START_A_RUN}.{rename}",
        url=run.url,
    )


def after_failure(label: JobLabel, run: WorkflowRun, needs: Sequence[str]) -> Finding:
    return Finding(
        code="job-skipped-after-failure",
        effect=Effect.BLOCKS,
        headline=f"{label} was skipped because {quote_some(needs)} did not pass",
        expected="The job runs.",
        found="A job that it needs failed or was cancelled.",
        remedy=f"Get {quote_some(needs)} to pass, and this job follows.",
        url=run.url,
        rerun=None if run.deleted else run.id,
    )


def as_draft(label: JobLabel, run: WorkflowRun) -> Finding:
    return Finding(
        code="stale-draft-skip",
        effect=Effect.BLOCKS,
        headline=f"{label} is stale: it was skipped while this was a draft",
        expected="A run that began after the pull request was marked ready.",
        found="Marking it ready started no run, and a re-run would still see a draft.",
        remedy=(
            f"Start a new run: {START_A_RUN}."
            " Adding `ready_for_review` to the workflow's `types` prevents this."
        ),
        url=run.url,
    )


def in_part(finding: Finding, label: JobLabel) -> Finding:
    """The finding for a skip, for a job that passed without some of its work."""
    if finding.effect is Effect.WAITS:
        return finding
    headline = f"{label} passed without steps or legs that it must run"
    if finding.code == "stale-draft-skip":
        headline = f"{label} is stale: it ran otherwise while this was a draft"
    return finding.model_copy(update={"headline": headline})


def through_others(label: JobLabel, skipped_before: Sequence[str]) -> Finding:
    reason = (
        f"Through other jobs it needs {quote_some(skipped_before)}, which did not run. GitHub"
        " passes a skip on to each later job whose `if` lacks `!cancelled()` or `always()`."
    )
    return skipped(label, None, ()).model_copy(update={"found": reason})


def of_steps(finding: Finding) -> Finding:
    """The same finding, for a job that GitHub shows as a success."""
    if finding.effect is Effect.WAITS:
        return finding
    found = f"The job is green, but each of its steps was skipped. {finding.found}"
    return finding.model_copy(update={"found": found.removesuffix(" It was skipped.")})


def after_cancellation(label: JobLabel, cancelled: WorkflowRun) -> Finding:
    return Finding(
        code="job-unfinished",
        effect=Effect.BLOCKS,
        headline=f"{label} did not finish",
        expected="The job runs to its end.",
        found="Its run was cancelled, and a run that a label or another event started skipped it.",
        remedy="Push a commit." if cancelled.deleted else "Re-run the cancelled run, or push.",
        url=cancelled.url,
        rerun=None if cancelled.deleted else cancelled.id,
    )


def by_activity(label: JobLabel, run: WorkflowRun, condition: str | None) -> Finding:
    return Finding(
        code="job-skipped-without-cause",
        effect=Effect.BLOCKS,
        headline=f"{label} was skipped but should have run",
        expected=f"The job runs: its condition {quote(condition)} is true for a push.",
        found="Only a label, an edit or another such event started a run that counts.",
        remedy="Push a commit (an empty one will do).",
        url=run.url,
    )


def waived(label: JobLabel, run: WorkflowRun, job: JobReceipt) -> Finding:
    return Finding(
        code="job-failure-waived",
        effect=Effect.INFORMS,
        headline=f"{label} had failed",
        found="A later run skipped it by a condition on the pull request's labels.",
        url=job.url or run.url,
    )


def never_runs(label: JobLabel, slip: Slip) -> Finding:
    if isinstance(slip, BooleanAsText):
        name = quote(f"inputs.{slip.name}")
        found = f"Its condition is false whether the boolean {name} is true or false."
        remedy = f"A boolean never equals the text `'true'`: use {name} alone, or drop the quotes."
    elif slip.is_needed:
        found = f"Its condition reads the output {quote(slip.name)}, which {quote(slip.job)} lacks."
        remedy = f"Declare it under the `outputs` of {quote(slip.job)}, or correct the name."
    else:
        found = f"Its condition reads an output of {quote(slip.job)}, which it does not need."
        remedy = f"Add {quote(slip.job)} to its `needs`, or correct the name."
    return Finding(
        code="job-never-runs",
        effect=Effect.INFORMS,
        headline=f"{label} can never run",
        found=found,
        remedy=remedy,
    )
