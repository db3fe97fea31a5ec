"""Only a job whose every step is known to do something other than test may be proposed."""

import json

import pytest

from tests.support.facts import CI, Story, workflow
from truegreen_app.admin.trial.without_tests import runs_no_tests
from truegreen_core.gates.completeness.expectations import principal_expectation
from truegreen_core.gates.merge.scope import scopes_of


def is_known(step):
    steps = [{"uses": "actions/checkout@v4"}, {"run": step} if isinstance(step, str) else step]
    story = Story({CI: workflow(f"extra: {json.dumps({'steps': steps})}")})
    (job,) = principal_expectation(scopes_of(story.facts())[0], CI).jobs
    return runs_no_tests(job)


@pytest.mark.parametrize(
    "step",
    [
        "./deploy-preview.sh",
        "npm ci --no-fund && npm run docs:build",
        "python -m pip install pip-audit\npip-audit --strict",
        "cd site; CI=1 make check-links",
        {"uses": "lycheeverse/lychee-action@v2"},
        {"uses": "astral-sh/setup-uv@v5"},
    ],
)
def test_a_step_that_names_other_work(step):
    assert is_known(step)


@pytest.mark.parametrize(
    "step",
    [
        "./scripts/gauntlet --no-lint",
        "./deploy/go.sh",
        "./deploy-preview.sh && ./smoke",
        "make",
        "make lint everything",
        "make -C docs",
        "npm run ci",
        "mvn deploy",
        "cat commands | bash",
        'echo "$(./gauntlet)"',
        {"uses": "./.github/actions/setup"},
        {"uses": "cypress-io/github-action@v6"},
        {"name": "Run the tests", "run": "./deploy-preview.sh"},
    ],
)
def test_any_other_step_may_run_tests(step):
    assert not is_known(step)
