"""Admission for a shell command that an agent is about to run by itself."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from truegreen_action.agents.matching import catalogue_of, matching_checks
from truegreen_action.planning.admission import Admission
from truegreen_core.planning.admission.decision import Answer, Decision, Ground
from truegreen_core.planning.admission.words import describe_decision
from truegreen_core.verdict.findings import quote


@dataclass(frozen=True)
class Ruling:
    """One decision for each check that the command runs, or one for an ad hoc command."""

    decisions: Sequence[Decision]

    @property
    def deciding(self) -> Decision:
        denials = (each for each in self.decisions if each.answer is Answer.DENY)
        return next(denials, self.decisions[0])

    @property
    def text(self) -> str:
        if self.deciding.answer is Answer.DENY:
            denials = (each for each in self.decisions if each.answer is Answer.DENY)
            return "\n".join(map(describe_decision, denials))
        lines = [describe_decision(each) for each in self.decisions]
        if checks := [each.check for each in self.decisions if each.check]:
            reason = ["--reason", self.given_reason] if self.given_reason else []
            command = quote(shlex.join(["truegreen", "run", *checks, *reason]))
            lines.append(f"Run it as {command}: run directly, it leaves no receipt for any gate.")
        return "\n".join(lines)

    @property
    def given_reason(self) -> str | None:
        given = (each.reason for each in self.decisions if each.ground is Ground.REASON_GIVEN)
        return next(given, None)

    def json(self) -> dict[str, object]:
        return {
            **self.deciding.model_dump(mode="json"),
            "message": self.text,
            "admission": [each.model_dump(mode="json") for each in self.decisions],
        }


def admit_command(admission: Admission, command: str, folder: Path) -> Ruling:
    workspace = admission.workspace
    names = matching_checks(catalogue_of(workspace.policy), command, workspace.root, folder)
    return Ruling([admission.of_check(name) for name in names] or [admission.of_ad_hoc(command)])
