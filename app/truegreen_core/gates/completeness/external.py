"""Other providers' check runs, each pinned to the App that may post it."""

from datetime import datetime

from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.words import external as words
from truegreen_core.policy.policy import External
from truegreen_core.verdict.findings import Finding


def judge_external(
    scope: Scope, wanted: External, *, is_owed: bool, runs_are_over: bool
) -> Finding:
    posted = [
        check
        for check in scope.facts.external_checks
        if (check.name, check.app_id) == (wanted.name, wanted.app)
    ]
    if latest := max(posted, key=lambda check: check.id, default=None):
        if latest.status != "completed":
            return words.awaited(wanted, None)
        return words.passed(latest) if latest.conclusion == "success" else words.failed(latest)
    if not is_owed:
        return words.not_required(wanted)
    if not runs_are_over:
        return words.awaited(wanted, None)
    until = scope.grace_ends(_last_activity(scope))
    return words.awaited(wanted, until) if scope.facts.now < until else words.missing(wanted)


def _last_activity(scope: Scope) -> datetime:
    ends = (job.completed_at for run in scope.facts.runs for job in run.jobs)
    return max([scope.subject.seen_at, *filter(None, ends)])
