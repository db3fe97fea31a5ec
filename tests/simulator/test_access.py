"""Tokens, permissions, paging, rate limits and injected faults."""

import time

import httpx
import pytest


def test_a_bad_app_token_is_refused(github, connect, app_jwt):
    now = int(time.time())
    tokens = [
        app_jwt(),
        app_jwt(iss="1"),
        app_jwt(exp=now - 5),
        app_jwt(exp=now + 900),
        app_jwt("app+"),
    ]
    statuses = [connect(github.api_url, token).get("/app").status_code for token in tokens]
    assert statuses == [200, 401, 401, 401, 401]


def test_an_installation_token_ends_with_time_suspension_or_removal(github, repo, api, connect):
    repo.installation.suspend()
    assert api.get("/pulls").status_code == 403
    repo.installation.unsuspend()
    assert api.get("/pulls").status_code == 200
    github.clock.advance(3601)
    assert api.get("/pulls").status_code == 401
    fresh = connect(repo.url, github.installation_token(repo.installation))
    repo.uninstall()
    assert fresh.get("/pulls").status_code == 401


def test_a_token_reaches_only_its_permissions_and_repositories(github, repo, api, as_app, connect):
    private = github.create_repository("other/private", private=True)
    public = github.create_repository("other/public")
    assert [api.get(each.url).status_code for each in (private, public)] == [404, 200]
    assert api.post(f"{public.url}/check-runs", json={}).status_code == 403
    url = f"/app/installations/{repo.installation.id}/access_tokens"
    assert as_app.post(url, json={"permissions": {"contents": "write"}}).status_code == 422
    narrow = as_app.post(url, json={"permissions": {"contents": "read"}}).json()["token"]
    assert connect(repo.url, narrow).get("/pulls").status_code == 403


def test_a_user_sees_a_private_repository_only_as_a_collaborator(github, repo, connect):
    repo.set_private(True)
    tokens = [github.user_token("author"), github.user_token("outsider"), None]
    tokens += [github.user_token(login, personal=True) for login in ("author", "outsider")]
    statuses = [connect(github.api_url, token).get(repo.url).status_code for token in tokens]
    assert statuses == [200, 404, 404, 200, 404]


def test_an_old_name_redirects_to_the_id(github, repo, api):
    repo.rename("store")
    moved = api.get("/pulls?state=all")
    assert moved.status_code == 301
    assert moved.headers["location"] == f"{github.api_url}/repositories/{repo.id}/pulls?state=all"


def test_links_lead_through_every_page(repo, api):
    for number in range(5):
        repo.open_pull_request({"file": str(number)})
    numbers, url = [], "/pulls?per_page=2"
    while url:
        reply = api.get(url)
        numbers.append([each["number"] for each in reply.json()])
        url = reply.links.get("next", {}).get("url")
    assert numbers == [[5, 4], [3, 2], [1]]


def test_not_modified_is_free_and_the_budget_runs_out(github, repo, api):
    github.budget(repo.installation).limit = 2
    etag = {"if-none-match": api.get("/pulls").headers["etag"]}
    replies = [api.get("/pulls", headers=etag), api.get("/pulls"), api.get("/pulls")]
    seen = [(each.status_code, each.headers["x-ratelimit-remaining"]) for each in replies]
    assert seen == [(304, "1"), (200, "0"), (403, "0")]
    assert (len(github.calls.reads), len(github.calls.not_modified)) == (4, 1)


def test_a_fault_strikes_its_path_as_often_as_told(github, api):
    github.faults.inject("secondary_limit", times=2, path="/pulls$", retry_after=7)
    replies = [api.get(path) for path in ("/tags", "/pulls", "/pulls", "/pulls")]
    assert [each.status_code for each in replies] == [200, 403, 403, 200]
    assert replies[1].headers["retry-after"] == "7"
    assert replies[1].headers["x-ratelimit-remaining"] != "0"


def test_a_seed_repeats_its_faults(github, api):
    def statuses():
        github.faults.clear()
        github.faults.inject(502, probability=0.5, seed=3)
        return [api.get("/pulls").status_code for _ in range(12)]

    first = statuses()
    assert set(first) == {200, 502}
    assert statuses() == first


@pytest.mark.parametrize(
    ("kind", "seconds", "error"),
    [
        ("drop", 30, (httpx.RemoteProtocolError, httpx.ReadError)),
        ("timeout", 0.2, httpx.ReadTimeout),
    ],
)
def test_a_write_can_apply_and_get_no_answer(github, pr, api, kind, seconds, error):
    github.faults.inject(kind, method="POST")
    with pytest.raises(error):
        api.post("/check-runs", json={"name": "gate", "head_sha": pr.head}, timeout=seconds)
    assert api.get(f"/commits/{pr.head}/check-runs").json()["total_count"] == 1
