"""What lies between the service and GitHub: firewalls, proxies and a stray 404."""

import socket

import pytest

from tests.support.submissions import FILES, run_check


def test_the_check_names_the_host_of_artifacts_that_a_firewall_blocks(gate, open_pull, see):
    pull = open_pull(FILES, {"src/app.py": "a = 2"})
    gate.github.faults.inject(403, times=None, path="/_services/storage/")
    run_check(pull)
    see.waiting(pull, "Waiting", "localhost (GitHub's storage)", "HTTP 403", "firewall")
    gate.github.faults.clear()
    assert gate.check(pull).state == "success"


def test_one_404_for_an_approvers_permission_does_not_block(gate, weakened):
    gate.github.faults.inject(404, path="/permission")
    weakened.review()
    assert gate.check(weakened).state == "success"


def test_a_connection_that_a_proxy_keeps_idle_stays_open(gate):
    with socket.create_connection(("127.0.0.1", int(gate.url.rpartition(":")[2]))) as kept:
        kept.sendall(b"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n")
        kept.settimeout(6)  # Uvicorn by itself closes it after 5 s
        with pytest.raises(TimeoutError):
            b"".join(iter(lambda: kept.recv(4096), b""))
