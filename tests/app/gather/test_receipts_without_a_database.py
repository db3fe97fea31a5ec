"""A pull request is judged with its artifact receipts from GitHub's API alone."""

import pytest

from tests.support.submissions import FILES, receipt_of, run_check, started_job, submission, upload
from truegreen_app.admin.trial.artifact_evidence import ArtifactEvidence
from truegreen_core.gates.merge.decide import decide


@pytest.fixture
def pull(bench):
    return bench.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})


def judge(bench, pull):
    watch = bench.watch(pull)
    gathered = watch.gather()
    facts = ArtifactEvidence(watch.client, gathered.facts).added_to(gathered.facts, gathered.scopes)
    return facts, decide(facts)


@pytest.mark.parametrize(("outcome", "state"), [("pass", "proven"), ("zero_tests", "blocked")])
def test_the_receipt_of_a_green_job_decides(bench, pull, outcome, state):
    receipt = run_check(pull, outcome)

    facts, verdict = judge(bench, pull)

    assert [each.receipt.id for each in facts.evidence] == [receipt.id]
    assert verdict.state == state


def test_a_receipt_for_another_tree_is_refused(bench, pull):
    job = started_job(pull)
    other = {"tree_before": "1" * 40, "tree_after": "1" * 40}
    upload(job, submission(job, receipt_of(job, check="unit", **other)))
    job.run.finish()

    facts, verdict = judge(bench, pull)

    assert [each.code for each in facts.refused_receipts] == ["receipt-other-tree"]
    assert (facts.evidence, verdict.state) == ((), "blocked")
