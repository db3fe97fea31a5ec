"""Finds the steps that would download the Action's receipts along with a project's artifacts."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from truegreen_core.errors import Problem
from truegreen_core.exchange.submission import ARTIFACT_PREFIX
from truegreen_core.workflows.workflow import Step, Workflow

_FIX = f'Give it a `name`, or `pattern: "!{ARTIFACT_PREFIX}*"`.'


def stray_downloads(workflow: Workflow) -> Iterator[Problem]:
    """Even with `app-url`, a fork's receipts travel as artifacts."""
    steps = [step for job in workflow.jobs.values() for step in job.steps]
    if any(map(_leaves_receipts, steps)):
        for step in filter(_takes_receipts, steps):
            cause = "This step downloads Truegreen's receipts too, and they land among its files."
            yield Problem(workflow.path, step.line, cause, _FIX)


def _leaves_receipts(step: Step) -> bool:
    return "truegreen" in (step.uses or "").lower() and step.inputs.get("mode", "run") == "run"


def _takes_receipts(step: Step) -> bool:
    action = (step.uses or "").lower().partition("@")[0]
    if action not in ("actions/download-artifact", "actions/upload-artifact/merge"):
        return False
    # The name of a merge is that of its result.
    choices = ("name", "artifact-ids", "run-id") if "download" in action else ()
    pattern = step.inputs.get("pattern") or "*"
    matches = fnmatchcase(f"{ARTIFACT_PREFIX}1-0-0", pattern.removeprefix("!"))
    return matches != pattern.startswith("!") and not any(map(step.inputs.get, choices))
