"""Applies the workflow's `defaults.run`, which the runner gives to no action."""

from dataclasses import replace

from truegreen_action.step.inputs import Inputs, InvalidInputError, checked_shell
from truegreen_action.step.job import Job
from truegreen_action.step.workflow import Workflow
from truegreen_core.planning.job_steps import WrittenJob, mapping
from truegreen_core.verdict.findings import quote
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import Known, Unknown, to_text


def with_defaults(job: Job, inputs: Inputs) -> Inputs:
    """They apply to `run` alone, since a check has a folder and a shell of its own."""
    if not inputs.run:
        return inputs
    workflow = Workflow.in_workspace(job)
    callers = _that_may_give(inputs.run, workflow.own_jobs)

    def default(key: str) -> str:
        values = {_value(job, workflow, each, key) if each else "" for each in callers}
        if len(values) > 1 or None in values:
            raise InvalidInputError(
                f"The step cannot tell what `defaults.run` gives as its {quote(key)}, and GitHub "
                f"tells no action. Repeat the value as the input {quote(key)}."
            )
        return next(iter(values), "") or ""

    return replace(
        inputs,
        shell=inputs.shell or checked_shell(default("shell")),
        working_directory=inputs.working_directory or default("working-directory"),
    )


def _that_may_give(command: str, jobs: list[WrittenJob]) -> list[WrittenJob | None]:
    """None stands for a step inside a composite action, which the defaults do not reach."""
    steps = [
        (str(mapping(step.data.get("with")).get("run", "")), None if step.is_nested else job)
        for job in jobs
        for step in job.steps
        if step.is_action
    ]
    same = [job for written, job in steps if written.strip() == command]
    return same or [job for written, job in steps if "${{" in written] or [*jobs]


def _value(job: Job, workflow: Workflow, written: WrittenJob, key: str) -> str | None:
    """None if it cannot be known."""
    levels = (written.data, written.workflow)
    stated = (mapping(mapping(each.get("defaults")).get("run")).get(key) for each in levels)
    github = {**workflow.context["github"], "workspace": str(job.workspace)}
    context = {"github": github, "matrix": job.matrix, "env": Known(job.command_variables)}
    inputs = workflow.context["inputs"]
    for caller in written.callers:
        # The caller's matrix is not this job's, and an input that it leaves out is unknown.
        given = mapping(caller.get("with"))
        known = {"github": github, "inputs": inputs}
        inputs = {name: resolve(value, known) for name, value in given.items()}
    value = resolve(next(filter(None, stated), ""), context | {"inputs": inputs})
    return None if isinstance(value, Unknown) else to_text(value)
