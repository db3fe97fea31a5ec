"""Where a checkout connects to, and that it connects to nothing unasked."""

import os
import subprocess
import sys
from unittest import mock

import pytest

from tests.support.repository import Checkout, isolated_environment
from truegreen_action.git.repository import Repository
from truegreen_action.remote.connection import connect
from truegreen_core.errors import TruegreenError

APP = "http://127.0.0.1:9"  # never contacted


@pytest.fixture
def checkout(tmp_path):
    with mock.patch.dict(os.environ, isolated_environment(), clear=True):
        yield Checkout.create(tmp_path / "work", {"a.txt": "a"})


def connection_of(checkout):
    return connect(Repository.open(checkout.root))


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.invalid/acme/shop.js.git",
        "https://user:secret@github.invalid/acme/shop.js/",
        "git@github.invalid:acme/shop.js.git",
        "ssh://git@github.invalid:443/acme/shop.js",
        "work-alias:acme/shop.js",
    ],
)
def test_the_repository_comes_from_the_remote(checkout, remote):
    checkout.git("config", "truegreen.url", APP + "/")
    checkout.git("remote", "add", "hub", remote)
    connection = connection_of(checkout)
    assert (connection.client.url, connection.repository) == (APP, "acme/shop.js")


def test_the_variable_and_the_setting_come_first(checkout):
    checkout.git("config", "truegreen.url", APP)
    checkout.git("config", "truegreen.repository", "acme/upstream")
    checkout.git("remote", "add", "origin", "git@github.invalid:author/fork")
    os.environ["TRUEGREEN_APP_URL"] = APP + "/other"
    connection = connection_of(checkout)
    assert connection.client.url == APP + "/other"
    assert connection.route("/running") == "/api/v1/repos/acme/upstream/running"


@pytest.mark.parametrize("name", [None, "shop", "acme/..", "acme/shop/extra", "acme/shop?x"])
def test_an_unknown_repository_is_refused_with_a_remedy(checkout, name):
    checkout.git("config", "truegreen.url", APP)
    checkout.git("remote", "add", "origin", "../acme/shop")
    if name:
        checkout.git("config", "truegreen.repository", name)
    with pytest.raises(TruegreenError, match=r"git config truegreen\.repository"):
        connection_of(checkout)


def test_a_tracked_file_cannot_choose_the_app(checkout):
    checkout.commit({".gitconfig": f"[truegreen]\n\turl = {APP}\n"})
    assert connection_of(checkout) is None
    checkout.git("config", "include.path", "../.gitconfig")
    with pytest.raises(TruegreenError, match="a tracked file"):
        connection_of(checkout)


OFFLINE = """
import sys
sockets = []
sys.addaudithook(lambda event, _: sockets.append(event) if event.startswith("socket.") else None)
from truegreen_action.cli.main import main
from truegreen_action.remote import presence
presence.QUIET_SECONDS = 0
assert main(["run", "--kind", "build", "--", "sleep", "0.2"]) == 0
assert main(["record", "recon_started", "--question", "Why?"]) == 0
assert "truegreen_action.remote.client.http" not in sys.modules
assert main(["sync"]) == main(["login"]) == 2
assert not sockets, sockets
"""


def test_with_no_address_nothing_goes_on_the_network(checkout):
    checkout.git("remote", "add", "origin", f"{APP}/acme/shop")
    environment = isolated_environment(GITHUB_TOKEN="ambient", TRUEGREEN_TOKEN="given")
    command = [sys.executable, "-c", OFFLINE]
    done = subprocess.run(command, cwd=checkout.root, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert b"Sync is off" in done.stderr
