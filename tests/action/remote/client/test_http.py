import itertools

import pytest

from tests.support.canned_server import HANG_UP, canned_server, refusal
from truegreen_action.remote.client.errors import (
    InvalidAddressError,
    RefusedError,
    UnavailableError,
)
from truegreen_action.remote.client.http import Client, checked_address


def test_passing_faults_are_retried_with_a_fresh_token_and_a_bounded_wait():
    waits, numbers = [], itertools.count()
    with canned_server(HANG_UP, (429, b"", {"Retry-After": 3600}), (200, {"a": 1})) as server:
        client = Client(server.url, lambda: f"t{next(numbers)}", sleep=waits.append)
        assert client.post("/x", {"b": 2}).json() == {"a": 1}
    assert [each.headers["authorization"][7:] for each in server.requests] == ["t0", "t1", "t2"]
    assert {each.body for each in server.requests} == {b'{"b": 2}'}
    assert waits == [1, 10]


@pytest.mark.parametrize(
    ("answer", "said"),
    [(refusal(503, "busy"), "HTTP 503, The cause"), ((200, b"{", {"Content-Length": 9}), "short")],
)
def test_a_lasting_fault_ends_the_retries(answer, said):
    with canned_server(answer) as server, pytest.raises(UnavailableError, match=said):
        Client(server.url, sleep=lambda _: None).get("/")
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("answer", "code"), [(refusal(422, "other-tree"), "other-tree"), ((404, b"<p>"), "http-404")]
)
def test_a_refusal_is_not_retried(answer, code):
    with canned_server(answer) as server, pytest.raises(RefusedError) as raised:
        Client(server.url).get("/")
    assert (raised.value.status, raised.value.refusal.code) == (answer[0], code)
    assert len(server.requests) == 1


def test_a_token_does_not_follow_a_redirect():
    with (
        canned_server((200, {})) as other,
        canned_server((302, b"", {"Location": other.url})) as server,
        pytest.raises(UnavailableError, match="redirects"),
    ):
        Client(server.url, "secret").get("/")
    assert other.requests == []


def test_a_malformed_token_is_neither_sent_nor_shown():
    with canned_server((200, {})) as server, pytest.raises(RefusedError) as raised:
        Client(server.url, "secret\nX: y").get("/")
    assert "secret" not in str(raised.value)
    assert server.requests == []


@pytest.mark.parametrize(
    "url",
    [
        "",
        "app.invalid",
        "http://app.invalid",
        "http://localhost.invalid",
        "ftp://app.invalid",
        "https://user:secret@app.invalid",
        "https://app.invalid?x=1",
        "https://app.invalid:port",
        "https://app..invalid",
        "https://app.invalid/a b",
    ],
)
def test_an_unsafe_address_is_refused(url):
    with pytest.raises(InvalidAddressError) as raised:
        checked_address(url)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("url", ["https://app.invalid/a", "http://localhost:1", "http://[::1]"])
def test_an_address_loses_only_its_trailing_slash(url):
    assert checked_address(f" {url}/\n") == url
