"""While nothing happens, the sweep leaves the rate limit to real work."""

from tests.benchmarks.idle_sweep import IdleInstallation
from tests.benchmarks.support import endpoint
from truegreen_app.github import client


def test_idle_sweeps_spend_little_however_many_repositories_there_are(gate):
    idle = IdleInstallation(gate, pulls=6, repositories=3)
    assert {pull.check().state for pull in idle.pulls} == {"success"}

    looked_at = []
    for _ in range(5):
        cost = idle.sweep()
        # The first look at a gate's own check run has no ETag yet.
        assert {endpoint(call) for call in cost.spent} <= {
            "GET   /repos/{repo}/commits/{sha}/check-runs",
            "GET   /repos/{repo}/contents/.github/truegreen-org.yml",
        }
        # A missing file has none either, and is looked for once for all repositories.
        assert len(cost.calls.matching("truegreen-org.yml")) <= 1
        looked_at.append({call.path for call in cost.calls.matching(r"/pulls/\d+$")})

    assert [len(pulls) for pulls in looked_at] == [1] * 5
    assert len(set.union(*looked_at)) == 5


def test_a_list_that_is_larger_than_the_cache_is_still_read_for_free(gate, monkeypatch):
    repository = gate.repository()
    with gate.github.webhooks.lost():
        for number in range(30):
            repository.open_pull_request({"a.py": f"x = {number}"})
    monkeypatch.setattr(client, "REPLY_CACHE_BYTES", 50_000)
    app = client.GitHubApp(gate.github.app.id, gate.github.app.private_key, gate.github.api_url)
    pulls = app.repository(repository.installation.id, repository.id, repository.full_name).pulls

    assert pulls.list_open() == pulls.list_open()
    app.close()
    assert [call.status for call in gate.github.calls.matching("/pulls$")[-2:]] == [200, 304]
