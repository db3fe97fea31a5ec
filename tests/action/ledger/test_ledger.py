"""The ledger survives crashes and rivals, and shows any tampering."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.receipts import receipt
from truegreen_action.ledger.events import receipts_in
from truegreen_action.ledger.ledger import DamagedLedgerError, Ledger
from truegreen_core.history.chain import Event
from truegreen_core.history.run_events import VerificationExecuted


class Future(Event):
    receipt: dict = {}
    text: str = ""


@pytest.fixture
def ledger(tmp_path):
    ledger = Ledger(tmp_path / "truegreen")
    for number in range(4):
        ledger.append(Future(type="note", text=f"number {number}"))
    return ledger


def rewrite(ledger, change):
    ledger.path.write_bytes(b"".join(change(ledger.path.read_bytes().splitlines(keepends=True))))


def test_reading_an_absent_ledger_creates_nothing(tmp_path):
    ledger = Ledger(tmp_path / "truegreen")
    assert (list(ledger.newest_first()), ledger.verify().sequence) == ([], 0)
    assert not ledger.folder.exists()


def test_both_directions_read_lines_of_any_length(ledger):
    ledger.append(Future(type="note", text="é\n\u2028" * 50_000))
    ledger.append(Future(type="note"))
    assert [entry.sequence for entry in ledger.entries()] == [1, 2, 3, 4, 5, 6]
    assert list(ledger.newest_first()) == list(ledger.entries())[::-1]


TAMPERINGS = {
    "edited": (lambda lines: [line.replace(b"number 1", b"number 9") for line in lines], 2),
    "first removed": (lambda lines: lines[1:], 1),
    "middle removed": (lambda lines: lines[:2] + lines[3:], 3),
    "last removed": (lambda lines: lines[:-1], 4),
    "all removed": (lambda lines: [], 1),
    "reordered": (lambda lines: [lines[0], lines[2], lines[1], lines[3]], 2),
    "garbled": (lambda lines: [*lines[:3], b"\xff\n"], 4),
}


@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_tampering_is_found_and_later_runs_do_not_cover_it(ledger, tampering):
    change, sequence = TAMPERINGS[tampering]
    rewrite(ledger, change)
    for _ in range(2):
        with pytest.raises(DamagedLedgerError) as damage:
            ledger.verify()
        assert damage.value.sequence == sequence
        with pytest.raises(DamagedLedgerError):
            list(ledger.newest_first())
        ledger.append(Future(type="note"))


def test_a_line_torn_by_a_crash_is_dropped(ledger):
    rewrite(ledger, lambda lines: [*lines, lines[0][:50]])
    assert ledger.append(Future(type="note")).sequence == 5
    assert ledger.verify().sequence == 5


def test_a_whole_entry_without_its_line_break_is_kept(ledger):
    rewrite(ledger, lambda lines: [*lines[:3], lines[3].rstrip()])
    ledger.append(Future(type="note"))
    assert ledger.verify().sequence == 5


def test_a_crash_between_the_entry_and_the_head_loses_nothing(ledger):
    old_head = ledger.head_path.read_bytes()
    ledger.append(Future(type="note"))
    ledger.head_path.write_bytes(old_head)
    assert ledger.verify().sequence == 5
    assert ledger.append(Future(type="note")).head == ledger.verify()


def test_concurrent_appends_make_one_chain(ledger):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Ledger(ledger.folder).append(Future(type="note")), range(20)))
    assert ledger.verify().sequence == 24


def test_what_a_newer_version_wrote_is_kept_and_skipped(ledger):
    fields = json.loads(receipt().model_dump_json())
    ledger.append(VerificationExecuted(receipt=receipt()))
    ledger.append(Future(type="verification_executed", receipt={**fields, "added": 1}))
    ledger.append(Future(type="verification_executed", receipt={**fields, "version": 2}))
    assert list(receipts_in(ledger.newest_first())) == [receipt(), receipt()]
    assert ledger.verify().sequence == 7
