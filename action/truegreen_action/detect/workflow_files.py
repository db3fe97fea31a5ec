"""The workflows in a working tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from truegreen_action.manifests.project import Project
from truegreen_core.documents.yaml import Document, load_yaml
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.workflows.expected import expand
from truegreen_core.workflows.references import is_remote, parse_call
from truegreen_core.workflows.workflow import Step, Workflow, parse_workflow

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")


@dataclass(frozen=True)
class WorkflowFiles:
    parsed: list[tuple[Workflow, Document]]
    # The faults of those that could not be read.
    problems: list[Problem]

    def steps(self) -> Iterator[tuple[Workflow, Step]]:
        for workflow, _ in self.parsed:
            for job in workflow.jobs.values():
                yield from ((workflow, step) for step in job.steps)

    def unexpandable(self) -> list[Problem]:
        """What the gate would find when it derives their jobs, such as a call without end."""
        by_path = {workflow.path: workflow for workflow, _ in self.parsed}
        known = {*by_path, *(each.path for each in self.problems)}
        found: list[Problem] = []
        for workflow in by_path.values():
            try:
                expand(workflow, {}, lambda path, uses: by_path.get(parse_call(path, uses)))
            except InvalidFileError as error:
                found += error.problems
            for job in workflow.jobs.values():
                called = parse_call(workflow.path, job.uses) if job.uses else workflow.path
                if called not in known and not is_remote(called):
                    cause = f"Job `{job.key}` calls `{called}`, which does not exist."
                    found.append(Problem(workflow.path, job.line, cause, "Correct the path."))
        return list(dict.fromkeys(found))


def read_workflows(project: Project) -> WorkflowFiles:
    found = WorkflowFiles([], [])
    for path in filter(_WORKFLOW.fullmatch, project.starting_with(".github/workflows/")):
        if not project.has(path):
            continue
        try:
            document = load_yaml(path, (project.root / path).read_bytes())
            found.parsed.append((parse_workflow(document), document))
        except InvalidFileError as error:
            found.problems.extend(error.problems)
    return found
