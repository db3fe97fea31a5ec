"""The named checks that the merge gate needs of one subject."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from truegreen_core.facts.evidence import Evidence, Reuse, Trust
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.gates.completeness.jobs import ExecutedJob
from truegreen_core.gates.merge.receipts import sent_by
from truegreen_core.planning.acceptance import Asker, Need, Reason
from truegreen_core.planning.plan import Plan, plan_stage
from truegreen_core.planning.standing import Standing, assess
from truegreen_core.policy.stages import Stage

DISPATCH = "workflow_dispatch"


def merge_plan(scope: Scope, executed: Sequence[ExecutedJob]) -> Plan:
    facts, pull = scope.facts, scope.pull
    deciding = [job for job in executed if not job.is_allowed_failure]
    own = {each.receipt.id for job in deciding for each in sent_by(job, facts.evidence)}
    reuses = [each for job in deciding for each in sent_by(job, facts.reuses)]

    def is_own(evidence: Evidence) -> bool:
        if evidence.receipt.id in own:
            return True
        if evidence.head_sha != facts.head_sha or evidence.is_work_in_progress:
            return False
        return _is_dispatched(evidence) or evidence.trust is Trust.LOCAL

    def assess_with_reuses(need: Need, evidence: Sequence[Evidence], asker: Asker) -> Standing:
        standing = _assess(need, evidence, asker, reuses)
        passed = standing.evidence if standing.reason is Reason.REUSED else None
        is_claimed = any(each.check == need.name for each in reuses)
        # While other jobs are run again, a pass on this very commit has saved nothing.
        if passed and passed.head_sha == facts.head_sha and not is_claimed:
            return replace(standing, reason=Reason.EXECUTED)
        return standing

    return plan_stage(
        scope.policy,
        scope.subject.inputs,
        facts.evidence,
        replace(merge_asker(scope, reuses), is_own=is_own),
        pull.requests if pull else (),
        assess_with_reuses,
    )


def merge_asker(scope: Scope, reuses: Sequence[Reuse] = ()) -> Asker:
    return Asker(
        Stage.MERGE,
        scope.facts.now,
        frozenset([scope.pull.number] if scope.pull else ()),
        base=scope.subject.base_ref,
        reused=frozenset(each.original for each in reuses),
    )


def is_being_produced(scope: Scope) -> bool:
    """Whether a dispatched run of some check's workflow is under way on this commit."""
    producers = {check.workflow for check in scope.policy.checks.values()}
    return any(
        run.event == DISPATCH and not run.is_finished and posixpath.basename(run.path) in producers
        for run in scope.facts.runs
    )


def _assess(
    need: Need, evidence: Sequence[Evidence], asker: Asker, reuses: Sequence[Reuse]
) -> Standing:
    """A job's reuse names the digest of its test merge, and is only as good as its original."""
    direct = assess(need, evidence, asker)
    if direct.reason is Reason.NOT_GREEN and direct.evidence and asker.is_own(direct.evidence):
        return direct
    others = replace(asker, is_own=lambda _: False)
    standings = [
        assess(_as_reused(need, reuse), evidence, others)
        for reuse in reuses
        if reuse.check == need.name
        and need.variant in (None, reuse.variant)
        and not _is_superseded(reuse, direct)
    ]
    if withdrawn := next((each for each in standings if not each.is_met), None):
        # Another variant's execution does not make up for a reuse that no longer holds.
        return replace(withdrawn, need=need)
    if direct.reason is Reason.EXECUTED or not standings:
        return direct
    return replace(standings[0], need=need)


def _is_superseded(reuse: Reuse, direct: Standing) -> bool:
    """Whether the check was executed for this commit after all."""
    if direct.reason is not Reason.EXECUTED or direct.evidence is None:
        return False
    return _is_dispatched(direct.evidence) or reuse.variant in ("", direct.evidence.receipt.variant)


def _is_dispatched(evidence: Evidence) -> bool:
    return evidence.producer is not None and evidence.producer.event == DISPATCH


def _as_reused(need: Need, reuse: Reuse) -> Need:
    # A job that plans for others has no variant of its own.
    variant = reuse.variant or need.variant
    return replace(need, digest=reuse.inputs_digest, variant=variant, environment=reuse.environment)
