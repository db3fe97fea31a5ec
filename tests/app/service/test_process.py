"""A real `truegreen-app serve` process through outages, changes of secrets and its shutdown."""

import html
import json
import re
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from sqlmodel import select

from tests.support.history import chain_of, work
from tests.support.pages import Visitor
from tests.support.postgres import Postgres, shared_postgres
from tests.support.replicas import Cluster, eventually
from tests.support.service import CI, CI_PATH
from tests.support.submissions import FILES, post, receipt_of, started_job, submission
from truegreen_app.store.background.deliveries import DeliveryRow
from truegreen_simulator.github import GitHub

CREDENTIALS = ("app_id", "private_key", "webhook_secret", "client_id", "client_secret")


@pytest.fixture
def cluster_on(tmp_path):
    """A `Cluster` that also has `github`, so the helpers that take a gate take it."""

    def cluster_on(url=f"sqlite:///{tmp_path / 'truegreen.db'}", **settings):
        github = stack.enter_context(GitHub())
        settings = {"takeover_seconds": 30} | settings
        cluster = stack.enter_context(Cluster(github, tmp_path, url, **settings))
        cluster.github = github
        return cluster

    with ExitStack() as stack:
        yield cluster_on


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, verify=False, timeout=60) as client:
        yield client


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def has_state(pull, state):
    return lambda: pull.check() and pull.check().state == state


def unaccepted(github):
    attempts = list(github.webhooks.deliveries)
    accepted = {each.webhook.guid for each in attempts if each.accepted}
    return {each.webhook.guid for each in attempts} - accepted


def stored_guids(cluster):
    with cluster.database.reading() as session:
        return set(session.exec(select(DeliveryRow.guid)))


@contextmanager
def full_disk(replica):
    limits = resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    yield
    resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE, limits)


@contextmanager
def stopped(postgres):
    postgres.stop()
    yield
    postgres.start()


def check_outage(cluster, replica, http, outage):
    github = cluster.github
    repository = github.create_repository("org/project", FILES)
    pull = repository.open_pull_request({"src/app.py": "a = 2\n"})
    job = started_job(pull)
    receipts = submission(job, receipt_of(job, check="unit"))
    batch = {"entries": [each.model_dump() for each in chain_of(work("dispatch", task_ref="A"))]}
    sync_url = f"{cluster.url}/api/v1/repos/org/project/sync/{'c' * 32}/entries"
    user = bearer(github.user_token("author"))
    eventually(pull.check)
    eventually(cluster.is_idle)
    github.webhooks.drain()
    github.faults.inject(502, times=None, path="/app/hook/deliveries$")  # not yet

    with outage:
        before = len(github.webhooks.deliveries)
        missed = repository.open_pull_request({"b.py": "x"})
        assert {each.status for each in github.webhooks.deliveries[before:]} == {503}
        for reply in (post(cluster, job, receipts), http.post(sync_url, json=batch, headers=user)):
            assert (reply.status_code, reply.json()["error"]["code"]) == (
                503,
                "database-unavailable",
            )
            assert reply.headers["retry-after"]
        eventually(lambda: http.get(f"{replica.url}/readyz").status_code == 503)
        assert http.get(f"{replica.url}/healthz").status_code == 200
        assert "truegreen_ready 0.0" in http.get(f"{replica.url}/metrics").text

    eventually(lambda: http.get(f"{replica.url}/readyz").status_code == 200)
    assert not unaccepted(github) & stored_guids(cluster)
    assert post(cluster, job, receipts).json()["receipts"][0]["is_new"]
    assert http.post(sync_url, json=batch, headers=user).json()["stored"] == 1
    github.faults.clear()
    job.run.finish()
    eventually(has_state(pull, "success"))
    eventually(lambda: not unaccepted(github))
    eventually(missed.check)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process.")
def test_a_full_disk_acknowledges_nothing_and_the_service_recovers(cluster_on, http):
    cluster = cluster_on(takeover_seconds=4, redelivery_seconds=1)
    (replica,) = cluster.start("all")
    check_outage(cluster, replica, http, full_disk(replica))


def test_a_stopped_database_acknowledges_nothing_and_the_service_recovers(cluster_on, http):
    password = "the%2Fdatabase-password"
    with Postgres() as postgres:
        url = postgres.create_database().replace("postgres@", f"postgres:{password}@")
        cluster = cluster_on(url, takeover_seconds=4, redelivery_seconds=1)
        (replica,) = cluster.start("all")
        check_outage(cluster, replica, http, stopped(postgres))
        assert replica.stop() == 0

    assert replica.log("database failed")
    assert "database-password" not in replica.log_file.read_text()


def test_workers_that_start_together_recover_each_missed_delivery_once(cluster_on, http):
    cluster = cluster_on(shared_postgres().create_database())
    github = cluster.github
    pull = github.create_repository("org/project", {CI_PATH: CI}).open_pull_request({"a.py": "x"})
    missed = unaccepted(github)
    (web,) = cluster.start("web")
    assert http.get(f"{web.url}/readyz").text == "ready, but no worker is alive"

    workers = cluster.start("worker", "worker")
    eventually(lambda: not unaccepted(github))
    eventually(cluster.is_idle)

    assert len(github.calls.matching("/attempts$")) == len(missed) > 0
    assert {http.get(f"{each.url}/readyz").text for each in (web, *workers)} == {"ready"}
    pull.run("ci.yml", {"test": "success"})
    eventually(has_state(pull, "success"))
    verdicts = [line for worker in workers for line in worker.log("verdict")]
    (proven,) = (line for line in verdicts if line["state"] == "proven")
    assert proven["delivery"] in {line.get("delivery") for line in web.log("job queued")} - {None}


def test_sigterm_ends_readiness_and_finishes_requests_and_jobs(cluster_on, http):
    cluster = cluster_on(shutdown_delay_seconds=2)
    github, (replica,) = cluster.github, cluster.start("all")
    repository = github.create_repository("org/project", {CI_PATH: CI})
    eventually(cluster.is_idle)
    # The job outlasts the request, which outlasts the delay.
    slow_job = github.faults.inject("timeout", method="POST", path="/check-runs$", seconds=6)
    slow_request = github.faults.inject("timeout", path="/user$", seconds=4)
    pull = repository.open_pull_request({"a.py": "x"})
    eventually(lambda: slow_job.hits)

    with ThreadPoolExecutor(1) as pool:
        user = bearer(github.user_token("author"))
        request = pool.submit(http.get, f"{replica.url}/api/v1/user", headers=user)
        eventually(lambda: slow_request.hits)
        replica.process.terminate()
        eventually(lambda: http.get(f"{replica.url}/readyz").text == "The service is stopping.")
        pull.label("bug")
        assert github.webhooks.deliveries[-1].accepted
        assert request.result().json()["login"] == "author"  # the read was retried in place

    assert replica.process.wait() == 0
    assert replica.log("job will be retried")
    assert not [line for line in replica.log() if line["level"] == "error"]
    accepted = {each.webhook.guid for each in github.webhooks.deliveries if each.accepted}
    assert accepted <= stored_guids(cluster)
    (successor,) = cluster.start("all")
    pull.run("ci.yml", {"test": "success"})
    eventually(has_state(pull, "success"))
    assert not successor.log("job taken over")


def test_every_secret_is_changed_while_the_service_runs(cluster_on, tmp_path):
    cluster = cluster_on(redelivery_seconds=0)
    github, app = cluster.github, cluster.github.app
    for name in ("private_key", "webhook_secret", "client_secret"):
        (tmp_path / name).write_text(cluster.settings.pop(name) + "\n")
    for name in ("private_key", "webhook_secret", "client_secret", "second_webhook_secret"):
        cluster.settings[f"{name}_file"] = tmp_path / name
    (replica,) = cluster.start("all")
    repository = github.create_repository("org/project", {CI_PATH: CI})
    pull = repository.open_pull_request({"a.py": "x"})

    def change(name, text, event="credentials changed", hang_up=True):
        before = len(replica.log(event))
        (tmp_path / "draft").write_text(text)
        (tmp_path / "draft").replace(tmp_path / name)
        if hang_up:
            replica.process.send_signal(signal.SIGHUP)
        return eventually(lambda: replica.log(event)[before:])[-1]

    def answer_to(secret):
        app.webhook_secret = secret
        return github.webhooks.deliver(github.webhooks.emitted[:1])[0].status

    old, new = app.webhook_secret, "the next webhook secret"
    assert [answer_to(new), answer_to(""), answer_to(old)] == [401, 401, 202]
    assert change("second_webhook_secret", new, hang_up=False)["changed"] == [
        "second_webhook_secret"
    ]
    assert [answer_to(old), answer_to(new)] == [202, 202]
    change("webhook_secret", new)
    assert [answer_to(old), answer_to(new)] == [401, 202]

    kept = "the former credentials stay in use"
    assert "whole text" in change("private_key", app.private_key[:100], kept)["cause"]
    unregistered = app.rotate_key()
    app.key_names.pop()
    assert "GitHub refuses" in change("private_key", unregistered, kept)["cause"]
    change("private_key", app.rotate_key())
    del app.key_names[0]
    github.tokens.revoke()
    pull.run("ci.yml", {"test": "success"})
    eventually(has_state(pull, "success"))

    with closing(Visitor(cluster, "author")) as earlier:
        app.client_secret = "the next client secret"
        change("client_secret", app.client_secret)
        with closing(Visitor(cluster, "admin")) as later:
            assert [each.get("/").status_code for each in (earlier, later)] == [200, 200]


def test_the_log_is_json_with_deliveries_and_without_secrets(cluster_on, http):
    cluster = cluster_on(log_level="debug")
    github, app = cluster.github, cluster.github.app
    for name in CREDENTIALS:
        del cluster.settings[name]
    (replica,) = cluster.start("all")
    replica.process.stdout.readline()
    setup_token = replica.process.stdout.readline().strip().partition("token=")[2]
    review = http.get(f"{cluster.url}/setup/review", params={"token": setup_token}).text
    action, manifest = (
        html.unescape(re.search(pattern, review)[1])
        for pattern in ('action="(.*?)"', 'name="manifest" value="(.*?)"')
    )
    registered = http.post(action, data={"manifest": manifest}).headers["location"]
    github.faults.inject(502, path="/conversions$")
    assert [http.get(registered).status_code for _ in range(2)] == [502, 200]

    pull = github.create_repository("org/project", FILES).open_pull_request({"src/app.py": "x"})
    job = started_job(pull)
    oidc_token, receipts = github.oidc.token(job, cluster.url), receipt_of(job, check="unit")
    sent = [post(cluster, job, submission(job, receipts), oidc_token) for _ in range(2)]
    assert [each.is_success for each in sent] == [True, False]
    eventually(pull.check)
    eventually(cluster.is_idle)
    github.faults.inject(502, times=3, path="/actions/runs$")
    job.run.finish()
    eventually(has_state(pull, "success"))

    with closing(Visitor(cluster)) as visitor:
        callback = visitor.callback_for("author")
        github.faults.inject(502, path="/access_token$")
        assert [visitor.get(callback).status_code for _ in range(2)] == [503, 303]
        cookies = list(visitor.cookies.values())
    # A refused request's path is logged, and a client can put anything there.
    tokens = [github.installation_token(pull.repository.installation), github.user_token("admin")]
    assert tokens[0].count(".") == 2
    for pasted in (*tokens, oidc_token, app.client_secret, app.webhook_secret):
        assert http.get(f"{cluster.url}/api/{pasted}", headers=bearer(pasted)).status_code == 404
    http.get(f"{replica.url}/healthz", headers={"Connection": "upgrade", "Upgrade": "websocket"})
    assert replica.stop() == 0

    codes = [parse_qs(urlsplit(url).query)["code"][0] for url in (registered, callback)]
    parts = [part for token in (*tokens, oidc_token) for part in token.split(".")]
    secrets = [setup_token, app.client_secret, app.webhook_secret, *codes, *cookies, *parts]
    text = replica.log_file.read_text()
    assert not [each for each in secrets + app.private_key.splitlines() if each in text]
    assert not re.search(r"gh[sur]_|eyJ", text)
    assert any(line.get("logger", "").startswith("uvicorn") for line in replica.log())
    guids = {each.guid for each in github.webhooks.emitted}
    assert replica.log("verdict")[-1]["delivery"] in guids
    assert replica.log("job will be retried")[-1]["delivery"] in guids


def test_what_libraries_and_python_print_is_json_too():
    program = """
import logging, threading, warnings
from dbos._logger import init_logger
from truegreen_app.logs import configure_logs
configure_logs()
init_logger()
logging.getLogger("dbos").warning("from DBOS")
warnings.warn("from Python")
thread = threading.Thread(target=int, args=["Bearer " + "hunter" + "2"])
thread.start()
thread.join()
1 / 0
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    lines = [json.loads(line) for line in printed.splitlines()]
    assert [line["logger"] for line in lines] == ["dbos", "py.warnings", "python", "python"]
    assert "ZeroDivisionError" in lines[-1]["exception"]
    assert "hunter2" not in printed
