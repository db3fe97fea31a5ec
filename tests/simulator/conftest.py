"""A simulator with one repository, clients for it, and a real receiver of its webhooks."""

import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import jwt
import pytest

from truegreen_simulator import keys
from truegreen_simulator.github import GitHub


@pytest.fixture
def github():
    with GitHub() as simulator:
        yield simulator


@pytest.fixture
def repo(github):
    files = {".github/workflows/ci.yml": "on: push\n", "src/cart.py": "a\nb\nc\nd\ne\n"}
    return github.create_repository("acme/shop", files)


@pytest.fixture
def pr(repo):
    return repo.open_pull_request({"src/tax.py": "rate = 1\n"})


@pytest.fixture
def connect():
    clients = []

    def client(base_url, token=None):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        # Plain HTTP: loading certificates would take longer than the test.
        clients.append(
            httpx.Client(base_url=base_url, headers=headers, trust_env=False, verify=False)
        )
        return clients[-1]

    yield client
    for each in clients:
        each.close()


@pytest.fixture
def api(github, repo, connect):
    return connect(repo.url, github.installation_token(repo.installation))


@pytest.fixture
def app_jwt(github):
    def sign(key="app", **changed):
        now = int(time.time())
        claims = {"iss": str(github.app.id), "iat": now - 60, "exp": now + 540, **changed}
        return jwt.encode(claims, keys.rsa_key(key), "RS256")

    return sign


@pytest.fixture
def as_app(github, connect, app_jwt):
    return connect(github.api_url, app_jwt())


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.append((self.headers, body))
        self.send_response(self.server.answer())
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(github):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.answer = [], lambda: 202
        github.app.webhook_url = f"http://127.0.0.1:{server.server_port}/webhook"
        threading.Thread(target=partial(server.serve_forever, 0.01)).start()
        yield server
        server.shutdown()
