"""Findings about other providers' check runs and commit statuses."""

from collections.abc import Sequence
from datetime import datetime

from truegreen_core.facts.runs import ExternalCheck
from truegreen_core.model import COMMIT_STATUSES
from truegreen_core.policy.external import Exempted, External
from truegreen_core.verdict.findings import Effect, Finding, quote

_SITUATIONS = {
    "fork": "a pull request from a fork",
    "queue": "a merge group",
    "dependabot": "a pull request by Dependabot",
}


def passed(check: ExternalCheck) -> Finding:
    conclusion = "" if check.conclusion == "success" else f" as {quote(check.conclusion)}"
    return Finding(
        code="external-passed",
        effect=Effect.PROVES,
        headline=f"{quote(check.name)} passed",
        found=f"Reported for this commit{conclusion} by {_source(check.app_id, check.creator)}.",
        url=check.url,
    )


def failed(wanted: External, check: ExternalCheck) -> Finding:
    remedy = "Open that check and do what it asks."
    if check.conclusion in ("neutral", "skipped"):
        line = f"accept: [{', '.join((*wanted.passing, check.conclusion))}]"
        remedy += f" If that result is good enough, give its entry under `external` {quote(line)}."
    passing = " or ".join(map(quote, wanted.passing))
    return Finding(
        code="external-failed",
        effect=Effect.BLOCKS,
        headline=f"{quote(check.name)} did not pass",
        expected=f"{_source(check.app_id, check.creator)} concludes {passing}.",
        found=f"It concluded {quote(check.conclusion)}.",
        remedy=remedy,
        url=check.url,
    )


def awaited(wanted: External, until: datetime | None) -> Finding:
    return Finding(
        code="external-awaited",
        effect=Effect.WAITS,
        headline=f"{quote(wanted.name)} has no result yet",
        until=until,
    )


def missing(
    wanted: External,
    namesakes: Sequence[ExternalCheck],
    situation: Exempted | None,
    place: str | None,
) -> Finding:
    """`namesakes` have its name, from another source. `place` is the entry's file and line."""
    entry = f"the entry at {quote(place)}" if place else "its entry under `external`"
    found = "None appeared within the grace period after the last run."
    remedy = f"Re-run the job that reports to that provider, or correct {entry}."
    if namesakes:
        other = namesakes[-1]
        keys = f"name: {other.name!r}, app: {other.app_id}"
        if other.app_id == COMMIT_STATUSES:
            keys = f"status: {other.name!r}, creator: {other.creator!r}"
        found += f" One of that name came from {_source(other.app_id, other.creator)}."
        remedy += f" If that source is the right one, it needs {quote(keys)}."
    elif not wanted.status:
        remedy += " A commit status needs `status` and `creator` there."
    if situation:
        line = f"except: [{', '.join((*wanted.except_, situation))}]"
        remedy += f" If it never reports on {_SITUATIONS[situation]}, give it {quote(line)}."
    kind = "commit status" if wanted.status else "check run"
    return Finding(
        code="external-missing",
        effect=Effect.BLOCKS,
        headline=f"{quote(wanted.name)} never arrived",
        expected=f"A {kind} of this name from {_source(wanted.app, wanted.creator)}.",
        found=found,
        remedy=remedy,
    )


def forbidden(wanted: External) -> Finding:
    return Finding(
        code="external-unreadable",
        effect=Effect.BLOCKS,
        headline=f"The commit status {quote(wanted.name)} cannot be read",
        expected="The App may read commit statuses, since `external` requires one.",
        found="GitHub refused the App their list.",
        remedy=(
            "An admin must grant the App the permission “Commit statuses”, and accept it for this"
            " installation. Then re-run this check."
        ),
    )


def not_required(wanted: External) -> Finding:
    return _not_expected(
        wanted,
        "No workflow is required for this change, and it did not appear within the grace period."
        " With `always: true` it would be required.",
    )


def excepted(wanted: External, situation: Exempted) -> Finding:
    return _not_expected(wanted, f"Its `except` covers {_SITUATIONS[situation]}.")


def _not_expected(wanted: External, why: str) -> Finding:
    return Finding(
        code="external-not-required",
        effect=Effect.NOT_REQUIRED,
        headline=f"{quote(wanted.name)} is not expected",
        found=why,
    )


def _source(app_id: int, creator: str) -> str:
    return quote(creator) if app_id == COMMIT_STATUSES else f"App {app_id}"
