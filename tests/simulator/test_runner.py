"""What a job gets: a checkout, variables, OIDC tokens and artifact storage."""

import hashlib
import io
import json
import zipfile
from pathlib import Path

import jwt
import pytest

from truegreen_simulator.git.process import git


@pytest.mark.parametrize("fork", [False, True])
def test_a_job_checks_out_the_merge_commit_it_started_with(repo, tmp_path, fork):
    pr = repo.open_pull_request({"a": "1"}, fork=fork)
    job, tested, head = pr.start_run("ci.yml", ["test"]).job("test"), pr.merge_commit, pr.head
    pr.push({"a": "2"})
    job.checkout(tmp_path)
    variables = job.environment()
    assert (
        git(tmp_path, "rev-list", "HEAD").decode().split() == [tested] == [variables["GITHUB_SHA"]]
    )
    assert (tmp_path / "a").read_text() == "1"
    event = json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_text())
    assert event["pull_request"]["head"]["sha"] == head
    assert ("ACTIONS_ID_TOKEN_REQUEST_URL" in variables) is not fork


def test_an_oidc_token_verifies_through_discovery_after_a_rotation(github, pr, connect):
    job = pr.start_run("ci.yml", ["test"]).job("test")
    variables = job.environment()
    github.oidc.rotate_key(keep_old=False)
    runner = connect(github.url, variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"])
    url = variables["ACTIONS_ID_TOKEN_REQUEST_URL"] + "&audience=gate"
    token = runner.get(url).json()["value"]
    discovery = runner.get(f"{github.oidc_issuer}/.well-known/openid-configuration").json()
    key_set = jwt.PyJWKSet.from_dict(runner.get(discovery["jwks_uri"]).json())
    key = key_set[jwt.get_unverified_header(token)["kid"]]
    claims = jwt.decode(token, key, ["RS256"], audience="gate", issuer=github.oidc_issuer)
    assert (claims["sha"], claims["ref"]) == (pr.merge_commit, "refs/pull/1/merge")
    assert (claims["check_run_id"], claims["run_attempt"]) == (str(job.id), "1")
    job.finish()
    assert runner.get(url).status_code == 401


def test_an_artifact_downloads_without_the_token_until_it_is_gone(github, pr, api, connect):
    run = pr.start_run("ci.yml", ["test"])
    artifact = run.upload_artifact("receipt", {"receipt.json": "{}"})
    [listed] = api.get(f"/actions/runs/{run.id}/artifacts?name=receipt").json()["artifacts"]
    url = listed["archive_download_url"]
    location = api.get(url).headers["location"]
    assert api.get(location).status_code == 400
    content = api.get(url, follow_redirects=True).content
    assert listed["digest"] == "sha256:" + hashlib.sha256(content).hexdigest()
    assert zipfile.ZipFile(io.BytesIO(content)).read("receipt.json") == b"{}"
    github.clock.advance(61)
    assert connect(github.url).get(location).status_code == 403
    artifact.expire()
    assert api.get(url).status_code == 410
    assert run.finish({"test": "failure"}).rerun_failed().artifacts == [artifact]
    assert run.finish().rerun().artifacts == []
