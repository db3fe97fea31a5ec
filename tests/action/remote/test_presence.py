"""What is running now, from a process's report to the App's list."""

import threading
import time

import anyio
import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters

from tests.support.api import connection_as
from tests.support.developer import Developer
from tests.support.repository import TRUEGREEN, isolated_environment
from tests.support.stand_in import stand_in
from truegreen_action.ledger.ledger import Ledger
from truegreen_action.remote.client.errors import RefusedError
from truegreen_action.remote.client.http import Client
from truegreen_action.remote.connection import Connection
from truegreen_action.remote.presence import Presence
from truegreen_action.remote.record import record_work
from truegreen_core.exchange.liveness import STALE_AFTER

REPORT = {"process": "action", "activities": [{"kind": "check", "title": "unit"}]}


@pytest.fixture(autouse=True)
def no_delay(monkeypatch):
    monkeypatch.setattr("truegreen_action.remote.presence.QUIET_SECONDS", 0.01)


def running(connection):
    return connection.client.get(connection.route("/running")).json()["running"]


def report(connection, body=REPORT, process="a" * 32):
    connection.client.request("PUT", connection.route(f"/running/{process}"), body=body)


def eventually(observe):
    for _ in range(400):
        if seen := observe():
            return seen
        time.sleep(0.05)
    pytest.fail("It never happened.")


def test_a_real_run_is_listed_while_it_runs(gate, tmp_path):
    wait = f"until [ -e '{tmp_path}/go' ]; do sleep 0.05; done"
    policy = f'checks:\n  slow:\n    kind: build\n    run: "{wait}"\n'
    repository = gate.repository({".github/truegreen.yml": policy})
    viewer = connection_as(gate, repository, "maintainer")
    with Developer(gate, repository, tmp_path).start("run", "slow", "--task-ref", "A") as run:
        try:
            (seen,) = eventually(lambda: running(viewer))
        finally:
            (tmp_path / "go").touch()
        assert run.wait() == 0
    assert (seen["user"], seen["process"]) == ("author", "run")
    assert (seen["activity"]["title"], seen["activity"]["task_ref"]) == ("slow", "A")


def test_an_investigation_counts_until_it_completes_or_its_process_ends(gate, tmp_path):
    connection, ledger = connection_as(gate, gate.repository()), Ledger(tmp_path / "ledger")

    def titles():
        return [each["activity"]["title"] for each in running(connection)]

    with Presence("mcp", lambda: connection) as presence:
        first = record_work(ledger, {"type": "recon_started", "question": "Why?" * 99}, presence)
        record_work(ledger, {"type": "recon_started", "question": "Where?"}, presence)
        eventually(lambda: len(titles()) == 2)
        ended = {"type": "recon_completed", "status": "completed"}
        record_work(ledger, ended | {"recon_id": first.event["recon_id"]}, presence)
        eventually(lambda: titles() == ["Where?"])
    eventually(lambda: titles() == [])


def test_the_mcp_server_reports_an_investigation_and_a_check(gate, tmp_path):
    wait = f"until [ -e '{tmp_path}/go' ]; do sleep 0.05; done"
    policy = f'checks:\n  slow:\n    kind: build\n    run: "{wait}"\n'
    repository = gate.repository({".github/truegreen.yml": policy})
    developer, viewer = Developer(gate, repository, tmp_path), connection_as(gate, repository)
    program, *words = TRUEGREEN
    variables = isolated_environment() | developer.variables
    server = StdioServerParameters(
        command=program, args=[*words, "mcp"], cwd=developer.root, env=variables
    )

    def activities():
        return {each["activity"]["title"]: each["process"] for each in running(viewer)}

    async def listed(expected):
        await anyio.to_thread.run_sync(eventually, lambda: activities() == expected)

    async def converse():
        async with McpClient(server) as client:
            await client.call_tool("record", {"type": "recon_started", "question": "Why?"})
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(client.call_tool, "run", {"checks": ["slow"]})
                try:
                    await listed({"Why?": "mcp", "slow": "run"})
                finally:
                    (tmp_path / "go").touch()
            await listed({"Why?": "mcp"})

    anyio.run(converse)


def test_heartbeats_go_on_after_a_failure_and_a_hanging_app_holds_nothing_up(monkeypatch):
    monkeypatch.setattr("truegreen_core.exchange.liveness.HEARTBEAT", STALE_AFTER / 2000)
    beats, release = [], threading.Event()

    def answer(*request):
        beats.append(request)
        if len(beats) == 3:
            release.wait(60)
        return (500 if len(beats) == 1 else 200), {}

    with stand_in(answer) as url:
        with Presence("run", lambda: Connection(Client(url, tries=1), "acme/shop")) as presence:
            presence.begin("unit", kind="check", title="unit")
            eventually(lambda: len(beats) == 3)
        assert len(beats) == 3, "The block was left while the third request still hung."
        release.set()
        eventually(lambda: beats[-1][3]["activities"] == [])


def test_a_silent_process_goes_stale_and_a_heartbeat_keeps_one(gate):
    connection = connection_as(gate, gate.repository())
    report(connection)
    report(connection, REPORT | {"process": "mcp"}, "b" * 32)
    gate.advance(STALE_AFTER.total_seconds() - 5)
    report(connection)
    gate.advance(10)
    assert [each["process"] for each in running(connection)] == ["action"]


def test_only_a_writer_reports_and_only_for_themselves(gate, monkeypatch):
    repository = gate.repository()
    author = connection_as(gate, repository)
    report(author)
    report(connection_as(gate, repository, "maintainer"), {"process": "run"})
    with pytest.raises(RefusedError, match="write-access-needed"):
        report(connection_as(gate, repository, "outsider"))
    monkeypatch.setattr("truegreen_app.web.api.liveness.MAX_PROCESSES", 1)
    with pytest.raises(RefusedError, match="too-many-processes"):
        report(author, process="b" * 32)
    assert [each["user"] for each in running(author)] == ["author"]


def test_a_job_reports_with_its_oidc_token_to_its_own_repository(gate):
    repository, other = gate.repository(), gate.repository()
    run = repository.open_pull_request({"a.py": "x"}).start_run("ci.yml", ["test"])
    job = run.start_job("test")
    token = gate.github.oidc.token(job, gate.url)
    report(connection_as(gate, repository, token=token))
    with pytest.raises(RefusedError, match="repository-not-found"):
        report(connection_as(gate, other, token=token))
    with pytest.raises(RefusedError, match="token-audience"):
        report(connection_as(gate, repository, token=gate.github.oidc.token(job, "elsewhere")))
    (seen,) = running(connection_as(gate, repository))
    assert (seen["run_id"], seen["user"]) == (run.id, None)
    assert running(connection_as(gate, other)) == []
