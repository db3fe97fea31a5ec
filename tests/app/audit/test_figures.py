"""The figures that depend on several entries come out the same when the ledger is verified."""

from tests.support.stages import files, merge_proven
from tests.support.submissions import FILES, reuse_of, run_check
from tests.support.trails import hand_in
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


def test_a_job_and_a_released_commit_each_save_the_time_once(gate):
    repo = gate.repository(files())
    receipt = merge_proven(gate, repo)
    hand_in(repo.open_pull_request({"docs/a.md": "x"}), lambda job: reuse_of(job, receipt))
    for tag in ("v1.0", "v1.0.1"):
        repo.release(tag)
        gate.advance(3600)
    assert verified(gate, repo, "saved_ms") == 2 * receipt.duration_ms
