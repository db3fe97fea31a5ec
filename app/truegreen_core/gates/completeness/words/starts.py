"""How a pull request's author gets a new run of a workflow."""

from truegreen_core.verdict.remedies import PUSH, REOPEN
from truegreen_core.workflows.triggers import Trigger

_BY_ACTIVITY = {"synchronize": PUSH, "reopened": REOPEN}
_LAST_RESORTS = {
    "ready_for_review": "make the pull request a draft and mark it ready",
    "labeled": "add a label to the pull request",
    "edited": "edit the pull request's description",
    "opened": "open a new pull request from this branch",
}


def ways_to_start(trigger: Trigger) -> str:
    if trigger.event == "push":
        return "push a change that its path filter matches" if trigger.filters_paths else PUSH
    if usual := [way for activity, way in _BY_ACTIVITY.items() if activity in trigger.types]:
        return ", or ".join(usual)
    others = (way for activity, way in _LAST_RESORTS.items() if activity in trigger.types)
    return next(others, f"cause a `{trigger.event}` event that its `types` list")
