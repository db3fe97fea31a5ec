"""From CI receipts and people's decisions to the merge's record, the charts and the exports."""

import json
from collections import Counter
from contextlib import nullcontext
from types import SimpleNamespace

from sqlalchemy import text

from tests.support.developer import Developer
from tests.support.submissions import (
    FILES,
    receipt_of,
    reuse_of,
    run_check,
    started_job,
    submission,
    upload,
)
from truegreen_app.audit.verify import verify_ledger
from truegreen_app.cli.main import main
from truegreen_app.store.ledger.figures import figures_by_day


def finish(job, *items):
    upload(job, submission(job, *items))
    job.run.finish()


def merge_on_a_reuse(gate, repo):
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"})
    job = started_job(pull)
    receipt = receipt_of(job, check="unit", task_ref="T-1", plan_name="cart", plan_wave=2)
    finish(job, receipt)
    gate.settle()
    pull.push({"docs/a.md": "words"})
    job = started_job(pull)
    finish(job, reuse_of(job, receipt))
    assert gate.check(pull).state == "success"
    pull.merge("squash")
    return receipt


def test_receipts_reach_the_merge_the_charts_and_the_exports(gate, tmp_path, monkeypatch, capsys):
    repo = gate.repository(FILES)
    first_day = gate.github.clock.now().date()
    receipt = merge_on_a_reuse(gate, repo)
    flaky = repo.open_pull_request({"src/app.py": "a = 3\n"})
    for outcome in ("fail", "pass", "fail"):
        run_check(flaky, outcome)
        gate.settle()
    developer = Developer(gate, repo, tmp_path)
    developer.truegreen("record", "recon_started", "--question=Why?")
    assert developer.sync().code == developer.sync().code == 0

    [merged] = gate.events(repo, "task_merged")
    assert (merged["standing"], merged["evidence"]) == ("verified", [receipt.id])
    assert (merged["task_ref"], merged["plan_name"], merged["plan_wave"]) == ("T-1", "cart", 2)
    with gate.service.database.reading() as session:
        days = figures_by_day(session, repo.id, first_day, gate.github.clock.now().date())
    sums = sum(days.values(), Counter())
    assert (sums["saved_ms"], sums["flaky_checks"], sums["investigations"]) == (90_000, 2, 1)

    lines = developer.truegreen("export", "--remote", "--format", "in-toto").stdout.splitlines()
    statements = list(map(json.loads, lines))
    assert [each["predicate"]["result"] for each in statements] == ["PASSED", "FAILED"] * 2
    reference = {"gitCommit": receipt.commit, "gitTree": receipt.tree_before}
    assert statements[0]["subject"] == [{"digest": reference}]
    about = statements[1]["predicate"]["configuration"][0]["annotations"]
    assert (about["command"], about["tests"]["passed"], about["tests"]["failed"]) == (
        "pytest",
        2,
        1,
    )

    monkeypatch.setenv("TRUEGREEN_DATABASE_URL", gate.service.settings.database_url)
    monkeypatch.setenv("TRUEGREEN_DATA_DIR", str(gate.service.settings.data_dir))
    entries = [entry.model_dump() for entry in gate.ledger(repo)]
    capsys.readouterr()
    assert main(["ledger", "export", repo.full_name]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == entries


def test_a_forks_failure_makes_no_check_flaky(gate):
    repo = gate.repository(FILES)
    first_day = gate.github.clock.now().date()
    for outcome, fork in (("fail", True), ("pass", False), ("fail", True)):
        run_check(repo.open_pull_request({"src/app.py": "a = 3\n"}, fork=fork), outcome)
        gate.settle()

    assert [each["trust"] for each in gate.events(repo, "receipt_accepted")] == [
        "fork",
        "ci",
        "fork",
    ]
    with gate.service.database.reading() as session:
        days = figures_by_day(session, repo.id, first_day, gate.github.clock.now().date())
    assert sum(days.values(), Counter())["flaky_checks"] == 0


TAMPERING = [
    ("reuses", "content = replace(content, 'unit', 'lint')", "reuse-differs"),
    ("reuses", "original = 'other'", "reuse-differs"),
    ("runs", "content = (SELECT content FROM runs ORDER BY id LIMIT 1)", "run-differs"),
    ("evidence", "is_mainline = true", "receipt-differs"),
    ("decisions", "content = replace(content, '\"write\"', '\"admin\"')", "unvouched"),
    ("decisions", "content = replace(content, 'runner', 'network')", "unvouched"),
    ("decisions", "number = 1", "unvouched"),
    ("decisions", "repository_id = 0", "decision-missing"),
]


def test_tampering_with_what_later_verdicts_would_rest_on_is_found(gate):
    repo, database = gate.repository(FILES), gate.service.database
    merge_on_a_reuse(gate, repo)
    pull = repo.open_pull_request({"src/app.py": "a = 3\n"})
    gate.advance(2)
    for command in ("override the runner is down", "require unit to be sure", "approve", "what"):
        pull.comment(f"/truegreen {command}", by="maintainer")
    gate.settle()
    assert verify_ledger(database, repo.id).problems == []

    missed = []
    for table, change, code in TAMPERING:
        with database.writing() as session:
            session.exec(text(f"UPDATE {table} SET {change} WHERE repository_id = {repo.id}"))
            # Only the verifier sees the change, which is then undone.
            uncommitted = SimpleNamespace(reading=lambda session=session: nullcontext(session))
            if code not in {each.code for each in verify_ledger(uncommitted, repo.id).problems}:
                missed.append(change)
            session.rollback()
    assert missed == []
