"""Other providers' check runs and commit statuses, each pinned to whoever may post it."""

from datetime import datetime

from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.runs import ExternalCheck
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.starts import is_fork
from truegreen_core.gates.completeness.words import external as words
from truegreen_core.policy.external import Exempted, External
from truegreen_core.verdict.findings import Finding


def judge_external(
    scope: Scope, wanted: External, *, is_required: bool, runs_are_over: bool
) -> Finding:
    """`is_required` is false when no workflow is required, so that perhaps nothing reports."""
    if exempted := next((each for each in wanted.except_ if _is(each, scope)), None):
        return words.excepted(wanted, exempted)
    if wanted.status and scope.facts.statuses_forbidden:
        return words.forbidden(wanted)
    named = [check for check in scope.facts.external_checks if wanted.is_named(check.name)]
    posted = (check for check in named if is_result_of(wanted, check))
    if latest := max(posted, key=lambda check: check.id, default=None):
        if latest.status != "completed":
            return words.awaited(wanted, None)
        is_green = latest.conclusion in wanted.passing
        return words.passed(latest) if is_green else words.failed(wanted, latest)
    if not runs_are_over:
        return words.awaited(wanted, None)
    until = scope.grace_ends(_last_activity(scope))
    if scope.facts.now < until:
        return words.awaited(wanted, until)
    if not (is_required or wanted.always):
        return words.not_required(wanted)
    situations: tuple[Exempted, ...] = ("fork", "queue", "dependabot")
    situation = next((each for each in situations if _is(each, scope)), None)
    return words.missing(wanted, named, situation, _place_in_policy(scope, wanted))


def is_result_of(wanted: External, check: ExternalCheck) -> bool:
    source = check.app_id, check.creator.lower()
    return wanted.is_named(check.name) and source == (wanted.app, wanted.creator)


def _is(situation: Exempted, scope: Scope) -> bool:
    return {
        "fork": is_fork(scope.facts, scope.subject),
        "queue": scope.pull is None,
        "dependabot": scope.pull is not None and scope.pull.author == "dependabot[bot]",
    }[situation]


def _last_activity(scope: Scope) -> datetime:
    ends = (job.completed_at for run in scope.facts.runs for job in run.jobs)
    return max([scope.subject.seen_at, *filter(None, ends)])


def _place_in_policy(scope: Scope, wanted: External) -> str | None:
    """The file and line of the entry. None for one that is inherited."""
    for revision in (scope.revisions.base_tip, scope.revisions.head):
        try:
            document = revision.document(revision.policy_path or "")
        except InvalidFileError:
            continue
        if document is None or not isinstance(document.data, dict):
            continue
        written = document.data.get("external")
        for index, entry in enumerate(written if isinstance(written, list) else [written]):
            if isinstance(entry, dict) and wanted.name in (entry.get("name"), entry.get("status")):
                return f"{document.path}:{document.line('external', index)}"
    return None
