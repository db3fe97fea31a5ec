"""`truegreen record`, by flags and by JSON."""

import io
import json

import pytest

from tests.support.repository import Checkout


@pytest.fixture
def checkout(tmp_path):
    return Checkout.create(tmp_path / "work")


@pytest.fixture
def pipe(monkeypatch):
    return lambda data: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


def recorded(checkout, *words, **variables):
    answer = checkout.truegreen("record", "--json", *words, **variables)
    assert answer.code == 0, answer.stderr
    return answer.json["entry"]["event"]


def test_flags_record_a_plan_run(checkout):
    event = recorded(checkout, "plan_run", "--plan-name", "p", "--wave", "A, B", "--wave", "C")
    assert event["waves"] == [{"task_refs": ["A", "B"]}, {"task_refs": ["C"]}]
    assert event["trigger"] == "cli"
    assert checkout.truegreen("log", "--verify", "--json").json["entries"] == 1


def test_the_variables_of_a_run_label_task_events_too(checkout):
    labels = {"TRUEGREEN_TASK_REF": "A", "TRUEGREEN_PLAN_NAME": "p", "TRUEGREEN_PLAN_WAVE": "2"}
    usage = '{"model": "small", "cost_usd": 1}'
    event = recorded(checkout, "halt", "--plan-name", "q", "--usage", usage, **labels)
    assert (event["task_ref"], event["plan_name"], event["plan_wave"]) == ("A", "q", 2)
    assert event["usage"][0]["cost_usd"] == 1
    assert checkout.truegreen("log", "--verify").code == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_on_standard_input_starts_an_investigation(checkout, pipe, encoding):
    fields = {"type": "recon_started", "question": "Où est le bogue ?", "paths": ["src"]}
    pipe(json.dumps(fields, ensure_ascii=False).encode(encoding))
    event = recorded(checkout, "--agent", "reader")
    assert event.items() >= (fields | {"agents": ["reader"]}).items()
    ended = recorded(
        checkout, "recon_completed", "--recon-id", event["recon_id"], "--status", "partial"
    )
    assert ended["recon_id"] == event["recon_id"]


@pytest.mark.parametrize(
    ("words", "stdin", "cause"),
    [
        (["verification_executed"], b"", "cannot be recorded"),
        ([], b'{"type": "verification_executed", "receipt": {}}', "cannot be recorded"),
        (["dispach"], b"", "Choose from: plan_proposed"),
        (["dispatch"], b"", "It needs `task_ref`"),
        (["halt", "--task-ref", "A", "--status", "completed"], b"", "has no --status"),
        (["halt", "--task-ref", "A", "--plan-wave", "x"], b"", "`plan_wave`"),
        (["halt", "--task-ref", "A", "--task-ref", "B"], b"", "only once"),
        (["halt", "--task-ref", "\udcff"], b"", "`task_ref`"),
        (["halt", "--stdin"], b'{"type": "dispatch"}', "different types"),
        ([], b'{"type": "halt", "taskref": "A"}', "did you mean `task_ref`"),
        ([], b'{"type": ["halt"]}', "is no work event"),
        ([], b"", "has no type"),
        ([], b"[]", "one JSON object"),
        ([], b"{", "is not JSON"),
        ([], b"\xff\xff\xff", "is not JSON"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(checkout, pipe, words, stdin, cause):
    pipe(stdin)
    answer = checkout.truegreen("record", *words)
    assert answer.code == 2
    assert cause in answer.stderr
    assert checkout.truegreen("log", "--json").json == {"entries": []}


def test_a_recorded_claim_proves_nothing(checkout):
    checkout.commit({".github/truegreen.yml": "checks:\n  unit: {run: 'true', kind: build}\n"})
    recorded(checkout, "validate", "--task-ref", "A", "--validator", "unit", "--summary", "pass")
    recorded(checkout, "task_complete", "--task-ref", "A", "--commit", checkout.head)
    assert checkout.truegreen("status").code == 10
