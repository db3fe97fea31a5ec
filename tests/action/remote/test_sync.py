"""`truegreen sync` against the real App, at times through a relay that ages it or fails."""

import shutil
from contextlib import contextmanager

import pytest

from tests.support.developer import Developer
from tests.support.repository import truegreen
from tests.support.stand_in import stand_in
from truegreen_action.remote.client.http import Client
from truegreen_action.remote.record import record_work
from truegreen_core.history.catalogue import RECORDABLE
from truegreen_core.history.chain import Entry
from truegreen_core.history.plans import rebuild_plans


@pytest.fixture
def developer(gate, tmp_path):
    return Developer(gate, gate.repository(), tmp_path)


def verify(developer):
    assert developer.truegreen("run", "--kind", "build", "--", "true").code == 0


def dispatch(developer, *tasks):
    for task in tasks:
        record_work(developer.ledger, {"type": "dispatch", "task_ref": task, "plan_name": "p"})


def on_the_app(gate, developer):
    return [Entry(**event["entry"]) for event in gate.events(developer.repository, "entry_synced")]


@contextmanager
def relay(gate, developer, *, lease=lambda granted: granted, loses_answer=lambda batches: False):
    """Yields the variables that lead through it, and the batches that it passed on."""
    app, batches = Client(gate.url, developer.variables["TRUEGREEN_TOKEN"]), []

    def answer(_method, path, _headers, body):
        reply = app.post(path, body).json()
        if path.endswith("/lease"):
            return 200, lease(reply)
        batches.append(body["entries"])
        return (502, {}) if loses_answer(batches) else (200, reply)

    with stand_in(answer) as url:
        yield {"TRUEGREEN_APP_URL": url}, batches


@pytest.mark.parametrize("version", [1, "missing", "2"])
def test_an_older_app_makes_the_client_hold_and_later_catch_up(gate, developer, version):
    def aged(lease):
        del lease["interface_version"]
        return lease if version == "missing" else lease | {"interface_version": version}

    verify(developer)
    usage = {"model": "small", "output_tokens": 7, "cost_usd": 0.25}
    record_work(developer.ledger, {"type": "halt", "task_ref": "A", "usage": usage})
    verify(developer)
    entries = list(developer.ledger.entries())
    taken = [entry.event["type"] for entry in entries].index("halt")
    with relay(gate, developer, lease=aged) as (older, batches):
        first, again = developer.sync(**older), developer.truegreen("sync", **older)
    assert (first.code, first.json["interface_version"], first.json["sent"]) == (10, 1, taken)
    assert f"Entry {taken + 1} and all after it are held." in again.stdout
    assert "Upgrade the App" in again.stdout
    assert not any(entry["event"]["type"] in RECORDABLE for batch in batches for entry in batch)
    assert on_the_app(gate, developer) == entries[:taken] != []

    assert developer.sync().code == 0
    assert on_the_app(gate, developer) == entries


def test_the_app_itself_holds_what_its_version_lacks(gate, developer, monkeypatch):
    dispatch(developer, "A")
    with monkeypatch.context() as older:
        older.setattr("truegreen_app.web.api.sync.INTERFACE_VERSION", 1)
        with relay(gate, developer, lease=lambda it: it | {"interface_version": 2}) as (through, _):
            assert developer.sync(**through).json["held"]["code"] == "interface-too-old"
    assert developer.sync().json["sent"] == 1


def test_an_interrupted_sync_resumes_with_no_gap_and_no_double(gate, developer):
    dispatch(developer, *"ABCDE")
    faults = {"lease": lambda it: it | {"max_entries": 2}, "loses_answer": lambda b: len(b) > 1}
    with relay(gate, developer, **faults) as (through, _):
        assert "is not available" in developer.sync(**through).stderr
    assert [developer.sync().json["sent"] for _ in range(2)] == [1, 0]
    assert on_the_app(gate, developer) == list(developer.ledger.entries())
    (plan,) = rebuild_plans(gate.ledger(developer.repository))
    assert list(plan.tasks) == list("ABCDE")


def test_an_entry_too_large_for_the_app_is_held_and_not_cut(gate, developer):
    dispatch(developer, "A")
    record_work(developer.ledger, {"type": "recon_started", "question": "?" * 5000})
    with relay(gate, developer, lease=lambda it: it | {"max_bytes": 4000}) as (through, _):
        answer = developer.sync(**through).json
    assert (answer["sent"], answer["held"]["code"]) == (1, "entry-too-large")


@pytest.mark.parametrize("own_entries", ["", "X", "XY"], ids=["behind", "level", "ahead"])
def test_a_copied_clone_is_a_fork_until_it_takes_its_own_chain(
    gate, developer, tmp_path, own_entries
):
    dispatch(developer, "A")
    developer.sync()
    copy = shutil.copytree(developer.root, tmp_path / "copy")
    dispatch(developer, "B")
    developer.sync()
    for task in own_entries:
        truegreen(copy, "record", "dispatch", "--task-ref", task)
    refused = truegreen(copy, "sync", **developer.variables)
    assert (refused.code, "sync --new-chain" in refused.stderr) == (2, True)
    assert truegreen(copy, "sync", "--new-chain", **developer.variables).code == 0
    tasks = [entry.event["task_ref"] for entry in on_the_app(gate, developer)]
    assert tasks == ["A", "B", *own_entries]


def test_an_edited_ledger_is_not_sent(gate, developer):
    dispatch(developer, "first", "second")
    path = developer.ledger.path
    path.write_text(path.read_text().replace("first", "other"))
    assert "broken at entry 1" in developer.sync().stderr
    assert on_the_app(gate, developer) == []
