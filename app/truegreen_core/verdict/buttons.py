"""The buttons of GitHub's check run, one for each action."""

from truegreen_core.model import Frozen
from truegreen_core.verdict.findings import Action


class Button(Frozen):
    identifier: str
    label: str
    description: str


BUTTONS = {
    action: Button(identifier=action.value, label=label, description=description)
    for action, label, description in (
        (Action.RERUN, "Re-run failed jobs", "Run what failed again"),
        (Action.RUN, "Run missing checks", "Start what lacks evidence"),
        (Action.APPROVE, "Approve changes", "Accept the changed definitions"),
    )
}
