"""Real `serve` processes that share a database, and are killed, paused and cut off from it."""

import subprocess

import httpx
import pytest

from tests.support.postgres import Postgres
from tests.support.replicas import COMMAND, Cluster, eventually
from tests.support.service import CI, CI_PATH, database_url
from truegreen_app.store.ledger.ledger import ledger_entries, ledger_head
from truegreen_core.history.chain import verify_chain
from truegreen_simulator.github import GitHub


@pytest.fixture
def github():
    with GitHub() as github:
        yield github


def shows(pull, state):
    return lambda: (check := pull.check()) and check.state == state


def status(replica, path):
    return httpx.get(replica.url + path, trust_env=False).status_code


def test_replicas_outlive_a_pause_a_kill_and_a_crash_of_the_database(github, tmp_path):
    """One story, because each process takes seconds to start."""
    repository = github.create_repository("org/project", {CI_PATH: CI})
    with Postgres() as server, Cluster(github, tmp_path, server.create_database()) as cluster:
        web, first, second = cluster.start("web", "worker", "worker")
        eventually(cluster.is_idle)

        # The first is paused just as GitHub confirms a pass. The job is then run again, and fails.
        second.pause()
        pull = repository.open_pull_request({"a.py": "x"})
        eventually(shows(pull, "in_progress"))
        eventually(cluster.is_idle)
        stall = github.faults.inject("timeout", path="/jobs$", seconds=2)
        run = pull.run("ci.yml", {"test": "success"})
        eventually(lambda: stall.hits)
        first.pause()
        run.rerun().finish({"test": "failure"})
        second.resume()
        eventually(shows(pull, "failure"))
        first.resume()
        eventually(lambda: first.log("job was taken over while it ran"))
        eventually(cluster.is_idle)
        assert [check.state for check in pull.check_history()] == ["failure"]

        # The first still works, and is killed in the middle of a job.
        second.pause()
        stall = github.faults.inject("timeout", path="/pulls/2$", seconds=2)
        pull = repository.open_pull_request({"b.py": "x"})
        eventually(lambda: stall.hits)
        first.kill()
        second.resume()
        eventually(shows(pull, "in_progress"))

        # The database crashes in the middle of a job.
        stall = github.faults.inject("timeout", path="/jobs$", seconds=1)
        pull.run("ci.yml", {"test": "success"})
        eventually(lambda: stall.hits)
        server.stop()
        assert (status(web, "/readyz"), status(second, "/readyz")) == (503, 503)
        eventually(lambda: second.log("job will be retried"))
        server.start()
        eventually(shows(pull, "success"))
        eventually(cluster.is_idle)

        with cluster.database.reading() as session:
            head = verify_chain(ledger_entries(session, repository.id))
            assert head == ledger_head(session, repository.id)
        assert not web.log("verdict")
        assert (web.stop(), second.stop()) == (0, 0)


def test_sqlite_serves_a_web_process_and_one_worker(github, tmp_path):
    repository = github.create_repository("org/project", {CI_PATH: CI})
    with Cluster(github, tmp_path, database_url(tmp_path, "sqlite")) as cluster:
        web, worker = cluster.start("web", "worker")
        pull = repository.open_pull_request({"a.py": "x"})
        pull.run("ci.yml", {"test": "success"})
        eventually(shows(pull, "success"))
        another = subprocess.run(
            [COMMAND, "serve", "--port", "0"],
            env=cluster.environment | {"TRUEGREEN_ROLE": "worker"},
            capture_output=True,
            text=True,
            check=False,
            timeout=60,
        )

        assert (another.returncode, another.stderr.count("\n")) == (2, 1)
        assert "Another process already runs the jobs" in another.stderr
        assert worker.log("verdict")
        assert not web.log("verdict")
        assert status(web, "/readyz") == 200
        paths = ("/healthz", "/readyz", "/metrics", "/webhook", "/")
        assert [status(worker, path) for path in paths] == [200, 200, 200, 404, 404]
