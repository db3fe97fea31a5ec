"""Each way of changing a stored history is found, and an untouched one can be searched."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text
from sqlmodel import select

from tests.benchmarks.large_history import build_history
from tests.support.service import database_url
from truegreen_app.audit.background import advance_checkpoint
from truegreen_app.cli.main import main
from truegreen_app.store.database import Database
from truegreen_app.store.gates.verdicts import VerdictRow
from truegreen_app.store.ledger.checkpoints import chain_state
from truegreen_app.store.ledger.ledger import LedgerRow, ledger_head
from truegreen_app.store.views.history import HistoryFilter, history_page
from truegreen_app.store.views.plans import plan_entries
from truegreen_core.history.plans import rebuild_plans

NOW = datetime(2026, 6, 1, tzinfo=UTC)
ENTRIES = 120


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_DATABASE_URL", database_url(tmp_path))
    monkeypatch.setenv("TRUEGREEN_DATA_DIR", str(tmp_path))
    with closing(Database(database_url(tmp_path))) as database:
        database.migrate()
        build_history(database, ENTRIES, until=NOW)
        yield database


@pytest.fixture
def ledger(capsys):
    def run(*words):
        code = main(["ledger", *words, "--json"])
        return code, json.loads(capsys.readouterr().out)["repositories"][0]

    return run


def change(database, *statements):
    with database.writing() as session:
        for statement in statements:
            session.exec(text(statement))


TAMPERING = {
    "entry-edited": ["UPDATE ledger_entries SET event = replace(event, 'Fix', 'Fox')"],
    "entry-removed": ["DELETE FROM ledger_entries WHERE sequence = 9"],
    "entry-removed at the end": [f"DELETE FROM ledger_entries WHERE sequence = {ENTRIES}"],
    "entry-out-of-place": [
        "UPDATE ledger_entries SET sequence = -sequence WHERE sequence IN (5, 6)",
        "UPDATE ledger_entries SET sequence = 11 + sequence WHERE sequence < 0",
    ],
    "listing-differs type": ["UPDATE ledger_entries SET type = 'halt' WHERE type = 'task_merged'"],
    "listing-differs pull": ["UPDATE ledger_entries SET pull_request = 99 WHERE sequence = 4"],
    "listing-differs label": ["DELETE FROM ledger_labels WHERE label = 'standing'"],
    "verdict-differs": ["UPDATE verdicts SET state = 'proven' WHERE state = 'blocked'"],
    "verdict-missing": ["DELETE FROM verdicts WHERE state = 'blocked'"],
    "facts-differ": ["UPDATE verdicts SET facts = content"],
    "facts-differ file": ["UPDATE sources SET content = (SELECT content FROM evidence LIMIT 1)"],
    "receipt-differs": ["UPDATE evidence SET content = (SELECT content FROM evidence LIMIT 1)"],
    "receipt-differs column": ["UPDATE evidence SET outcome = 'fail'"],
    "unvouched": ["UPDATE evidence SET id = 'x' || id WHERE id = (SELECT min(id) FROM evidence)"],
    "synced-differs": ["DELETE FROM synced_entries WHERE sequence = 2"],
    "synced-differs head": ["UPDATE synced_chains SET hash = 'other'"],
    "figure-differs": ["UPDATE daily_figures SET amount = 0 WHERE figure = 'verified'"],
    "figure-differs saved": [
        "INSERT INTO daily_figures VALUES (1, '2020-01-01', 'saved_ms', 90000)"
    ],
    "figure-differs flaky": [
        "INSERT INTO check_flakes (repository_id, failed, passed, check_name, sequence, day)"
        " VALUES (1, 'a', 'b', 'unit', 3, '2026-05-01')"
    ],
    "unreadable": ["UPDATE verdicts SET facts = substr(facts, 1, 9)"],
}


@pytest.mark.parametrize("kind", TAMPERING)
def test_tampering_is_found(database, ledger, kind):
    change(database, *TAMPERING[kind])
    code, report = ledger("verify")

    assert code == 10
    assert kind.split()[0] in {problem["code"] for problem in report["problems"]}


def test_an_untouched_ledger_verifies_and_replays_and_a_head_shows_a_rewrite(database, ledger):
    with database.reading() as session:
        head = ledger_head(session, 1)

    assert ledger("verify", "ACME/shop", "--head", f"{head.sequence}:{head.hash}")[0] == 0
    for sequence, expected in ((7, "ledger-rewritten"), (ENTRIES + 1, "ledger-shortened")):
        code, report = ledger("verify", "--head", f"{sequence}:{head.hash}")
        assert (code, [each["code"] for each in report["problems"]]) == (10, [expected])
    code, report = ledger("replay")
    assert (code, report["differences"]) == (0, [])
    assert report["replayed"] > 20


def test_replay_names_a_verdict_that_its_facts_do_not_give(database, ledger):
    with database.writing() as session:
        query = select(VerdictRow).limit(1)
        blocked = session.exec(query.filter_by(state="blocked")).one()
        blocked.content = session.exec(query.filter_by(state="proven")).one().content
    code, report = ledger("replay")

    [difference] = report["differences"]
    assert (code, difference["sequence"]) == (10, blocked.sequence)
    assert difference["change"].startswith("It was proven, and is blocked now.")


def test_the_rotation_finds_damage_behind_the_checkpoint_and_sees_it_mended(database):
    states = []
    for day, (old, new) in enumerate((("Fix", "Fix"), ("Fix", "Fox"), ("Fox", "Fix"))):
        change(database, f"UPDATE ledger_entries SET event = replace(event, '{old}', '{new}')")
        advance_checkpoint(database, 1, NOW + timedelta(days=day))
        with database.reading() as session:
            state = chain_state(session, 1)
        states.append((state.verified, state.broken_at))

    assert states == [(ENTRIES, None), (9, 10), (ENTRIES, None)]


def test_pages_continue_by_cursor_and_miss_nothing(database):
    cases = [
        (HistoryFilter(), lambda row: True),
        (HistoryFilter(types=("dispatch",)), lambda row: row.type == "dispatch"),
        (HistoryFilter(text="CART fix"), lambda row: "Fix cart" in row.event),
        (HistoryFilter(words="CART fi"), lambda row: "Fix cart" in row.event),
        (HistoryFilter(text="%"), lambda row: False),
        (HistoryFilter(plan="plan-1"), lambda row: '"plan-1"' in row.event),
        (
            HistoryFilter(types=("task_merged", "dispatch"), text="work-1"),
            lambda row: "work-1" in row.event,
        ),
        (
            HistoryFilter(pull_request=4, types=("verdict_reached",)),
            lambda row: (row.pull_request, row.type) == (4, "verdict_reached"),
        ),
    ]
    with database.reading() as session:
        rows = sorted(session.exec(select(LedgerRow)), key=lambda row: -row.sequence)
        for wanted, matches in cases:
            found, before = [], ENTRIES + 1
            while before:
                page = history_page(session, 1, wanted, before=before, limit=2, scan=7)
                found, before = found + page.rows, page.next_before
            assert found == list(filter(matches, rows)), wanted
        [plan] = rebuild_plans(plan_entries(session, 1, "plan-0"))
    assert {task.state for task in plan.tasks.values()} == {"merged"}
