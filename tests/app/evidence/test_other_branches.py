"""Evidence that landed on another branch than the default one serves only changes into it."""

import pytest

from tests.support.submissions import FILES, post, reuse_of, run_check, started_job, submission

EDIT = {"src/app.py": "a = 2\n"}


@pytest.mark.parametrize("is_queued", [False, True], ids=["merged", "queued"])
def test_landing_on_a_scratch_branch_serves_no_change_into_another(gate, is_queued):
    repo = gate.repository(FILES)
    repo.create_branch("scratch")
    first = repo.open_pull_request(EDIT, base="scratch")
    into = {
        base: repo.open_pull_request(EDIT | {f"docs/{base}.md": "a"}, base=base)
        for base in ("main", "scratch")
    }
    originals = [run_check(first)]
    gate.settle()
    if is_queued:
        originals.append(run_check(repo.enqueue([first])))
    else:
        first.merge()
    gate.settle()

    for original in originals:
        jobs = [started_job(pull) for pull in into.values()]
        replies = [post(gate, job, submission(job, reuse_of(job, original))) for job in jobs]
        assert [reply.status_code for reply in replies] == [422, 200]
        for job in jobs:
            job.run.finish()
    assert [gate.check(pull).state for pull in into.values()] == ["failure", "success"]
