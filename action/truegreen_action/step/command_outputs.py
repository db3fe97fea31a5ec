"""Passes on what the commands write to GITHUB_OUTPUT.

A composite action can give only the outputs that it declares, so they leave as one JSON object.
"""

import json
import os
from pathlib import Path

from truegreen_action.step.context import Step
from truegreen_action.step.files import set_outputs
from truegreen_action.step.job import Job
from truegreen_action.step.workflow import Workflow
from truegreen_core.verdict.findings import quote


def new_output_file(job: Job) -> Path:
    """Apart from the step's own, whose names the commands may use too."""
    path = job.private_folder / f"output-{os.urandom(8).hex()}"
    path.touch()
    return path


def pass_on(step: Step, path: Path) -> None:
    text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
    outputs = step.log.outputs | _parsed(step, text)
    set_outputs(step.job, {"outputs": json.dumps(outputs, ensure_ascii=False)})
    if not outputs:
        return
    jobs = Workflow.in_workspace(step.job).own_jobs
    written = repr([each.data for each in jobs])
    for name in outputs:
        is_read = f".outputs.{name}" in written
        if is_read or not jobs:
            step.log.annotate(
                "warning",
                f"The command set the output {quote(name)}, which GitHub does not pass out of an "
                f"action. Read it as {quote(f'fromJSON(steps.ID.outputs.outputs).{name}')}.",
            )


def _parsed(step: Step, text: str) -> dict[str, str]:
    outputs, lines = {}, iter(text.split("\n"))
    for line in filter(None, lines):
        name, equals, value = line.partition("=")
        if "<<" in name:
            name, _, delimiter = line.partition("<<")
            held = []
            while (each := next(lines, None)) not in (None, delimiter):
                held.append(each or "")
            equals, value = each or "", "\n".join(held)
        if name and equals:
            outputs[name] = value
        else:
            step.log.annotate(
                "warning",
                "The command wrote an entry to GITHUB_OUTPUT that is neither `NAME=VALUE` nor a "
                "closed `NAME<<DELIMITER`. It is left out.",
            )
    return outputs
