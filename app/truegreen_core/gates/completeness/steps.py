"""What a job's list of steps shows. GitHub may leave the list out, and then it shows nothing."""

import re

from truegreen_core.facts.runs import JobReceipt, Step
from truegreen_core.workflows import workflow
from truegreen_core.workflows.expressions.templates import OPENER

_RUNNERS_OWN = re.compile(
    r"Set up (job|runner)|Complete (job|runner)|(Initialize|Stop) containers"
    r"|(Pre|Post|Build) \S+@\S+|Pull \S*[/:]\S*"
)
_HOOKS = ("Pre", "Post")


def did_nothing(job: JobReceipt) -> bool:
    """Whether the job is green although every step that its workflow gave it was skipped."""
    if job.conclusion != "success" or not steps_that(job, "skipped"):
        return False
    names = {step.name for step in job.steps}
    return all(step.conclusion == "skipped" or _is_the_runners(step, names) for step in job.steps)


def steps_that(job: JobReceipt, *conclusions: str) -> set[str]:
    return {step.name for step in job.steps if step.conclusion in conclusions}


def conclusions_of(step: workflow.Step, job: JobReceipt) -> set[str | None]:
    """Of each listed step that may be this one. With no `name`, GitHub names it by what it runs."""
    name = step.name or "Run " + (step.uses or step.run or "").strip().partition("\n")[0]
    start, expression, _ = name.strip().partition(OPENER)
    return {
        each.conclusion
        for each in job.steps
        if (each.name.startswith(start) if expression else each.name == start)
    }


def _is_the_runners(step: Step, names: set[str]) -> bool:
    # An action's hooks are named after its step, and `pre` runs even if that step is skipped.
    hook, _, owner = step.name.partition(" ")
    return bool(_RUNNERS_OWN.fullmatch(step.name)) or (hook in _HOOKS and owner in names)
