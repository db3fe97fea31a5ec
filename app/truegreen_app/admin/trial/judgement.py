"""What `check` answers for one pull request."""

from dataclasses import dataclass
from typing import Literal

from truegreen_app.github.landings import EndedPull
from truegreen_core.gates.completeness.expectations import Scope
from truegreen_core.verdict.findings import Effect, Finding
from truegreen_core.verdict.verdict import State

Answer = Literal["proven", "blocked", "waiting", "unproven", "unknown"]

_ANSWERS: dict[State, Answer] = {
    State.PROVEN: "proven",
    State.BLOCKED: "blocked",
    State.WAITING: "waiting",
}
_SHOWN_FIELDS = {"code", "effect", "headline", "expected", "found", "remedy", "url"}
ONLY_THE_APP_KNOWS = (
    "What only a running App keeps: approvals by button or comment, overrides, receipts that were"
    " sent to it or are reused from other commits, and runs that were deleted."
)


def answer_of(state: State) -> Answer:
    return _ANSWERS.get(state, "unproven")


def stands_in_the_way(finding: Finding) -> bool:
    return finding.blocks or finding.effect is Effect.WAITS


@dataclass(frozen=True)
class Judgement:
    pull: EndedPull
    answer: Answer
    title: str
    findings: tuple[Finding, ...] = ()  # without those that rest on something unseen
    unseen: tuple[str, ...] = ()  # what could not be seen, and bears on this pull request
    scope: Scope | None = None

    @classmethod
    def unknown(cls, pull: EndedPull, cause: str) -> "Judgement":
        return cls(pull, "unknown", f"Unknown: {cause}", unseen=(cause,))

    @property
    def obstacles(self) -> list[Finding]:
        """What would hold it under `mode: enforce`, blockers first."""
        return sorted(filter(stands_in_the_way, self.findings), key=lambda each: not each.blocks)

    @property
    def not_checked(self) -> tuple[str, ...]:
        return (*self.unseen, ONLY_THE_APP_KNOWS)

    def as_json(self) -> dict[str, object]:
        return {
            "number": self.pull.number,
            "title": self.pull.title,
            "url": self.pull.html_url,
            "merged_at": self.pull.merged_at and self.pull.merged_at.isoformat(),
            "verdict": self.answer,
            "summary": self.title,
            "findings": [e.model_dump(mode="json", include=_SHOWN_FIELDS) for e in self.findings],
            "not_checked": list(self.not_checked),
        }
