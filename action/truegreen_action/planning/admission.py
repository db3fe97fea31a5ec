"""Gives the rules of admission their facts, and records each decision."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

from truegreen_action.ledger.events import receipts_in
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.ledger.work import WorkLabels
from truegreen_action.planning.selection import can_serve
from truegreen_action.runner.masking import Masker
from truegreen_action.runner.workspace import Workspace
from truegreen_core.history.admission_events import AdmissionDecided
from truegreen_core.history.chain import Entry
from truegreen_core.planning.admission.decision import Decision
from truegreen_core.planning.admission.rules import BUDGET_PERIOD, admit_ad_hoc, admit_check
from truegreen_core.planning.standing import Standing
from truegreen_core.policy.stages import Stage
from truegreen_core.receipts.bounds import MAX_COMMAND, fit, fit_name

if TYPE_CHECKING:
    from truegreen_action.planning.planner import Planner


@dataclass
class Admission:
    workspace: Workspace
    via: Literal["run", "admit", "hook"]
    work: WorkLabels = field(default_factory=WorkLabels)
    variant: str = ""
    base_ref: str | None = None
    stage: Stage | None = None  # the gate to name as the reason, if several lack a check
    planner: "Planner | None" = None  # made only when a broad check needs it

    def of_check(self, name: str) -> Decision:
        policy = self.workspace.policy
        is_broad = policy.checks[name].cost == "broad"
        standings = dict(self._standings(name)) if is_broad else {}
        decision = admit_check(policy, name, standings, self._reason)
        return self._recorded(decision, policy.checks[name].run)

    def of_ad_hoc(self, command: str) -> Decision:
        now = datetime.now(UTC)

        def is_recent(entry: Entry) -> bool:
            return datetime.fromisoformat(entry.recorded_at) > now - BUDGET_PERIOD

        receipts = receipts_in(takewhile(is_recent, self._ledger.newest_first()))
        decision = admit_ad_hoc(self.workspace.policy, receipts, now, self._reason)
        return self._recorded(decision, command)

    @property
    def _reason(self) -> str | None:
        return self.work.reason and fit_name(self.work.reason)

    @property
    def _ledger(self) -> Ledger:
        assert self.workspace.repository is not None, "admission needs a checkout's ledger"
        return Ledger.of(self.workspace.repository)

    def _standings(self, name: str) -> Iterator[tuple[Stage, Standing]]:
        from truegreen_action.planning.planner import Planner

        self.planner = planner = self.planner or Planner(self.workspace, self.base_ref)
        for stage in sorted(Stage, key=lambda each: each is not self.stage):
            if can_serve(planner.policy.checks[name], stage):
                check = next(each for each in planner.plan(stage).checks if each.name == name)
                own = (each for each in check.standings if each.need.variant == self.variant)
                yield stage, next(own, check.worst)

    def _recorded(self, decision: Decision, command: str) -> Decision:
        repository, work = self.workspace.repository, self.work
        event = AdmissionDecided(
            decision=decision,
            command=fit(Masker(os.environ).mask(command), MAX_COMMAND),
            via=self.via,
            commit=repository.head() if repository else None,
            task_ref=work.task_ref and fit_name(work.task_ref),
            session_id=work.session_id and fit_name(work.session_id),
        )
        self._ledger.append(event)
        return decision
