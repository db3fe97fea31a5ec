"""A receipt is bound alike whether it comes by OIDC or as an artifact."""

import pytest

from tests.support.submissions import (
    FILES,
    digest_of,
    post,
    receipt_of,
    started_job,
    submission,
    upload,
)


@pytest.fixture
def pull(gate):
    return gate.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})


@pytest.mark.parametrize("via", ["oidc", "artifact"])
def test_a_receipt_of_the_test_merge_proves_the_head(gate, pull, via):
    job = started_job(pull)
    receipt = receipt_of(job, check="unit", inputs_digest="0" * 64)
    sent = submission(job, receipt)
    if via == "oidc":
        assert post(gate, job, sent).status_code == 200
    else:
        upload(job, sent)
    job.run.finish()

    assert gate.check(pull).state == "success"
    (evidence,) = gate.facts(pull).evidence
    assert evidence.inputs_digest == digest_of(pull.repository, receipt.commit, "unit")
    assert (evidence.trust, evidence.head_sha) == ("ci", pull.head)
    assert (evidence.pulls, evidence.shared) == ((pull.number,), False)
    assert (evidence.producer.job_id, evidence.receipt.output_tail) == (job.id, "")
    assert evidence.url == f"{gate.url}/repos/{pull.repository.id}/evidence/{receipt.id}"
    (event,) = gate.events(pull.repository, "receipt_accepted")
    assert (event["id"], event["via"]) == (receipt.id, via)
