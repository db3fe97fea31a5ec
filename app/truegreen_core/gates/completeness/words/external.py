"""Findings about other providers' check runs."""

from datetime import datetime

from truegreen_core.facts.runs import ExternalCheck
from truegreen_core.policy.policy import External
from truegreen_core.verdict.findings import Effect, Finding, quote


def passed(check: ExternalCheck) -> Finding:
    return Finding(
        code="external-passed",
        effect=Effect.PROVES,
        headline=f"{quote(check.name)} passed",
        found=f"Reported for this commit by App {check.app_id}.",
        url=check.url,
    )


def failed(check: ExternalCheck) -> Finding:
    return Finding(
        code="external-failed",
        effect=Effect.BLOCKS,
        headline=f"{quote(check.name)} did not pass",
        expected=f"App {check.app_id} concludes `success`.",
        found=f"It concluded {quote(check.conclusion)}.",
        remedy="Open that check and do what it asks.",
        url=check.url,
    )


def awaited(wanted: External, until: datetime | None) -> Finding:
    return Finding(
        code="external-awaited",
        effect=Effect.WAITS,
        headline=f"{quote(wanted.name)} has no result yet",
        until=until,
    )


def missing(wanted: External) -> Finding:
    return Finding(
        code="external-missing",
        effect=Effect.BLOCKS,
        headline=f"{quote(wanted.name)} never arrived",
        expected=f"A check run of this name from App {wanted.app}.",
        found="None appeared within the grace period after the last run.",
        remedy=(
            "Re-run the job that reports to that provider, or correct the `name` and `app` under"
            " `external` in the policy. A commit status does not count."
        ),
    )


def not_required(wanted: External) -> Finding:
    return Finding(
        code="external-not-required",
        effect=Effect.NOT_REQUIRED,
        headline=f"{quote(wanted.name)} is not expected",
        found="No workflow is required for this change.",
    )
