"""A check, its receipt and its job often say the same. The author should read it once."""

from collections.abc import Sequence

from truegreen_core.gates.completeness.words.jobs import FIX_AND_PUSH
from truegreen_core.verdict.findings import Effect, Finding


def told_once(
    of_checks: Sequence[Finding], of_receipts: Sequence[Finding], of_jobs: Sequence[Finding]
) -> list[Finding]:
    """A red receipt's finding replaces its check's and job's; a proven check's, its receipt's."""
    red = [finding for finding in of_receipts if finding.blocks]
    red_receipts = {finding.evidence for finding in red} - {None}
    red_jobs = {finding.job for finding in red} - {None}
    proofs = {f.evidence for f in of_checks if f.effect is Effect.PROVES} - {None}
    failures = {finding.job: finding for finding in of_jobs if finding.job in red_jobs}
    proven = {f.check for f in (*of_checks, *of_receipts) if f.effect is Effect.PROVES}
    checks_decide = any(finding.is_decisive for finding in of_checks)
    return [
        *(
            finding
            for finding in of_checks
            if not (finding.blocks and finding.evidence in red_receipts)
            and not (finding.code == "check-unaffected" and finding.check in proven)
        ),
        *(
            _with_ways_out(finding, failures.get(finding.job))
            for finding in of_receipts
            if finding.blocks or finding.evidence not in proofs
        ),
        *(
            finding
            for finding in of_jobs
            if finding.job not in red_jobs
            and not (checks_decide and finding.code == "nothing-verified")
        ),
    ]


def _with_ways_out(of_receipt: Finding, of_job: Finding | None) -> Finding:
    if of_job is None:
        return of_receipt
    # The receipt knows what to fix. The job's remedy goes on to the re-run and the `ignore` line.
    remedy = f"{of_receipt.remedy} {of_job.remedy.removeprefix(FIX_AND_PUSH).lstrip()}"
    return of_receipt.model_copy(update={"remedy": remedy, "rerun": of_job.rerun})
