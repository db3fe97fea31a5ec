"""Rate and size limits, on a second web server of the shared service."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import httpx
import pytest

from tests.support.submissions import FILES, receipt_of, submission
from truegreen_app.settings import Settings
from truegreen_app.web.server import MAX_HEAD_BYTES, WebServer

OPEN, USER = "/api/v1/sign-in", "/api/v1/user"
DEFAULTS = {
    name: field.default for name, field in Settings.model_fields.items() if "rate_limit" in name
}


@pytest.fixture
def limited(gate, monkeypatch):
    """Returns a client of a server with these settings. Its time moves with `client.wait`."""

    def limited(**settings):
        for name, value in (DEFAULTS | settings).items():
            monkeypatch.setattr(gate.service.settings, name, value)
        now = [gate.service.clock()]
        with monkeypatch.context() as patch:
            patch.setattr(gate.service, "clock", lambda: now[0])
            server = stack.enter_context(WebServer(gate.service))
        unpooled = httpx.Limits(max_keepalive_connections=0)
        client = httpx.Client(
            base_url=server.url, trust_env=False, verify=False, timeout=200, limits=unpooled
        )
        client.wait = lambda seconds: now.insert(0, now[0] + timedelta(seconds=seconds))
        return stack.enter_context(client)

    with ExitStack() as stack:
        yield limited


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def statuses(client, path, *headers):
    return [client.get(path, headers=each).status_code for each in headers]


def test_a_caller_is_told_how_long_to_wait_and_others_go_on(gate, limited):
    client = limited(rate_limit_per_caller=2)
    author, admin = (bearer(gate.github.user_token(login)) for login in ("author", "admin"))
    assert statuses(client, USER, author, author, author, admin) == [200, 200, 429, 200]

    refused = client.get(USER, headers=author)
    assert refused.headers["retry-after"] == "30"
    assert refused.json()["error"] == {
        "code": "rate-limited",
        "cause": "The App allows 2 requests from this caller in a minute.",
        "remedy": "Try again in 30 s. The App's admin can raise `TRUEGREEN_RATE_LIMIT_PER_CALLER`.",
    }
    client.wait(30)
    assert statuses(client, USER, author, author) == [200, 429]


def test_a_page_says_it_in_html(limited):
    client = limited(rate_limit_per_caller=1)
    assert client.get("/auth/sign-in").status_code == 200

    page = client.get("/auth/sign-in")
    assert (page.status_code, page.headers["retry-after"]) == (429, "60")
    assert "Try again in 60 s" in page.text
    assert page.headers["content-type"].startswith("text/html")


def test_wrong_tokens_stop_reaching_github_and_known_ones_still_work(gate, limited):
    client = limited(rate_limit_failed_sign_ins=3)
    known = bearer(gate.github.user_token("author"))
    assert statuses(client, USER, known) == [200]
    gate.github.calls.clear()

    wrong = [bearer(f"mistyped-{number}") for number in range(6)]
    assert statuses(client, USER, *wrong, known) == [401] * 3 + [429] * 3 + [200]
    assert len(gate.github.calls.matching("/user$")) == 3
    assert client.get(USER, headers=wrong[0]).headers["retry-after"] == "20"


def test_failed_sign_ins_are_limited(limited):
    client = limited(rate_limit_failed_sign_ins=2)
    assert statuses(client, "/auth/callback?code=x&state=y", {}, {}, {}) == [400, 400, 429]


def test_webhooks_and_probes_are_never_limited(gate, limited):
    client = limited(rate_limit_per_address=1)
    assert statuses(client, OPEN, bearer("a"), bearer("b")) == [200, 429]

    gate.github.app.webhook_url = f"{client.base_url}/webhook"
    gate.repository().open_pull_request({"a.py": "x"})
    gate.settle()
    assert {each.status for each in gate.github.webhooks.deliveries} == {202}
    assert client.get("/readyz").status_code == 200
    assert 'truegreen_throttled_total{limit="per_address"}' in client.get("/metrics").text


@pytest.mark.parametrize(
    ("proxies", "clients", "second"),
    [
        ("127.0.0.1", ["192.0.2.1", "192.0.2.2"], 200),
        ("127.0.0.1", ["192.0.2.8, 192.0.2.1", "192.0.2.9, 192.0.2.1"], 429),
        ("127.0.0.1", ["2001:db8::1", "2001:db8::2"], 429),
        ("198.51.100.0/24", ["192.0.2.1", "192.0.2.2"], 429),
    ],
)
def test_only_a_trusted_proxy_names_the_client(limited, proxies, clients, second):
    client = limited(rate_limit_per_address=1, trusted_proxies=proxies)
    assert statuses(client, OPEN, *({"X-Forwarded-For": each} for each in clients)) == [200, second]


def test_the_largest_matrix_sends_at_once_from_one_address(gate, limited):
    client = limited()
    pull = gate.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})
    job = pull.start_run("ci.yml", ["test"]).job("test")
    body = submission(job, receipt_of(job, check="unit")).model_dump_json()
    tokens = [gate.github.oidc.token(job, gate.url) for _ in range(256)]
    gate.settle()

    def send(token):
        return client.post("/api/v1/receipts", content=body, headers=bearer(token)).status_code

    with ThreadPoolExecutor(len(tokens)) as pool:
        assert set(pool.map(send, tokens)) == {200}


def test_bodies_and_headers_are_bounded(limited):
    client = limited()
    large = client.post("/api/v1/reuse", content=bytes(2**20 + 1))
    assert (large.status_code, large.json()["error"]["code"]) == (413, "body-too-large")
    assert client.post("/auth/sign-out", content=bytes(2**16 + 1)).status_code == 413

    with socket.create_connection((client.base_url.host, client.base_url.port), 30) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nCookie: ".ljust(MAX_HEAD_BYTES + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
