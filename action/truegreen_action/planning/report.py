"""A plan in words: why each check is required, how it stands, and what to do next."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from truegreen_action.planning.invalidation import invalidation
from truegreen_action.planning.known_failures import known_failures
from truegreen_action.planning.lost_tests import LostTests, finding_text
from truegreen_action.planning.planner import Planner
from truegreen_action.planning.published import is_published_as_proven, objection
from truegreen_action.planning.scripts import lost_in_scripts
from truegreen_action.planning.selection import next_step
from truegreen_action.planning.verdict import GateVerdict, gate_verdict
from truegreen_core.facts.decisions import Request
from truegreen_core.planning.acceptance import Reason
from truegreen_core.planning.plan import Plan, PlannedCheck, needs_only_affected
from truegreen_core.planning.reasons import why_required
from truegreen_core.planning.standing import CheckState, Standing
from truegreen_core.planning.words import (
    describe_duration,
    describe_evidence,
    explain,
)
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.describe import UNGATED
from truegreen_core.verdict.findings import Finding, quote

_FINDING_KEYS = {"code", "effect", "check", "headline", "found", "remedy"}


@dataclass(frozen=True)
class Line:
    """How one check, or one variant of it, stands. Its fields are the keys of the JSON."""

    check: str
    variant: str | None
    state: CheckState
    reason: str
    code: Reason
    required_because: str
    invalidated_by: tuple[str, ...]
    evidence: str | None
    next: str


@dataclass(frozen=True)
class Report:
    planner: Planner
    plan: Plan

    @cached_property
    def test_findings(self) -> list[Finding]:
        """Lost, changed and failing tests. Where the App has passed this very head, it decides."""
        planner, stage = self.planner, self.plan.stage
        standings = [each for check in self.plan.checks for each in check.standings]
        passes = [e.evidence for e in standings if e.evidence and e.state is CheckState.PROVEN]
        is_of_a_change = stage not in (Stage.RELEASE, Stage.DEPLOYMENT)
        if not is_of_a_change or is_published_as_proven(planner, Stage.MERGE):
            return []
        failed = [e.evidence for e in standings if e.evidence and e.state is CheckState.FAILED]
        return [*LostTests(planner).findings(passes), *known_failures(planner, failed)]

    @property
    def lost_tests(self) -> list[str]:
        """The losses that hold the gate, in words."""
        return [finding_text(each) for each in self.test_findings if each.blocks]

    @cached_property
    def lost_in_scripts(self) -> list[str]:
        is_of_a_change = self.plan.stage not in (Stage.RELEASE, Stage.DEPLOYMENT)
        is_approved = is_published_as_proven(self.planner, Stage.MERGE)
        return lost_in_scripts(self.planner) if is_of_a_change and not is_approved else []

    @property
    def verdict(self) -> GateVerdict:
        planner, stage = self.planner, self.plan.stage
        verdict = gate_verdict(self.plan, planner.policy)
        if (
            self.lost_tests
            or self.lost_in_scripts
            or (verdict.is_met and objection(planner, stage))
        ):
            return GateVerdict.NOT_GREEN
        # Its jobs prove a merge whose gate lists no check.
        is_proven = verdict is GateVerdict.UNGATED and is_published_as_proven(planner, stage)
        return GateVerdict.GREEN if is_proven else verdict

    def line(self, check: PlannedCheck, standing: Standing) -> Line:
        stale = invalidation(self.planner, standing)
        reason = stale.text if stale else _describe(standing)
        is_never_run = standing.reason is Reason.NEVER_RUN
        if is_never_run and (path := check.inputs.unclaimed):
            reason += f" No check claims {quote(path)}: impact-confidence-low."
        return Line(
            check=check.name,
            variant=standing.need.variant,
            state=standing.state,
            reason=reason,
            code=standing.reason,
            required_because=self._why_required(check),
            invalidated_by=stale.files if stale else (),
            evidence=standing.evidence.receipt.id if standing.evidence else None,
            next="" if standing.is_met else next_step(standing, self.plan.stage),
        )

    def lines(self) -> list[Line]:
        return [self.line(check, each) for check in self.plan.checks for each in check.standings]

    def check_json(self, check: PlannedCheck) -> dict[str, Any]:
        """One entry for a check, which stands as its worst variant does."""
        variants = [vars(self.line(check, each)) for each in check.standings if each.need.variant]
        return {**vars(self.line(check, check.worst)), "variants": variants}

    def json(self) -> dict[str, Any]:
        snapshot = self.planner.snapshot
        return {
            "stage": self.plan.stage,
            "verdict": self.verdict,
            "summary": self.summary(),
            "commit": snapshot.commit,
            "tree": snapshot.tree,
            "base": self.planner.change.base,
            "checks": [self.check_json(check) for check in self.plan.checks],
            "uncovered": [
                {"property": each.target, "user": each.user, "reason": each.reason}
                for each in self.plan.uncovered
            ],
            "findings": [each.model_dump(include=_FINDING_KEYS) for each in self.test_findings],
            "notes": self.notes(),
        }

    def summary(self) -> str:
        gate, verdict = f"The {self.plan.stage} gate", self.verdict
        if verdict is GateVerdict.UNAFFECTED:
            return f"{gate} is met with nothing proven: the change affects none of its checks."
        if verdict is GateVerdict.UNGATED and self.planner.policy.tests == "none":
            return f"{gate} is {UNGATED}, as the policy says `tests: none`."
        if verdict is GateVerdict.UNGATED:
            return (
                f"{gate} is ungated: it lists no check, so nothing is proven. "
                f"List checks under `gates.{self.plan.stage}`, or ask another stage."
            )
        if self.lost_in_scripts and self.plan.is_met:
            return f"{gate} is not met, as a script verifies less."
        if self.lost_tests and self.plan.is_met:
            return f"{gate} is not met, as tests are lost or changed."
        if verdict is not GateVerdict.GREEN and self.plan.is_met:
            return f"{gate} is not met, as the App has not confirmed it."
        if verdict is not GateVerdict.GREEN:
            names = [each.need.name for each in self.plan.lacking]
            open_ones = dict.fromkeys([*names, *(each.target for each in self.plan.uncovered)])
            state = "stale" if verdict is GateVerdict.STALE else "not met"
            return f"{gate} is {state}. It lacks {', '.join(map(quote, open_ones))}."
        if any(check.worst.reason is Reason.UNCOMMITTED for check in self.plan.checks):
            return f"{gate} is met on uncommitted changes. They are green once committed."
        return f"{gate} is met: all that it needs is proven."

    def notes(self) -> list[str]:
        planner, stage = self.planner, self.plan.stage
        notes = [*self.lost_in_scripts, *map(_uncovered, self.plan.uncovered)]
        notes += (finding_text(e) for e in self.test_findings if e.code != "tests-compared")
        if planner.change.base is None and needs_only_affected(stage) and planner.policy.checks:
            notes.append(
                f"{planner.change.why_unknown}, so every check counts as affected. "
                "`--base REF` says where the change starts."
            )
        notes += [
            f"The policy is edited in a way that needs approval before it merges: it {each}."
            for each in planner.workspace.weakenings
        ]
        notes += map(_only_here, planner.available.unsent_requests)
        if why := objection(planner, stage):
            notes.append(why)
        elif stage is Stage.MERGE and planner.available.bundle is None:
            notes.append("The App also requires the workflows' jobs, which are not judged here.")
        return notes

    def _why_required(self, check: PlannedCheck) -> str:
        stage, name = self.plan.stage, check.name
        if check.worst.state is CheckState.NOT_REQUIRED:
            return ""
        if self.planner.change.base is None or not needs_only_affected(stage):
            return " ".join(why_required(check, stage, {}, "the change is unknown"))
        changed = self.planner.changed_inputs(name) or self.planner.uncommitted[name]
        return " ".join(why_required(check, stage, changed, "the change adds or redefines it"))


def _describe(standing: Standing) -> str:
    evidence = standing.evidence
    if evidence and standing.reason is Reason.REUSED:
        saved = describe_duration(evidence.receipt.duration_ms)
        return f"Reused, which saves {saved}. {explain(standing)}"
    if evidence and standing.reason is Reason.UNCOMMITTED:
        return f"{explain(standing)} {describe_evidence(evidence)}"
    return explain(standing)


def _requirement(request: Request) -> str:
    return f"{quote(request.user)} requires {quote(request.target)}: {quote(request.reason)}"


def _only_here(request: Request) -> str:
    command = shlex.join(["truegreen", "request", request.target, "--reason", request.reason])
    return (
        f"The pull request's gate does not have the request for {quote(request.target)}, which "
        f"was made in this clone alone. {quote(command)} sends it."
    )


def _uncovered(request: Request) -> str:
    return (
        f"{_requirement(request)}. No check proves it. Add one that lists it under `proves`, "
        "or ask them to withdraw it with `truegreen request --withdraw`."
    )
