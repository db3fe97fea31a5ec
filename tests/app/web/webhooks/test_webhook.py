"""What the webhook route accepts, refuses and stores."""

import asyncio
import hmac
import json
import socket
import uuid
from urllib.parse import urlencode, urlsplit

import httpx
import pytest
from sqlmodel import select

from tests.support.service import CI, CI_PATH
from truegreen_app.service.webhooks.deliveries import Delivery
from truegreen_app.service.webhooks.events import Arrival
from truegreen_app.service.webhooks.payloads import Payload
from truegreen_app.store.background.deliveries import DeliveryRow
from truegreen_app.web.webhooks.intake import Intake
from truegreen_app.web.webhooks.webhook import MAX_BODY_BYTES


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def post(gate, http):
    def post(body, event="ping", **changes):
        """Returns the status, and whether the delivery was stored."""
        guid = str(uuid.uuid4())
        signature = hmac.digest(gate.github.app.webhook_secret.encode(), body, "sha256").hex()
        headers = {
            "x-github-event": event,
            "x-github-delivery": guid,
            "x-hub-signature-256": f"sha256={signature}",
        } | {name.replace("_", "-"): value for name, value in changes.items()}
        sent = {name: value for name, value in headers.items() if value is not None}
        reply = http.post(f"{gate.url}/webhook", content=body, headers=sent)
        return reply.status_code, guid in stored_guids(gate)

    return post


def stored_guids(gate):
    with gate.service.database.reading() as session:
        return set(session.exec(select(DeliveryRow.guid)))


def jobs_run(gate):
    gate.settle()
    (family,) = gate.service.metrics.jobs.collect()
    return sum(sample.value for sample in family.samples if sample.name.endswith("_total"))


@pytest.mark.parametrize("signature", [None, "", "sha256=" + "0" * 64, "sha1=00", b"sha256=\xff"])
def test_the_signature_is_checked_before_anything_else(post, signature):
    assert post(b"not JSON", x_hub_signature_256=signature) == (401, False)


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000])
def test_a_body_that_is_no_json_object_is_refused(post, body):
    assert post(body) == (400, False)


def test_an_event_without_its_fields_or_headers_is_refused(post):
    assert post(b"{}", "pull_request") == (400, False)
    assert post(b"{}", x_github_delivery=None) == (400, False)
    assert post(b"{}", x_github_event=None) == (400, False)
    assert post(json.dumps({"installation": {"id": 2**70}}).encode(), "installation") == (
        400,
        False,
    )


def test_an_unknown_event_is_acknowledged(post):
    assert post(b'{"action": "a\\u0000b"}', "something_new") == (202, True)
    assert post(b'{"action": {}, "installation": "x"}', "something_new") == (202, True)


def test_a_form_encoded_body_is_read(gate, post):
    form = {"content_type": "application/x-www-form-urlencoded"}
    assert post(urlencode({"other": "{}"}).encode(), **form) == (400, False)

    gate.github.app.webhook_content_type = "form"
    pull = gate.repository().open_pull_request({"a.py": "x"}, branch="größe+1")
    assert gate.check(pull).state == "in_progress"


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_is_refused_before_it_ends(gate, chunked):
    address, size = urlsplit(gate.url), MAX_BODY_BYTES + 1
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {size}"
    with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
        connection.sendall(f"POST /webhook HTTP/1.1\r\nHost: app\r\n{framing}\r\n\r\n".encode())
        if chunked:
            connection.sendall(b"%x\r\n" % size + bytes(size))
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_nothing_is_acknowledged_or_kept_when_the_database_fails(gate):
    repository, database = gate.repository(), gate.service.database
    with database.writing() as session:
        session.connection().exec_driver_sql("ALTER TABLE pull_requests RENAME TO away")
    try:
        pull = repository.open_pull_request({"a.py": "x"})
    finally:
        with database.writing() as session:
            session.connection().exec_driver_sql("ALTER TABLE away RENAME TO pull_requests")
    refused = gate.github.webhooks.deliveries[-1]
    assert (refused.webhook.event, refused.status) == ("pull_request", 503)
    assert refused.webhook.guid not in stored_guids(gate)

    gate.github.webhooks.deliver([refused.webhook])
    assert gate.check(pull).state == "in_progress"


def test_one_faulty_delivery_does_not_fail_those_stored_with_it(gate):
    deliveries = [
        Delivery(Arrival(str(uuid.uuid4()), gate.service.clock(), 1), "x", Payload(), effect)
        for effect in (None, lambda work: 1 / 0, None)
    ]

    async def store_together():
        intake = Intake(gate.service.queue)
        return await asyncio.gather(*map(intake.store, deliveries), return_exceptions=True)

    assert [error is None for error in asyncio.run(store_together())] == [True, False, True]
    stored = stored_guids(gate)
    assert [each.arrival.guid in stored for each in deliveries] == [True, False, True]


def test_events_that_cannot_change_a_verdict_start_no_job(gate):
    repository = gate.repository()
    pull = repository.open_pull_request({"a.py": "x"})
    before = jobs_run(gate)

    gate.github.webhooks.deliver(list(gate.github.webhooks.emitted))
    pull.label("bug")
    pull.edit_title("Another title")
    pull.comment("Looks fine")
    pull.start_run("ci.yml", ["test"]).finish_job("test")
    repository.checks.post(pull.head, "coverage", app_id=254)
    repository.commit("side", {"b.py": "x"})
    repository.run("ci.yml", {"test": "failure"}, ref="side")
    assert jobs_run(gate) == before


def test_a_push_to_the_base_prompts_only_if_it_may_change_definitions(gate, post):
    repository = gate.repository()
    repository.open_pull_request({"a.py": "x"})
    repository.commit("main", {"b.py": "x"})
    push = next(w for w in reversed(gate.github.webhooks.emitted) if w.event == "push").payload
    code = {"added": ["b.py"], "modified": [], "removed": []}

    def evaluations(**changes):
        before = jobs_run(gate)
        post(json.dumps(push | changes).encode(), "push")
        return jobs_run(gate) - before

    assert evaluations(commits=[code]) == 0
    assert evaluations(commits=[code, code | {"removed": [CI_PATH]}]) == 1
    assert evaluations(commits=[code], forced=True) == 1
    assert evaluations(commits=[{}]) == 1
    assert evaluations(commits=[code] * 2048) == 1


def test_a_required_external_check_prompts_an_evaluation(gate):
    policy = "external: [{name: coverage, app: 254}]"
    repository = gate.repository({CI_PATH: CI, ".github/truegreen.yml": policy})
    pull = repository.open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "success"})
    assert gate.check(pull).state == "in_progress"

    repository.checks.post(pull.head, "coverage", app_id=254)
    assert gate.check(pull).state == "success"


def test_probes_and_metrics_answer(gate, http):
    gate.repository()

    assert http.get(f"{gate.url}/healthz").status_code == 200
    assert http.get(f"{gate.url}/readyz").status_code == 200
    metrics = http.get(f"{gate.url}/metrics").text
    assert 'truegreen_webhooks_total{status="202"}' in metrics
    assert 'truegreen_github_calls_total{method="GET",status="200"}' in metrics
