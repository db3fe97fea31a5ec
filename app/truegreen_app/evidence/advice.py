"""Tells a job which of its checks are proven already, or not needed, from GitHub's own trees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from truegreen_app.gather.digests import digests_at, remeasured
from truegreen_app.gather.receipts.legs import Legs, is_of_job
from truegreen_app.gather.receipts.policy_context import PolicyContext, revision_at
from truegreen_app.gather.receipts.senders import Sender
from truegreen_app.gather.receipts.source import EvidenceQuery, EvidenceSource
from truegreen_app.gather.subject_inputs import inputs_of_checks
from truegreen_core.exchange.reuse import Advice, Original, Question, Wanted
from truegreen_core.facts.evidence import Evidence
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.planning.acceptance import Asker, Need, Reason, is_pass, may_serve
from truegreen_core.planning.plan import plan_stage
from truegreen_core.planning.standing import CheckState, Standing, assess
from truegreen_core.planning.words import describe_evidence, explain
from truegreen_core.policy.stages import Stage


@dataclass(frozen=True)
class Adviser:
    source: EvidenceSource
    sender: Sender
    policy_context: PolicyContext
    scopes: Sequence[Scope]  # of every subject with the run's head, since they share one check
    question: Question

    def advise(self) -> tuple[Advice, ...]:
        known = (
            each for each in self.question.wanted if each.check in self.policy_context.policy.checks
        )
        return tuple(_advice(each, self._standing(each)) for each in known)

    def _standing(self, wanted: Wanted) -> Standing:
        name, check = wanted.check, self.policy_context.policy.checks[wanted.check]
        if excuse := self._excuses.get(name):
            return Standing(Need(name, check, None), CheckState.NOT_REQUIRED, excuse)
        need = Need(name, check, self._digests[name], wanted.variant, wanted.environment)
        need = replace(need, setup=wanted.setup)
        if wanted.definition != check.definition:
            return Standing(need, CheckState.STALE, Reason.DEFINITION)
        found = self.source.evidence(EvidenceQuery([(name, need.digest)])) if need.digest else []
        found = remeasured(self.source.client, self.policy_context.policy, self._digests, found)
        asker = self.policy_context.asker(self.source.now())
        found = self._legs.examined(
            (each for each in found if not self._is_doubtful(each, wanted)),
            lambda each: may_serve(each, asker) and not self._is_of_own_job(each),
        )
        return assess(need, found, asker)

    def _is_of_own_job(self, evidence: Evidence) -> bool:
        return is_of_job(evidence, self.sender.run.path, self.sender.job.name)

    def _is_doubtful(self, evidence: Evidence, wanted: Wanted) -> bool:
        """Passes that a gate would take, yet that are no reason for leaving a command out."""
        producer = evidence.producer
        is_other_job = producer is not None and not self._is_of_own_job(evidence)
        return is_pass(evidence) and (
            (wanted.is_default_variant and is_other_job)
            or (producer is not None and producer.job_id == self.sender.job.id)
            or evidence.receipt.inherited.count > 0  # it passed only against its own base
        )

    @cached_property
    def _legs(self) -> Legs:
        return Legs(
            self.source,
            self.policy_context.policy.checks,
            lambda: revision_at(self.source.client, self.question.commit),
            asking_run=self.sender.run.id,
        )

    @cached_property
    def _digests(self) -> dict[str, str | None]:
        names = {each.check for each in self.question.wanted} - self._excuses.keys()
        return digests_at(
            self.source.client, self.policy_context.policy, self.question.commit, names
        )

    @cached_property
    def _excuses(self) -> dict[str, Reason]:
        """Why the stage does not need a check. Without a subject, every check is affected."""
        stage, policy = self.question.stage, self.policy_context.policy
        if stage is None:
            return {}
        if not self.scopes:
            return dict.fromkeys(policy.checks.keys() - policy.gate(stage), Reason.NOT_IN_GATE)
        first, *others = (self._excuses_in(scope, stage) for scope in self.scopes)
        return {name: why for name, why in first.items() if all(name in each for each in others)}

    def _excuses_in(self, scope: Scope, stage: Stage) -> dict[str, Reason]:
        policy = scope.policy
        inputs = inputs_of_checks(self.source.client, scope, policy.gate(stage))
        requests = scope.pull.requests if scope.pull else ()
        plan = plan_stage(policy, inputs, (), Asker(stage, self.source.now()), requests)
        return {each.name: each.worst.reason for each in plan.checks if each.worst.is_met}


def _advice(wanted: Wanted, standing: Standing) -> Advice:
    proof = standing.evidence if standing.state is CheckState.PROVEN else None
    return Advice(
        check=wanted.check,
        variant=wanted.variant,
        is_required=standing.state is not CheckState.NOT_REQUIRED,
        original=_original(proof) if proof else None,
        reason=standing.reason,
        explanation=explain(standing),
    )


def _original(evidence: Evidence) -> Original:
    receipt = evidence.receipt
    return Original(
        id=receipt.id,
        url=evidence.url,
        description=describe_evidence(evidence),
        duration_ms=receipt.duration_ms,
        passed=receipt.tests.passed if receipt.tests else 0,
        skipped=receipt.tests.skipped if receipt.tests else 0,
    )
