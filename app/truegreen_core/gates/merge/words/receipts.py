"""Findings about the run receipts of one job."""

from truegreen_core.facts.evidence import Evidence, RefusedReceipt
from truegreen_core.facts.runs import JobReceipt, WorkflowRun
from truegreen_core.gates.completeness.words.jobs import FIX_AND_PUSH, JobLabel
from truegreen_core.planning.words import describe_evidence
from truegreen_core.receipts import describe
from truegreen_core.receipts.outcome import Outcome
from truegreen_core.verdict.findings import Effect, Finding, counted, quote


def passed(label: JobLabel, evidence: Evidence) -> Finding:
    return Finding(
        code="receipt-passed",
        effect=Effect.PROVES,
        headline=f"{_what(evidence)} passed in {label}",
        found=describe_evidence(evidence),
        gist=describe_evidence(evidence, with_ids=False),
        url=evidence.url,
        check=evidence.receipt.check,
        evidence=evidence.receipt.id,
    )


def not_green(label: JobLabel, evidence: Evidence, run: WorkflowRun, job: JobReceipt) -> Finding:
    receipt, what = evidence.receipt, _what(evidence)
    counts = describe.describe_set(receipt)
    if job.conclusion == "success":
        headline = f"{label} is green, but {what} ended in {quote(receipt.outcome)}"
    elif receipt.outcome is Outcome.FAIL:
        headline = f"{what} failed in {label}"
    else:
        headline = f"{what} ended in {quote(receipt.outcome)} in {label}"
    return Finding(
        code="receipt-not-green",
        effect=Effect.BLOCKS,
        headline=headline,
        expected="Every command that the job recorded passes.",
        found=f"{describe.describe_outcome(receipt)} {counts[0].upper()}{counts[1:]}.",
        remedy=describe.remedy(receipt).replace(describe.FIX_AND_RUN, FIX_AND_PUSH),
        url=evidence.url or run.url,
        job=job.id,
        check=receipt.check,
        evidence=receipt.id,
    )


def allowed_failure(label: JobLabel, evidence: Evidence) -> Finding:
    receipt = evidence.receipt
    return Finding(
        code="receipt-allowed-failure",
        effect=Effect.NOT_REQUIRED,
        headline=f"{_what(evidence)} ended in {quote(receipt.outcome)} in {label}, which may fail",
        found=describe.describe_outcome(receipt),
        url=evidence.url,
        check=receipt.check,
        evidence=receipt.id,
    )


def no_tests(label: JobLabel, evidence: Evidence) -> Finding:
    return Finding(
        code="receipt-no-tests",
        effect=Effect.NOT_REQUIRED,
        headline=f"{label} executed no tests, as the policy says",
        url=evidence.url,
        evidence=evidence.receipt.id,
    )


def missing(
    label: JobLabel, run: WorkflowRun, expected: int, found: int, refusal: RefusedReceipt | None
) -> Finding:
    arrived = f"Only {found} sent any." if found else "None arrived."
    return Finding(
        code="receipt-missing",
        effect=Effect.BLOCKS,
        headline=f"{label} is green, but its run receipt is missing",
        expected=f"Receipts from {counted(expected, 'step')} with the Truegreen Action.",
        found=f"{arrived} One from this run was refused: {refusal.cause}" if refusal else arrived,
        remedy=(
            refusal.remedy
            if refusal
            else "Re-run the job. If that does not help, see in its log why the Action's step"
            " could not send or upload the receipt."
        ),
        url=run.url,
    )


def refused(refusal: RefusedReceipt) -> Finding:
    return Finding(
        code="receipt-refused",
        effect=Effect.BLOCKS,
        headline=f"A receipt in {quote(refusal.artifact)} was refused ({quote(refusal.code)})",
        expected="Every receipt that a run uploads is accepted: a refused one may have been red.",
        found=refusal.cause,
        remedy=f"{refusal.remedy} Re-running all jobs discards the artifact.",
    )


def _what(evidence: Evidence) -> str:
    receipt = evidence.receipt
    return quote(receipt.check or (receipt.command[:60] + "…" * (len(receipt.command) > 60)))
