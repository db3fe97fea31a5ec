"""Parse and expand small workflows that a test writes inline."""

from textwrap import dedent, indent

from truegreen_core.documents.yaml import load_yaml
from truegreen_core.workflows.expected import expand
from truegreen_core.workflows.references import parse_call
from truegreen_core.workflows.workflow import parse_workflow

PATH = ".github/workflows/ci.yml"
PULL_REQUEST = {"github": {"event_name": "pull_request", "ref": "refs/pull/1/merge"}}


def workflow_of(text, path=PATH):
    return parse_workflow(load_yaml(path, dedent(text).lstrip("\n")))


def expected_jobs(jobs, called=None):
    """The expected jobs by key. `called` holds the text of each workflow that can be called."""

    def find(caller_path, uses):
        key = parse_call(caller_path, uses)
        return workflow_of(called[key], key) if key in (called or {}) else None

    workflow = workflow_of("on: pull_request\njobs:\n" + indent(dedent(jobs).strip("\n"), "  "))
    return {job.key: job for job in expand(workflow, PULL_REQUEST, find)}


def matrix_job(matrix, extra=""):
    """The job `test` with this matrix. `extra` holds its other keys, in flow style."""
    return expected_jobs(f"test: {{strategy: {{matrix: {matrix}}}, {extra}}}")["test"]


def leg_names(job):
    return [leg.name.text for leg in job.legs]
