"""Findings about the jobs that need no policy to be left out."""

from collections.abc import Collection

from truegreen_core.verdict.findings import Effect, Finding, quote
from truegreen_core.workflows.housekeeping import Excuse


def excused(subject: str, excuses: Collection[Excuse], *, has_failed: bool) -> Finding:
    """`subject` is a job or a workflow, already quoted."""
    failure = " It failed, which blocks nothing." if has_failed else ""
    if set(excuses) == {Excuse.HOUSEKEEPING}:
        return Finding(
            code="housekeeping",
            effect=Effect.NOT_REQUIRED,
            headline=f"{subject} is housekeeping",
            found=f"Each of its steps is known to verify nothing.{failure}",
        )
    return Finding(
        code="waits-for-the-gate",
        effect=Effect.NOT_REQUIRED,
        headline=f"{subject} waits for this check",
        found=f"It cannot end before this check does, so it is not waited for.{failure}",
    )


def wait_for_each_other(file: str, waiting: str, needed: str) -> Finding:
    return Finding(
        code="gate-and-job-wait",
        effect=Effect.BLOCKS,
        headline=f"{quote(waiting)} in {quote(file)} and this check wait for each other",
        expected=f"A sign that every job of {quote(needed)} has run.",
        found="Their number is not known in advance, and the run cannot end before this check.",
        remedy=f"Add {quote(needed)} to the `needs` of {quote(waiting)}.",
    )
