"""A run's jobs as the commit's workflow files define them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from truegreen_core.errors import InvalidFileError
from truegreen_core.facts.runs import WorkflowRun
from truegreen_core.gates.merge.checks import DISPATCH
from truegreen_core.governance.revision import Revision
from truegreen_core.workflows.expected import ExpectedJob, Leg, expand
from truegreen_core.workflows.expressions.values import Known


@dataclass(frozen=True, eq=False)
class WrittenLeg:
    leg: Leg
    job: ExpectedJob  # the job of the run's own file that it is, or that calls it
    has_environment: bool
    is_unread: bool  # it stands for a called workflow that could not be read


def written_legs(run: WorkflowRun, revision: Revision) -> list[WrittenLeg]:
    """Empty if the file is absent or invalid."""
    context = {
        "github": {"event_name": run.event, "sha": run.head_sha},
        "inputs": {} if run.event == DISPATCH else Known(),
    }
    try:
        workflow, document = revision.workflow(run.path), revision.document(run.path)
        if workflow is None or document is None:
            return []
        jobs = expand(workflow, context, revision.called)
    except InvalidFileError:
        return []
    declared = document.data["jobs"] if isinstance(document.data, Mapping) else {}
    return [
        WrittenLeg(leg, job, "environment" in declared[job.key], bool(owner.job.uses))
        for job in jobs
        for owner, leg in _leaves([job])
    ]


def _leaves(jobs: Iterable[ExpectedJob]) -> Iterator[tuple[ExpectedJob, Leg]]:
    for job in jobs:
        for leg in (*job.legs, *job.optional_legs):
            if leg.called is None:
                yield job, leg
            else:
                yield from _leaves(leg.called)
