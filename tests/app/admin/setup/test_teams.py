"""`doctor` and the teams under `approvers`."""

from tests.support.gathering import Bench
from truegreen_app.admin.setup.diagnosis import check_permissions
from truegreen_app.admin.setup.manifest import PERMISSIONS
from truegreen_app.admin.setup.preview import preview
from truegreen_app.github.client import App


def test_doctor_names_each_team_that_matches_nobody():
    policy = 'approvers:\n- "@acme/platform"\n- "@acme/platfrom"\n- "@other/platform"'
    with Bench() as bench:
        repo = bench.repository({".github/truegreen.yml": policy}, "acme/shop")
        repo.github.teams["acme/platform"] = ["lead"]
        client = bench.client(repo)
        results, _ = preview(client, client.describe())

    misspelt, foreign = (each.found for each in results if each.topic == "approvers")
    assert "truegreen.yml:3` matches nobody. GitHub has no team" in misspelt
    assert "truegreen.yml:4` matches nobody. It is not a team of this repository's" in foreign


def test_an_app_without_the_members_permission_is_healthy():
    granted = {each.key: each.level for each in PERMISSIONS if each.key != "members"}
    assert check_permissions(App.model_construct(permissions=granted)).status == "ok"
