"""Which differences between two runs of one workflow keep a pass from being reused."""

import pytest

from truegreen_core.planning.history import reads_history
from truegreen_core.planning.job_steps import written_jobs
from truegreen_core.planning.setups import measure_setup
from truegreen_core.workflows.expressions.values import Known

ACTION = {"uses": "acme/truegreen@v0", "with": {"app-url": "${{ vars.URL }}"}}
IN_THE_QUEUE = "github.event_name == 'merge_group'"
QUEUE = {"event_name": "merge_group", "sha": "b", "event": Known()}


def pull(draft=False, **github):
    event = Known(pull_request=Known(draft=draft))
    return {"event_name": "pull_request", "sha": "a", "event": event, **github}


def digest(steps, github, variables=None, files=None):
    files = {"ci.yml": {"jobs": {"test": {"steps": steps}}}, **(files or {})}
    context = {"github": {"secret_source": "Actions", **github}, "inputs": Known()}
    jobs = list(written_jobs(files.get, "ci.yml", context))
    return measure_setup(jobs, "pytest", context, variables or {"CI": "true"}).setup.digest


@pytest.mark.parametrize(
    "step",
    [
        {"if": IN_THE_QUEUE, "run": "make fixtures"},
        {"if": f"matrix.os == 'linux' && {IN_THE_QUEUE}", "run": "make fixtures"},
        {"run": "echo MODE=${{ github.event_name }} >> $GITHUB_ENV"},
        {"run": 'test "$GITHUB_EVENT_NAME" = push || echo QUICK=1 >> $GITHUB_ENV'},
        {"uses": "a/setup@v1", "with": {"full": "${{ " + IN_THE_QUEUE + " }}"}},
        {"uses": "./prepare"},
    ],
)
def test_a_step_that_depends_on_the_event_counts_only_before_the_check(step):
    files = {"prepare/action.yml": {"runs": {"steps": [{"if": IN_THE_QUEUE, "run": "make"}]}}}
    for steps, distinct in (([step, ACTION], 2), ([ACTION, step], 1)):
        found = {digest(steps, each, files=files) for each in (pull(), QUEUE)}
        assert (len(found), None in found) == (distinct, False)


@pytest.mark.parametrize(
    "step",
    [
        {"uses": "actions/cache@v4", "with": {"key": "${{ github.sha }}"}},
        {"uses": "actions/checkout@v4", "with": {"ref": "${{ github.sha }}"}},
        {"if": "steps.cache.outputs.cache-hit != 'true'", "run": "npm ci"},
        {"if": "github.event_name == 'schedule'", "run": "make nightly"},
        {"uses": "a/b@v1", "with": {"t": "${{ github.token }}", "v": "${{ matrix.python }}"}},
        {"run": "npm ci", "env": {"TOKEN": "${{ secrets.NPM }}"}},
    ],
)
def test_everyday_steps_leave_the_queue_its_reuse(step):
    assert digest([step, ACTION], pull()) == digest([step, ACTION], QUEUE) is not None


def test_a_draft_differs_from_the_pull_request_once_ready():
    steps = [ACTION | {"env": {"FULL": "${{ !github.event.pull_request.draft }}"}}]
    assert digest(steps, pull(draft=True)) != digest(steps, pull()) == digest(steps, QUEUE)


def test_an_earlier_steps_secret_differs_for_dependabot():
    steps = [{"run": "make data", "env": {"KEY": "${{ secrets.KEY }}"}}, ACTION]
    assert digest(steps, pull(secret_source="Dependabot")) != digest(steps, pull())


def test_a_repositorys_variable_is_compared_by_its_value():
    steps = [ACTION | {"env": {"LEVEL": "${{ vars.LEVEL }}"}}]
    low, same, high = (digest(steps, pull(), {"LEVEL": each}) for each in "112")
    assert low == same != high


def test_what_a_caller_passes_counts():
    call = {"uses": "./called.yml", "with": {"full": "${{ " + IN_THE_QUEUE + " }}"}}
    called = {"jobs": {"test": {"steps": [ACTION | {"env": {"FULL": "${{ inputs.full }}"}}]}}}
    files = {"ci.yml": {"jobs": {"call": call}}, "called.yml": called}
    assert None is not digest([], pull(), files=files) != digest([], QUEUE, files=files)


@pytest.mark.parametrize(
    "step",
    [
        {"if": "steps.changes.outputs.db == 'true'", "run": "make db"},
        {"uses": "a/setup@v1", "with": {"version": "${{ vars.VERSION }}"}},
        {"run": "git diff --name-only origin/main > changed"},
    ],
)
def test_what_cannot_be_known_is_never_the_same(step):
    assert digest([step, ACTION], pull()) is None


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("npx commitlint --from origin/main", True),
        ("git --no-pager log --format=%s | grep -v WIP", True),
        ("git diff --check HEAD~1", True),
        ("make generate && git diff --exit-code -- main.go", False),
        ("git ls-files | xargs shellcheck", False),
        ("pytest tests/commitlint/", False),
    ],
)
def test_which_commands_read_history(command, reads):
    assert reads_history(command) is reads


@pytest.mark.parametrize(("value", "distinct"), [("${{ " + IN_THE_QUEUE + " }}", 2), ("yes", 1)])
def test_the_variables_of_a_step_inside_parallel_count(value, distinct):
    steps = [{"parallel": [{"run": "make lint"}, ACTION | {"env": {"FULL": value}}]}]
    assert len({digest(steps, each) for each in (pull(), QUEUE)} - {None}) == distinct
