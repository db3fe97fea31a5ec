"""The workflows in a working tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from truegreen_action.detect.project import Project
from truegreen_core.documents.yaml import Document, load_yaml
from truegreen_core.errors import InvalidFileError, Problem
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


def read_workflows(project: Project) -> WorkflowFiles:
    found = WorkflowFiles([], [])
    for path in sorted(filter(_WORKFLOW.fullmatch, project.all_files)):
        if not project.has(path):
            continue
        try:
            document = load_yaml(path, (project.root / path).read_bytes())
            found.parsed.append((parse_workflow(document), document))
        except InvalidFileError as error:
            found.problems.extend(error.problems)
    return found
