"""The verdict of the release gate, of the deployment gate, and of a deployment's own checks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.evidence import CheckInputs, Evidence
from truegreen_core.facts.stages import LateGate, StageFacts
from truegreen_core.gates.merge.checks import DISPATCH
from truegreen_core.gates.merge.conclusion import conclude
from truegreen_core.gates.merge.receipts import REFUSALS_SHOWN
from truegreen_core.gates.merge.words import receipts as receipt_words
from truegreen_core.gates.stages import words
from truegreen_core.gates.stages.attempts import (
    EVENTS_ON_THE_COMMIT,
    is_being_repeated,
    is_on_commit,
    is_replaced,
)
from truegreen_core.gates.stages.governing import Governing, Source, governing, stage_of
from truegreen_core.gates.stages.unproven_jobs import UnprovenJobs
from truegreen_core.governance.inheritance.findings import shared_policy_findings
from truegreen_core.governance.revision import Revision
from truegreen_core.planning import words as check_words
from truegreen_core.planning.acceptance import Asker, Need, is_pass, may_serve
from truegreen_core.planning.findings import plan_findings
from truegreen_core.planning.plan import Plan, PlannedCheck, plan_stage
from truegreen_core.planning.reasons import why_required
from truegreen_core.planning.standing import CheckState, Standing
from truegreen_core.policy.policy import Check
from truegreen_core.verdict.findings import Dispatch, Finding
from truegreen_core.verdict.verdict import Verdict
from truegreen_core.workflows.paths import WORKFLOW_FOLDER


def decide_stage(facts: StageFacts) -> Verdict:
    ruling = governing(facts, facts.gate)
    policy, checks = ruling.policy, ruling.checks(facts.gate)
    findings = [words.policy_source(ruling, facts.lineage)]
    findings += (words.invalid_policy(problem, facts.lineage.branch) for problem in ruling.problems)
    is_tip = ruling.source is Source.TIP
    definitions = facts.lineage.tip if is_tip else facts.lineage.merge_base or facts.lineage.tip
    findings += shared_policy_findings(Revision(definitions, facts.sources))
    if checks:
        findings += _Judge(facts, ruling).findings()
    elif not ruling.problems and policy.tests != "none":
        findings.append(words.empty_gate(facts.gate, facts.lineage.branch))
    return conclude(findings, policy, None)


class _Judge:
    def __init__(self, facts: StageFacts, ruling: Governing) -> None:
        self._facts = facts
        self._ruling = ruling
        self._checks = ruling.checks(facts.gate)
        self._asker = Asker(
            stage_of(facts.gate),
            facts.now,
            is_own=self._is_own,
            deployment=facts.deployment,
            reused=frozenset(
                each.original
                for each in facts.reuses
                if each.head_sha == facts.head_sha and each.producer.event in EVENTS_ON_THE_COMMIT
            ),
        )
        self._unproven_jobs = UnprovenJobs(
            Revision(facts.lineage.commit, facts.sources),
            facts.evidence,
            facts.reuses,
            facts.head_sha,
            facts.waiters,
        )
        self._own = [each for each in facts.evidence if self._is_own(each)]

    def findings(self) -> Iterator[Finding]:
        for planned in self._plan().checks:
            if planned.name in self._checks:
                why = {"why": why_required(planned, self._asker.stage, {})}
                for standing in planned.standings:
                    found = self._of_standing(planned, standing)
                    yield from (e.model_copy(update=why) if e.is_decisive else e for e in found)
                if planned.worst.is_met and self._facts.gate is not LateGate.POST_DEPLOY:
                    yield from self._of_unproven_jobs(planned.name)
        yield from self._refusals()

    def _of_unproven_jobs(self, name: str) -> Iterator[Finding]:
        facts = self._facts
        same_inputs = (r for r in facts.other_runs if name in facts.same_inputs[r.head_sha])
        for job in self._unproven_jobs.of(name, self._checks[name], (*facts.runs, *same_inputs)):
            if job.ended:
                yield words.job_unproven(name, job.run, job.ended, self._facts.head_sha)
            else:
                yield words.job_awaited(name, job.run, job.name, self._facts.head_sha)

    def _is_own(self, evidence: Evidence) -> bool:
        if self._facts.gate is LateGate.POST_DEPLOY:
            return evidence.deployment == self._facts.deployment
        return is_on_commit(evidence, self._facts)

    def _plan(self) -> Plan:
        facts = self._facts
        if facts.gate is LateGate.POST_DEPLOY:
            # With no digest nothing is reused. A later deployment replaces no receipt of this one.
            return plan_stage(self._ruling.policy, {}, facts.evidence, self._asker)
        replaced = {each.receipt.id for each in self._own if is_replaced(each, facts)}
        evidence = [each for each in facts.evidence if each.receipt.id not in replaced]
        inputs = {name: CheckInputs(head=digest) for name, digest in facts.digests.items()}
        return plan_stage(self._ruling.policy, inputs, evidence, self._asker)

    def _of_standing(self, planned: PlannedCheck, standing: Standing) -> Sequence[Finding]:
        facts, need, evidence = self._facts, standing.need, standing.evidence
        if any(_is_about(each, need) and is_being_repeated(each, facts) for each in self._own):
            return [check_words.awaited(standing)]
        is_final = standing.state is CheckState.FAILED and evidence and self._is_own(evidence)
        is_under_way = self._unproven_jobs.may_produce(need.name, need.check, facts.runs)
        grace_ends = facts.asked_at + timedelta(seconds=facts.start_grace_seconds)
        found = plan_findings(
            Plan(self._asker.stage, (replace(planned, standings=(standing,)),)),
            {},
            may_still_arrive=not is_final and (is_under_way or facts.now < grace_ends),
            starter=lambda _: self._dispatch(need.check),
        )
        changes: dict[str, Mapping[str, object]] = {
            "check-awaited": {"until": None if is_under_way else grace_ends},
            "check-missing": words.how_to_prove(
                standing, facts, self._dispatch(need.check), self._withheld(need)
            )
            | self._if_undefined(need),
            "check-failed": {"rerun": self._run_to_repeat(evidence), "start": None},
        }
        return [each.model_copy(update=changes.get(each.code)) for each in found]

    def _if_undefined(self, need: Need) -> dict[str, str]:
        """A job takes its checks from the commit's own policy, so it cannot run any other."""
        try:
            own = Revision(self._facts.lineage.commit, self._facts.sources).policy().checks
        except InvalidFileError:
            own = {}
        if need.name in own and own[need.name].definition == need.check.definition:
            return {}
        return {"remedy": words.use_a_newer_commit(need.name, self._facts.lineage.branch)}

    def _withheld(self, need: Need) -> Evidence | None:
        """A pass that would count, were it not an unmerged pull request's or a fork's."""
        passes = (each for each in self._facts.evidence if _is_about(each, need) and is_pass(each))
        return next((e for e in passes if e.pulls and not may_serve(e, self._asker)), None)

    def _dispatch(self, check: Check) -> Dispatch | None:
        facts = self._facts
        if not (facts.tag and check.workflow and "ci" in check.accept):
            return None
        try:
            own = Revision(facts.lineage.commit, facts.sources)
            workflow = own.workflow(WORKFLOW_FOLDER + check.workflow)
        except InvalidFileError:
            return None
        if workflow is None or DISPATCH not in workflow.triggers:
            return None
        # In full, because a branch may have the tag's name.
        return Dispatch(workflow=check.workflow, ref=f"refs/tags/{facts.tag}")

    def _run_to_repeat(self, evidence: Evidence | None) -> int | None:
        run_id = evidence.producer.run_id if evidence and evidence.producer else None
        finished = (run for run in self._facts.runs if run.is_finished and not run.deleted)
        return next((run.id for run in finished if run.id == run_id), None)

    def _refusals(self) -> list[Finding]:
        """What could not be read may have been red. A later run of its workflow replaces it."""
        latest = {
            (run.path, run.event): run for run in sorted(self._facts.runs, key=lambda r: r.id)
        }
        attempts = {(run.id, run.attempt) for run in latest.values() if run.is_finished}
        refused = [e for e in self._facts.refused_receipts if (e.run_id, e.attempt) in attempts]
        return [receipt_words.refused(each) for each in refused[:REFUSALS_SHOWN]]


def _is_about(evidence: Evidence, need: Need) -> bool:
    return evidence.receipt.check == need.name and need.variant in (None, evidence.receipt.variant)
