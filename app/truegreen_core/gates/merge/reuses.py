"""Tells of every reuse that stood in for a command, also where the gate lists no such check."""

from collections.abc import Iterator, Sequence

from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.jobs import ExecutedJob
from truegreen_core.gates.merge.checks import merge_asker
from truegreen_core.gates.merge.receipts import rerun_of, sent_by
from truegreen_core.planning import words
from truegreen_core.planning.acceptance import Need
from truegreen_core.planning.plan import Plan
from truegreen_core.planning.standing import CheckState, assess
from truegreen_core.verdict.findings import Finding


def reuse_findings(scope: Scope, executed: Sequence[ExecutedJob], plan: Plan) -> Iterator[Finding]:
    """The plan names one original for a required check. This names the rest, and judges them."""
    required = {
        each.name for each in plan.checks if each.worst.state is not CheckState.NOT_REQUIRED
    }
    told = {s.evidence.receipt.id for c in plan.checks for s in c.standings if s.evidence}
    for job in (each for each in executed if not each.is_allowed_failure):
        for reuse in sent_by(job, scope.facts.reuses):
            if (check := scope.policy.checks.get(reuse.check)) is None:
                continue
            variant = reuse.variant or None
            need = Need(reuse.check, check, reuse.inputs_digest, variant, reuse.environment)
            standing = assess(need, scope.facts.evidence, merge_asker(scope, [reuse]))
            if not standing.is_met and reuse.check not in required:
                yield words.lacking(standing, None, rerun_of(job))
            elif standing.is_met and standing.evidence and standing.evidence.receipt.id not in told:
                told.add(standing.evidence.receipt.id)
                yield words.proven(standing)
