"""A deployment has no check on GitHub, so its page sends nobody to one."""

from tests.support.pages import links_of, text_of
from tests.support.scenarios import workflow
from tests.support.stages import UNIT, files, policy, run_on

DEPLOY = workflow("deploy.yml", on="push", test=UNIT, deploy={"environment": "production"})


def test_a_rejected_deployment_links_to_the_run_that_failed(gate, visitor):
    repo = gate.repository(files(DEPLOY, policy(gates="deployment: [unit]")))
    failed = run_on(repo, "main", "fail", "deploy.yml")
    repo.start_run("deploy.yml", ["deploy"]).request_deployment("production")
    gate.advance(3600)
    [decided] = gate.events(repo, "deployment_decided")

    page = visitor("author").get(f"/repos/{repo.id}/history/{decided['verdict']}")

    assert "from the check on GitHub" not in text_of(page)
    assert links_of(page, "Re-run it") == [
        f"{gate.github.url}/{repo.full_name}/actions/runs/{failed.id}"
    ]
