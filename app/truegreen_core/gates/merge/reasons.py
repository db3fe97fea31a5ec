"""Gives each finding about a named check the reason for which the merge gate needs that check."""

from collections.abc import Iterable, Iterator

from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.governance.revision import policy_of
from truegreen_core.planning.plan import Plan, PlannedCheck, redefined_checks
from truegreen_core.planning.reasons import why_required
from truegreen_core.planning.standing import CheckState
from truegreen_core.policy.inputs.coverage import Coverage
from truegreen_core.verdict.findings import Effect, Finding

_BY_ITS_JOB = "A required job has it as a step, so it must pass all the same."


def with_reasons(scope: Scope, plan: Plan, findings: Iterable[Finding]) -> Iterator[Finding]:
    required = [each.name for each in plan.checks if each.worst.state != CheckState.NOT_REQUIRED]
    changed = Coverage(scope.policy).reasons(required, scope.subject.change.files.paths, {})
    reasons = {}
    for check in plan.checks:
        files = changed.get(check.name, {})
        cause = _unlisted_cause(scope, check) if check.name in required and not files else ""
        reasons[check.name] = why_required(check, plan.stage, files, cause)
    for finding in findings:
        why = reasons.get(finding.check or "")
        if why and finding.is_decisive:
            why += () if finding.check in required else (_BY_ITS_JOB,)
        elif not why or finding.effect is not Effect.NOT_REQUIRED or finding.evidence:
            yield finding
            continue
        yield finding.model_copy(update={"why": why})


def _unlisted_cause(scope: Scope, check: PlannedCheck) -> str:
    """What affects a check when none of the listed files is among those that it covers."""
    if check.inputs.head and check.inputs.merge_base:
        if scope.subject.change.files.complete:
            return "the change reaches its inputs through a link or a submodule"
        return "its inputs changed, in more files than GitHub lists"
    before, after = policy_of(scope.revisions.merge_base), policy_of(scope.revisions.head)
    if check.name in redefined_checks(before, after):
        return "the change adds or redefines it"
    return "its inputs could not be read in full, which counts as changed"
