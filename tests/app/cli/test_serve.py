"""The real `truegreen-app serve` process, and a service that starts without credentials."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support.service import CI, CI_PATH, credentials_for, database_url, settings_for
from truegreen_app.service.service import Service
from truegreen_app.web.server import ListenError, WebServer
from truegreen_simulator.github import GitHub


@pytest.fixture
def github():
    with GitHub() as github:
        yield github


@contextmanager
def serving(github, folder):
    variables = {
        "DATA_DIR": folder,
        "DATABASE_URL": database_url(folder),
        "GITHUB_URL": github.url,
        "APP_ID": github.app.id,
        "PRIVATE_KEY": github.app.private_key,
        "WEBHOOK_SECRET": github.app.webhook_secret,
    }
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TRUEGREEN_")}
    with (
        (folder / "log").open("a") as log,
        subprocess.Popen(
            [Path(sys.executable).with_name("truegreen-app"), "serve", "--port", "0"],
            env=inherited | {f"TRUEGREEN_{name}": str(value) for name, value in variables.items()},
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            github.app.webhook_url = process.stdout.readline().split()[-1] + "/webhook"
            yield process
        finally:
            process.kill()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_acknowledged_delivery_survives_kill_9(github, tmp_path):
    repository = github.create_repository("org/project", {CI_PATH: CI})
    # With no list of installations the sweep finds nothing, so only the deliveries can help.
    github.faults.inject(502, times=None, path="/app/installations$")
    stall = github.faults.inject("timeout", path="/pulls/1$", seconds=2)
    with serving(github, tmp_path) as process:
        pull = repository.open_pull_request({"a.py": "x"})
        eventually(lambda: stall.hits)
        assert github.webhooks.deliveries[-1].accepted
        process.kill()
    assert pull.check() is None

    with serving(github, tmp_path) as process:
        eventually(pull.check)
        pull.run("ci.yml", {"test": "success"})
        eventually(lambda: pull.check().state == "success")
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0

    log = (tmp_path / "log").read_text()
    lines = [json.loads(line) for line in log.splitlines()]
    assert any(line.get("delivery") for line in lines)
    assert not [line for line in lines if line["level"] == "error"]
    assert github.app.webhook_secret not in log


def printed_by(program, data_dir):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("TRUEGREEN_")}
    environment = inherited | {"TRUEGREEN_DATA_DIR": str(data_dir)}
    command = [sys.executable, "-c", program]
    return subprocess.run(
        command, env=environment, text=True, stdout=subprocess.PIPE, check=False
    ).stdout.splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it migrates in its own process")
def test_a_process_that_had_to_migrate_does_not_keep_alembic(tmp_path):
    program = (
        "import sys; from truegreen_app.web.server import WebServer;"
        "WebServer.run = lambda _: print('alembic' in sys.modules);"
        "from truegreen_app.cli.main import main; sys.exit(main(['serve', '--port', '0']))"
    )

    assert printed_by(program, tmp_path)[-1] == "False"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it migrates in its own process")
def test_a_migration_does_not_outlive_its_service(tmp_path):
    program = """if True:
        import os, signal, time
        from truegreen_app.cli.main import main
        from truegreen_app.store.database import Database

        service = os.getpid()

        def migrate(_):
            print("migrating", flush=True)
            os.kill(service, signal.SIGKILL)
            time.sleep(60)
            print("left behind", flush=True)

        Database.migrate = migrate
        main(["serve", "--port", "0"])
    """

    assert printed_by(program, tmp_path) == ["migrating"]


def test_credentials_activate_a_running_service(github, tmp_path, own_service):
    with Service(settings_for(github, tmp_path)) as service, WebServer(service) as web:
        github.app.webhook_url = f"{web.url}/webhook"
        pull = github.create_repository("org/project", {CI_PATH: CI}).open_pull_request({"a": "x"})
        assert {delivery.status for delivery in github.webhooks.deliveries} == {503}
        assert httpx.get(f"{web.url}/readyz", trust_env=False).status_code == 503
        with pytest.raises(ListenError, match="already in use"):
            WebServer(service, port=httpx.URL(web.url).port)

        service.use_credentials(credentials_for(github))
        service.drain()

        assert httpx.get(f"{web.url}/readyz", trust_env=False).status_code == 200
        assert pull.check().state == "in_progress"
        github.webhooks.drain()
