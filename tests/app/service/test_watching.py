"""What the probes, the metrics and the log's filter say."""

import threading
from datetime import timedelta

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.github.wire import Call
from truegreen_app.logs import hide, redact
from truegreen_app.metrics import SHOWN_INSTALLATIONS, Metrics
from truegreen_app.web import health


def get(gate, path):
    return httpx.get(gate.url + path, trust_env=False, verify=False, timeout=30)


def total(gate, name, **labels):
    families = text_string_to_metric_families(get(gate, "/metrics").text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"truegreen_{name}" and labels.items() <= sample.labels.items()
    )


def test_time_to_verdict_spans_retries_and_counts_a_verdict_once(gate):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    gate.settle()
    names = ("time_to_verdict_seconds_count", "time_to_verdict_seconds_sum")
    before = [total(gate, name, state="proven") for name in names]
    gate.github.faults.inject(502, times=None, path="/actions/runs")
    pull.run("ci.yml", {"test": "success"})
    gate.settle(retries=0)
    gate.github.faults.clear()
    gate.github.clock.advance(1000)
    assert gate.check(pull).state == "success"
    gate.github.clock.advance(1000)
    gate.sweep()

    count, seconds = (
        total(gate, n, state="proven") - b for n, b in zip(names, before, strict=True)
    )
    assert (count, seconds // 1000) == (1, 1)
    assert pull.repository.full_name not in get(gate, "/metrics").text


def test_queue_age_is_the_wait_of_the_oldest_queued_job(gate):
    with gate.service.queue.transaction() as work:
        row = work.lock(BackgroundJob(BackgroundKind.TIDY, subject="stuck"))
        row.queued, row.queued_at = True, work.now - timedelta(hours=2)
        row.workflow_id = "none"
    assert total(gate, "queue_age_seconds") // 3600 == 2
    assert total(gate, "queue_jobs", state="queued") == 1

    gate.service.queue.heal()
    gate.settle()
    assert total(gate, "queue_age_seconds") == 0
    assert total(gate, "replicas", role="all") == 1


def test_only_the_installations_nearest_their_limit_are_labelled():
    metrics = Metrics()
    for installation in range(1, 200):
        metrics.observe_call(Call("GET", "/", 200, installation, 5000 - installation))
    (family,) = (each for each in metrics.registry.collect() if "remaining" in each.name)
    assert len(family.samples) == SHOWN_INSTALLATIONS
    assert family.samples[0][1:3] == ({"installation": "199"}, 4801)


def test_a_database_that_hangs_makes_the_service_unready(gate, monkeypatch):
    answers, looks = threading.Event(), []
    read = health.read_backlog

    def hang(*arguments):
        looks.append(1)
        answers.wait()
        return read(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(health, "PROBE_SECONDS", 0.05)
        patch.setattr(health, "read_backlog", hang)
        replies = [get(gate, "/readyz") for _ in range(3)]
        is_up = total(gate, "database_up")
        answers.set()
    assert {(each.status_code, each.text) for each in replies} == {
        (503, "The database does not answer.")
    }
    assert (is_up, len(looks)) == (0, 1)
    assert get(gate, "/readyz").text == "ready"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("token ghs_4242_eyJhbGciOi.eyJ-pc3_M.c2ln-X_y refused", "token [hidden] refused"),
        ("'eyJhbGciOiJSUzI1NiJ9.eyJhIjoxfQ.c2ln'", "'[hidden]'"),
        ("Authorization: Bearer abc123", "Authorization: Bearer [hidden]"),
        ("/auth/callback?code=12ab&state=34", "/auth/callback?code=[hidden]&state=[hidden]"),
        ("POST /app-manifests/12ab/conversions", "POST /app-manifests/[hidden]/conversions"),
        ("postgresql://app:p@ss@database/app", "postgresql://app:[hidden]@database/app"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----.", "[hidden]."),
        ("it is correct horse battery", "it is [hidden]"),
        ("org/ghs_tools at http://localhost:80/a", "org/ghs_tools at http://localhost:80/a"),
    ],
)
def test_secrets_are_taken_out_of_a_line(text, shown):
    hide("correct horse battery", "a")
    assert redact(text) == shown
