"""Reading a workflow file, and refusing one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.workflow_files import PATH, PULL_REQUEST, workflow_of
from truegreen_core.documents.yaml import Document
from truegreen_core.errors import InvalidFileError
from truegreen_core.workflows.expected import expand
from truegreen_core.workflows.workflow import parse_workflow


def with_matrix(*lines):
    head = "on: push\njobs:\n  test:\n    strategy:\n      matrix:\n"
    return head + "".join(f"        {line}\n" for line in lines)


def test_jobs_come_in_dependency_order_with_their_steps():
    workflow = workflow_of("""
        on: {push: , schedule: [{cron: "0 0 * * *"}]}
        a-future-key: 1
        jobs:
          test:
            needs: Build
            if: false
            steps:
              - &checkout {uses: actions/checkout@v4, with: {Fetch-Depth: 0}}
              - {run: pytest, if: always(), continue-on-error: true}
          build:
            steps: [*checkout]
    """)
    test = workflow.jobs["test"]
    assert list(workflow.jobs) == ["build", "test"]
    assert (test.line, test.needs, test.condition) == (4, ("build",), "false")
    assert test.actions == workflow.jobs["build"].actions == ("actions/checkout@v4",)
    checkout, run = test.steps
    assert checkout.inputs == {"fetch-depth": "0"}
    assert (run.run, run.condition, run.continue_on_error) == ("pytest", "always()", True)


REFUSALS = [
    ("# all commented out", None, "The file is not a workflow."),
    ("jobs: {a: {}}", None, "The workflow has no `on`."),
    ("on: push\njobs:", 2, "The workflow has no jobs."),
    ("on: push\njobs:\n  a: run", 3, "Job `a` is not a mapping."),
    ("on: push\njobs:\n  a:\n    needs: [b]", 4, "Job `a` needs `b`, which is not a job"),
    ("on: push\njobs:\n  a:\n    needs: b\n  b:\n    needs: a", 4, "cycle: a → b → a."),
    ("on: push\njobs:\n  a:\n    if: [x]", 4, "`jobs.a.if` must be text"),
    ("on:\n  push:\n    paths: a\n    paths-ignore: b", 4, "both `paths` and `paths-ignore`"),
    ("on:\n  push:\n    paths: " + "a" * 70_000, 3, "more than 65,536 characters"),
    (with_matrix("a: ['${{ vars.X }}']", "b: []"), 7, "has no values under `b`"),
    (with_matrix(f"a: {list(range(900))}", f"exclude: {[{'a': 'x' * 20_000}]}"), 5, "too large"),
    (with_matrix("a: linux"), 6, "has no list under `a`"),
    (with_matrix("include: []"), 5, "has no axis and no `include`"),
    (with_matrix("a: [1]", "exclude: [{b: 1}]"), 7, "excludes by `b`, which is no axis"),
    (with_matrix(f"a: {list(range(257))}"), 5, "has more than 256 legs"),
    (with_matrix(*(f"a{n}: [1, 2, 3]" for n in range(60))), 5, "more than 20,000 combinations"),
]


@pytest.mark.parametrize(("text", "line", "cause"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_a_refusal_gives_line_cause_and_fix(text, line, cause):
    with pytest.raises(InvalidFileError) as refusal:
        workflow_of(text)
    (problem,) = refusal.value.problems
    assert problem.path == PATH
    assert line is None or problem.line == line
    assert cause in problem.cause
    assert problem.fix


SCALARS = st.sampled_from(
    [None, True, 1.5, 10**400, "", " ", "a", "${{ matrix.a }}", "${{ fromJSON('[{}]') }}", "${{"]
)
KEYS = st.sampled_from(["a", "A", "include", "exclude", "default", "type", "with", "${{ a }}"])
DATA = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
JOB_KEYS = st.sampled_from(["name", "if", "needs", "uses", "with", "steps", "continue-on-error"])


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.dictionaries(JOB_KEYS, DATA, max_size=2), st.none() | DATA, DATA)
def test_any_data_is_refused_or_expanded(job, matrix, inputs):
    callee = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"inner": {}}}
    caller = {"on": "push", "jobs": {"test": {**job, "strategy": {"matrix": matrix}}}}
    try:
        called = parse_workflow(Document(PATH, callee))
        (test,) = expand(parse_workflow(Document(PATH, caller)), PULL_REQUEST, lambda *_: called)
    except InvalidFileError as refusal:
        assert refusal.problems[0].cause
    else:
        assert test.legs
        assert all(leg.name.matches(leg.name.text) for leg in test.legs)
