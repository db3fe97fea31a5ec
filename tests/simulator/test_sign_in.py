"""The manifest, web and device flows."""

import json

import httpx
import pytest
from githubkit_schemas.latest.models import AppManifestsCodeConversionsPostResponse201

CALLBACK = "http://127.0.0.1/callback"
# The example of RFC 7636, appendix B.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"


@pytest.fixture
def web(github, connect):
    client = connect(github.url)
    client.headers["accept"] = "application/json"
    return client


def test_a_manifest_converts_once(github, web, receiver):
    manifest = {
        "url": CALLBACK,
        "redirect_url": CALLBACK,
        "hook_attributes": {"url": github.app.webhook_url},
        "default_permissions": {"checks": "write"},
    }
    reply = web.post(
        "/organizations/acme/settings/apps/new?state=s", data={"manifest": json.dumps(manifest)}
    )
    back = httpx.URL(reply.headers["location"]).params
    url = f"{github.api_url}/app-manifests/{back['code']}/conversions"
    app = AppManifestsCodeConversionsPostResponse201.model_validate(web.post(url).json())
    assert (back["state"], app.pem, app.owner.login) == ("s", github.app.private_key, "acme")
    assert github.app.permissions == {"checks": "write", "metadata": "read"}
    assert web.post(url).status_code == 404


def test_the_web_flow_checks_the_callback_and_the_verifier(github, repo, web, connect):
    app = github.app
    query = {"client_id": app.client_id, "redirect_uri": CALLBACK, "code_challenge": CHALLENGE}
    assert web.get("/login/oauth/authorize", params=query).status_code == 400
    app.callback_urls = [CALLBACK]
    assert 'value="author"' in web.get("/login/oauth/authorize", params=query).text

    def sign_in(verifier):
        reply = web.post("/login/oauth/authorize", params=query, data={"login": "author"})
        code = httpx.URL(reply.headers["location"]).params["code"]
        form = {"client_id": app.client_id, "client_secret": app.client_secret, "code": code}
        return web.post("/login/oauth/access_token", data=form | {"code_verifier": verifier}).json()

    assert sign_in("wrong") == {"error": "bad_verification_code"}
    user = connect(github.api_url, sign_in(VERIFIER)["access_token"])
    assert user.get("/user").json()["login"] == "author"


def test_the_device_flow_waits_slows_down_and_grants(github, web):
    client = {"client_id": github.app.client_id}
    started = web.post("/login/device/code", data=client).json()
    grant = {
        "device_code": started["device_code"],
        "grant_type": "urn:ietf:params:oauth:grant-type:device_code",
    }

    def poll():
        return web.post("/login/oauth/access_token", data=client | grant).json()

    assert [poll()["error"], poll()["error"]] == ["authorization_pending", "slow_down"]
    web.post(
        started["verification_uri"], data={"login": "author", "user_code": started["user_code"]}
    )
    github.clock.advance(10)
    assert poll()["access_token"].startswith("ghu_")
    assert poll()["error"] == "incorrect_device_code"
