"""Signing in to the real App through the simulator's device flow, or with a token."""

import io
import json
import os
import stat
from pathlib import Path

import pytest

from tests.support.developer import Developer
from tests.support.stand_in import stand_in


@pytest.fixture
def developer(gate, tmp_path):
    developer = Developer(gate, gate.repository(), tmp_path)
    del developer.variables["TRUEGREEN_TOKEN"], developer.variables["TRUEGREEN_APP_URL"]
    return developer


@pytest.fixture
def while_waiting(monkeypatch):
    """Each pause between polls takes the next step, in place of sleeping."""

    def install(*steps):
        pauses = []

        def pause(seconds):
            pauses.append(seconds)
            steps[min(len(pauses), len(steps)) - 1](seconds)

        monkeypatch.setattr("truegreen_action.remote.device_flow.sleep", pause)
        return pauses

    return install


def log_in(developer, url, *words, **variables):
    return developer.truegreen("login", "--json", "--app-url", url, *words, **variables)


def stored_files(developer):
    return list(Path(developer.variables["TRUEGREEN_CONFIG_DIR"]).glob("tokens/*.json"))


def pipe(monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_the_device_flow_waits_slows_down_and_signs_in(gate, developer, while_waiting):
    clock = gate.github.clock

    def approve(seconds):
        clock.advance(seconds)
        gate.github.grants.approve_device("author")

    pauses = while_waiting(clock.advance, lambda _: None, approve)
    answer = log_in(developer, gate.url)
    assert (answer.code, answer.json["user"], pauses) == (0, "author", [5, 5, 10])
    assert f"Open {gate.github.url}/login/device and enter the code" in answer.stderr
    assert "ghu_" not in answer.stdout + answer.stderr
    (file,) = stored_files(developer)
    if os.name == "posix":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    assert developer.sync().code == 0

    assert developer.truegreen("logout", "--json").json["forgotten"]
    assert stored_files(developer) == []
    assert "Sync is off" in developer.sync().stderr


@pytest.mark.parametrize("ending", ["cancelled on GitHub", "code expired", "Enable Device Flow"])
def test_a_sign_in_that_fails_says_why_and_stores_nothing(gate, developer, while_waiting, ending):
    github = gate.github
    github.app.device_flow = ending != "Enable Device Flow"
    is_denied = ending == "cancelled on GitHub"
    while_waiting(lambda _: github.grants.deny_device() if is_denied else github.clock.advance(901))
    answer = log_in(developer, gate.url)
    assert (answer.code, stored_files(developer)) == (2, [])
    assert ending in answer.stderr
    assert "Sync is off" in developer.sync().stderr


def test_a_piped_token_serves_only_the_app_that_it_was_given_for(gate, developer, monkeypatch):
    pipe(monkeypatch, gate.github.user_token("maintainer", personal=True) + "\r\n")
    assert log_in(developer, gate.url + "/", "--with-token").json["user"] == "maintainer"
    assert developer.sync().code == 0
    requests = []
    with stand_in(lambda *request: requests.append(request) or (200, {})) as other:
        answer = developer.sync(TRUEGREEN_APP_URL=other, GITHUB_TOKEN="ambient", GH_TOKEN="too")
    assert "not-signed-in" in answer.stderr
    assert requests == []


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no token"), ("ghp_wrong", "token-refused"), ("a b", "has a space")]
)
def test_a_bad_token_is_not_stored(gate, developer, monkeypatch, text, cause):
    pipe(monkeypatch, text)
    answer = log_in(developer, gate.url, "--with-token")
    assert (answer.code, stored_files(developer)) == (2, [])
    assert cause in answer.stderr


def test_a_token_in_the_environment_is_checked_and_not_stored(gate, developer):
    answer = log_in(developer, gate.url, TRUEGREEN_TOKEN=gate.github.user_token("admin"))
    assert (answer.json["user"], stored_files(developer)) == ("admin", [])


def test_an_expired_token_is_renewed_once_and_a_refusal_asks_for_a_login(
    gate, developer, while_waiting
):
    while_waiting(lambda _: gate.github.grants.approve_device("author"))
    log_in(developer, gate.url)
    (file,) = stored_files(developer)

    def expired():
        stored = json.loads(file.read_text())
        return json.dumps(stored | {"expires_at": "2020-01-01T00:00:00Z", "token": "x"})

    for _ in range(2):
        file.write_text(spent := expired())
        assert developer.sync().code == 0
    renewed = file.read_text()
    assert (developer.sync().code, file.read_text()) == (0, renewed)
    file.write_text(spent)
    assert "expired. Run `truegreen login`" in developer.sync().stderr
