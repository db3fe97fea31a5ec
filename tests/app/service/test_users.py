"""Who the App takes a token's holder for, and what it lets them see."""

import httpx
import pytest

from truegreen_app.service.users import REMEMBER_SECONDS


def get(gate, path, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.get(f"{gate.url}/api/v1{path}", headers=headers, trust_env=False, verify=False)


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_anyone_learns_where_to_sign_in_and_no_secret(gate):
    expected = {"github_url": gate.github.url, "client_id": gate.github.app.client_id}
    assert get(gate, "/sign-in").json() == expected


@pytest.mark.parametrize(
    ("role", "permission"),
    [("admin", "admin"), ("maintain", "write"), ("triage", "read"), ("read", "read")],
)
def test_a_role_gives_its_permission(gate, role, permission):
    repository = gate.repository(private=True)
    repository.collaborators["reader"] = role
    found = get(gate, f"/repos/{repository.full_name}", gate.github.user_token("reader")).json()
    assert (found["user"]["login"], found["permission"]) == ("reader", permission)


def test_a_hidden_a_missing_and_an_uninstalled_repository_look_alike(gate):
    token = gate.github.user_token("outsider")
    names = [gate.repository(private=True).full_name, gate.repository(installed=False).full_name]
    replies = {name: get(gate, f"/repos/{name}", token) for name in [*names, "acme/nothing"]}
    assert {refusal(reply) for reply in replies.values()} == {(404, "repository-not-found")}
    assert len({reply.text.replace(name, "") for name, reply in replies.items()}) == 1


def test_only_a_users_token_will_do(gate):
    repository = gate.repository()
    path = f"/repos/{repository.full_name}"
    assert refusal(get(gate, path)) == (401, "token-missing")
    for token in ("ghu_wrong", gate.github.installation_token(repository.installation)):
        assert refusal(get(gate, path, token)) == (401, "token-refused")


def test_an_answer_is_kept_briefly_and_the_token_never(gate, capfd):
    repository, token = gate.repository(private=True), gate.github.user_token("author")
    path = f"/repos/{repository.full_name}"
    assert get(gate, path, token).status_code == 200
    calls = len(gate.github.calls)
    assert get(gate, path, token).status_code == 200
    assert len(gate.github.calls) == calls
    assert get(gate, path, gate.github.user_token("outsider")).status_code == 404

    del repository.collaborators["author"]
    gate.advance(REMEMBER_SECONDS + 1)
    assert get(gate, path, token).status_code == 404
    assert token not in "".join(capfd.readouterr()) + repr(vars(gate.service.users))


def test_an_outage_is_no_refusal_and_is_not_remembered(gate):
    token = gate.github.user_token("author")
    gate.github.faults.inject(502, times=3, path="/user")
    assert refusal(get(gate, "/user", token)) == (503, "github-unavailable")
    assert get(gate, "/user", token).json()["login"] == "author"


def test_a_former_name_leads_to_the_same_repository(gate):
    repository = gate.repository()
    former = repository.full_name
    repository.rename("renamed")
    gate.settle()
    found = get(gate, f"/repos/{former}", gate.github.user_token("author")).json()
    assert found["repository"] == repository.full_name != former
