"""An organisation's lock holds at the protection rule, as it does at the merge gate."""

import pytest

from tests.support.scenarios import PAST_GRACE, POLICY, workflow
from truegreen_core.policy.baseline import ORGANISATION_PATH

OWN = "{mode: report, checks: {unit: {run: pytest}}, gates: {deployment: [unit]}}"
DEPLOY = workflow("deploy.yml", on="push", deploy={"environment": "production"})


@pytest.mark.parametrize(("locked", "state"), [("[]", "approved"), ("[mode]", "rejected")])
def test_a_repository_that_only_reports_cannot_deploy_unproven_under_a_lock(gate, locked, state):
    repository = gate.repository(DEPLOY | {POLICY: OWN})
    owner = repository.full_name.partition("/")[0]
    gate.github.create_repository(f"{owner}/.github", {ORGANISATION_PATH: f"locked: {locked}"})
    gate.settle()

    deployment = repository.start_run("deploy.yml", ["deploy"]).request_deployment("production")
    gate.settle()
    gate.advance(PAST_GRACE)

    assert deployment.state == state
