"""Deployments that wait on a protection rule."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from truegreen_simulator.payloads import releases as payloads

if TYPE_CHECKING:
    from truegreen_simulator.state.runs import Run


class Decision(NamedTuple):
    """An answer to the protection rule; one without a state is a progress note."""

    state: str | None
    comment: str


class Deployment:
    def __init__(self, run: Run, environment: str) -> None:
        self.id = run.github.next_id()
        self.run = run
        self.environment = environment
        self.created_at = run.github.clock.stamp()
        self.decisions: list[Decision] = []

    @property
    def state(self) -> str:
        """`approved`, `rejected` or `pending`."""
        return next((each.state for each in self.decisions if each.state), "pending")

    def decide(self, decision: Decision) -> None:
        self.decisions.append(decision)
        if decision.state == "approved":
            self.run.set_status("in_progress")
        elif decision.state == "rejected":
            self.run.finish(
                {job.name: "failure" for job in self.run.jobs if not job.conclusion},
                conclusion="failure",
            )

    def announce(self) -> None:
        body = payloads.protection_rule_event(self)
        self.run.repository.emit("deployment_protection_rule", body, self.run.attempt.actor)
