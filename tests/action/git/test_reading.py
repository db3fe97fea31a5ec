"""A reading that starts ahead of the command hides no edit, and leaves nothing behind."""

import json
import subprocess
import sys
import tempfile
import time

import pytest

from tests.support.repository import POLICY, Checkout
from truegreen_action.git import reading
from truegreen_action.git.repository import Repository
from truegreen_action.git.snapshot import take_snapshot
from truegreen_action.runner import report_locks
from truegreen_action.runner.undone_edits import EditWatch


@pytest.fixture
def checkout(tmp_path):
    return Checkout.create(tmp_path / "project", {"a.txt": "a"})


@pytest.fixture
def after_reading_ahead(monkeypatch):
    """Takes what is to happen once git has answered the next reading, and no other."""
    pending, start = [], reading.Reading.__init__

    def started(self, repository):
        start(self, repository)
        self.status(), self.untracked()
        while pending:
            pending.pop()()

    monkeypatch.setattr(reading.Reading, "__init__", started)
    return pending.append


def test_it_serves_the_first_snapshot_alone(checkout, after_reading_ahead):
    repository = Repository.open(checkout.root)
    after_reading_ahead(lambda: checkout.write({"a.txt": "edited"}))
    with reading.read_ahead(checkout.root):
        assert [take_snapshot(repository).is_dirty for _ in "12"] == [False, True]


def test_it_serves_no_other_checkout(checkout, tmp_path):
    other = Checkout.create(tmp_path / "other", {"b.txt": "b"})
    with reading.read_ahead(checkout.root):
        assert take_snapshot(Repository.open(other.root)).tree == other.tree


def test_a_file_may_be_gone_when_the_reading_is_taken(checkout, after_reading_ahead):
    checkout.write({"a.txt.swp": ""})
    after_reading_ahead(lambda: checkout.write({"a.txt.swp": None}))
    assert take_snapshot(Repository.open(checkout.root)).tree == checkout.tree


def test_an_edit_between_it_and_the_command_is_no_pass(checkout, after_reading_ahead):
    after_reading_ahead(lambda: checkout.write({"a.txt": "edited"}))
    ran = checkout.truegreen("run", "--json", "--kind", "build", "--", "true")
    assert ran.receipt["outcome"] == "tree_changed"


def test_such_an_edit_is_seen_though_it_is_undone_during_the_run(checkout):
    repository = Repository.open(checkout.root)
    before = take_snapshot(repository)
    time.sleep(0.05)  # a file's time lags the clock
    checkout.write({"a.txt": "edited"})
    watch, deadline = EditWatch(repository, before), time.monotonic() + 60
    with watch.watching():
        while not watch._contents and time.monotonic() < deadline:
            time.sleep(0.01)
        checkout.write({"a.txt": "a"})
    assert watch.undone() == {"a.txt"}


def test_what_a_toolchain_command_writes_belongs_to_the_tree_before(checkout, after_reading_ahead):
    check = {"run": "true", "kind": "build", "toolchain": ["touch made"]}
    checkout.commit({POLICY: json.dumps({"checks": {"build": check}})})
    assert checkout.truegreen("run", "--json", "build").receipt["outcome"] == "pass_dirty"


def test_the_tree_is_read_again_after_a_wait(checkout, after_reading_ahead, monkeypatch):
    answers = iter([False, True])

    def take(*_):
        checkout.write({"a.txt": "written by the other run"})
        return next(answers)

    monkeypatch.setattr(report_locks, "_take", take)
    ran = checkout.truegreen("run", "--json", "--kind", "build", "--report", "r.xml", "--", "true")
    assert ran.receipt["outcome"] == "pass_dirty"


def test_one_that_is_never_taken_is_removed(checkout, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with reading.read_ahead(checkout.root):
        assert list(temporary.iterdir())
    assert not list(temporary.iterdir())


def test_it_can_start_before_the_slow_imports():
    script = f"import sys, {reading.__name__}; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
