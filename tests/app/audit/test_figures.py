"""The figures that depend on several entries come out the same when the ledger is verified."""

from sqlalchemy import text

from tests.support.stages import files, merge_proven
from tests.support.submissions import FILES, reuse_of, run_check
from tests.support.trails import hand_in
from truegreen_app.audit.background import advance_checkpoint
from truegreen_app.audit.verify import verify_ledger
from truegreen_app.store.ledger.figures import figures_by_day


def verified(gate, repo, figure):
    gate.settle()
    assert verify_ledger(gate.service.database, repo.id).problems == []
    last = gate.github.clock.now().date()
    with gate.service.database.reading() as session:
        days = figures_by_day(session, repo.id, last.fromordinal(last.toordinal() - 1), last)
    return sum(each[figure] for each in days.values())


def test_each_failure_in_ci_beside_a_pass_is_one_flake(gate):
    repo = gate.repository(FILES)
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"})
    for outcome in ("fail", "fail", "pass", "fail", "pass"):
        run_check(pull, outcome)
        gate.settle()
    run_check(repo.open_pull_request({"src/app.py": "a = 2\n"}, fork=True), "fail")
    assert verified(gate, repo, "flaky_checks") == 3


def test_a_flake_that_an_older_replica_appended_is_no_fault_before_the_sweep(gate):
    repo, database = gate.repository(FILES), gate.service.database
    pull = repo.open_pull_request({"src/app.py": "a = 2\n"})
    for outcome in ("fail", "pass"):
        run_check(pull, outcome)
        gate.settle()
    with database.writing() as session:
        for table in ("ledger_words", "ledger_word_blocks", "check_flakes", "ledger_checkpoints"):
            session.execute(text(f"DELETE FROM {table}"))
    assert verify_ledger(database, repo.id).problems == []

    advance_checkpoint(database, repo.id, gate.github.clock.now())
    assert verified(gate, repo, "flaky_checks") == 1


def test_a_job_and_a_released_commit_each_save_the_time_once(gate):
    repo = gate.repository(files())
    receipt = merge_proven(gate, repo)
    hand_in(repo.open_pull_request({"docs/a.md": "x"}), lambda job: reuse_of(job, receipt))
    for tag in ("v1.0", "v1.0.1"):
        repo.release(tag)
        gate.advance(3600)
    assert verified(gate, repo, "saved_ms") == 2 * receipt.duration_ms
