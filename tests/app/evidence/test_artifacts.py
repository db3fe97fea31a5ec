"""Artifacts are untrusted input, and are imported once, promptly, and only where they can be."""

import io
import struct
import zipfile

import pytest

from tests.support.submissions import (
    FILES,
    WORKFLOW,
    WORKFLOW_PATH,
    receipt_of,
    run_check,
    started_job,
    submission,
    upload,
)
from truegreen_app.gather.receipts import artifacts
from truegreen_app.gather.receipts.unpacking import download
from truegreen_app.refusals import RefusedError
from truegreen_core.exchange.submission import ARTIFACT_FILE, ARTIFACT_PREFIX, MAX_SUBMISSION_BYTES


@pytest.fixture
def pull(gate):
    return gate.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})


def zipped(content, name=ARTIFACT_FILE, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def codes(gate, pull):
    return [each.code for each in reversed(gate.facts(pull).refused_receipts)]


def test_bad_artifacts_are_each_refused_once_and_spare_the_good_one(gate, pull):
    job, size = started_job(pull), 3 * MAX_SUBMISSION_BYTES
    bomb = zipped(b" " * size)
    cases = [
        ("artifact-too-large", bomb),
        ("artifact-unreadable", bomb.replace(struct.pack("<I", size), struct.pack("<I", 10))),
        ("artifact-unreadable", zipped(b"{}", method=zipfile.ZIP_BZIP2)),
        ("artifact-unreadable", zipped(b"{}", name=f"../{ARTIFACT_FILE}")),
        ("artifact-unreadable", bomb[:1000]),
        ("artifact-too-large", b" " * (MAX_SUBMISSION_BYTES + 1)),
        ("receipt-unreadable", b"[" * 100_000),
        ("receipt-job-unknown", submission(job, receipt_of(job), check_run_id=999)),
        ("receipt-job-unknown", submission(job, receipt_of(job), run_attempt=2)),
    ]
    for _, content in cases:
        upload(job, content, zipped=False)
    upload(job, submission(job, receipt_of(job))).expire()
    job.run.upload_artifact("coverage", b"not ours")
    upload(job, submission(job, receipt_of(job, check="unit")), zipped=False)
    job.run.finish()
    gate.advance(130)

    assert codes(gate, pull) == [*(code for code, _ in cases), "artifact-expired"]
    assert {"receipt-refused", "check-passed"} <= gate.verdict(pull).codes
    assert gate.check(pull).state == "failure"
    assert len(gate.events(pull.repository, "artifact_refused")) == len(cases) + 1
    # Neither the oversized nor the expired one is fetched.
    assert len(gate.github.calls.matching("/zip")) == len(cases)


def test_an_artifact_that_cannot_be_fetched_blocks_until_it_can(gate, pull):
    job = started_job(pull)
    upload(job, submission(job, receipt_of(job, check="unit")))
    gate.github.faults.inject(404, times=99, path="/zip")
    job.run.finish()
    assert codes(gate, pull) == ["artifact-missing"]
    assert gate.check(pull).state == "failure"

    gate.github.faults.clear()
    gate.advance(15)
    assert gate.check(pull).state == "success"


def test_a_download_is_capped_checked_and_sends_storage_no_token(gate, pull):
    job = started_job(pull)
    stored = job.run.upload_artifact(f"{ARTIFACT_PREFIX}1", b"x" * 200_000)
    gate.settle()
    client = gate.service.context.client(pull.repository.id)
    (listed,) = client.artifacts.of_run(job.run.id)
    requests, hooks = [], gate.service.github._wire._transport.pool.event_hooks["request"]
    hooks.append(requests.append)
    try:
        assert client.artifacts.download(listed.id, 10) == b"x" * 10
    finally:
        hooks.clear()

    sent_token = {each.url.host: "authorization" in each.headers for each in requests}
    assert sent_token == {"127.0.0.1": True, "localhost": False}
    stored.content = b"changed"
    with pytest.raises(RefusedError, match="does not match the digest"):
        download(client, listed)


def test_artifacts_past_the_limit_are_not_read(gate, pull, monkeypatch):
    monkeypatch.setattr(artifacts, "MAX_ARTIFACTS", 2)
    job = started_job(pull)
    for _ in range(5):
        upload(job, submission(job, receipt_of(job)))
    job.run.finish()
    gate.advance(130)

    assert codes(gate, pull) == ["artifact-limit"]
    assert len(gate.github.calls.matching("/zip")) == 2


def test_only_a_workflow_that_could_use_the_action_is_asked_for_artifacts(gate):
    plain = gate.repository().open_pull_request({"a.py": "x"})
    plain.run("ci.yml", {"test": "success"})
    assert gate.check(plain).state == "success"
    plain.merge()
    plain.repository.run("ci.yml", {"test": "success"})
    gate.sweep()
    assert not gate.github.calls.matching("/artifacts")

    files = {
        WORKFLOW_PATH: WORKFLOW.replace("acme/truegreen@v1", "./tools/test"),
        "tools/test/action.yml": "runs: {using: composite, steps: [{uses: acme/truegreen@v1}]}",
    }
    wrapped = gate.repository(files).open_pull_request({"a.py": "x"})
    run_check(wrapped, "zero_tests", check=None)
    assert "receipt-not-green" in gate.verdict(wrapped).codes


def test_a_list_that_lags_converges_with_no_event(gate, pull):
    job = started_job(pull)
    job.run.finish()
    assert "receipt-missing" in gate.verdict(pull).codes

    upload(job, submission(job, receipt_of(job, check="unit")))
    gate.advance(10)

    assert gate.check(pull).state == "success"


def test_a_failed_download_is_tried_again(gate, pull):
    gate.github.faults.inject(502, times=2, path="/zip")
    run_check(pull)

    assert gate.check(pull).state == "success"
    assert len(gate.github.calls.matching("/zip")) == 3


def test_a_quick_look_imports_a_finished_run_while_another_goes_on(gate):
    files = FILES | {".github/workflows/slow.yml": WORKFLOW.replace("truegreen", "other")}
    pull = gate.repository(files).open_pull_request({"src/app.py": "a = 2\n"})
    slow = pull.start_run("slow.yml", ["test"])
    gate.settle()
    run_check(pull, "zero_tests")

    assert gate.check(pull).state == "failure"
    slow.finish()
    assert "receipt-not-green" in gate.verdict(pull).codes


def test_one_runners_jobs_are_told_apart_by_time(gate, pull):
    first = started_job(pull)
    upload(first, submission(first, receipt_of(first, check="unit"), check_run_id=None, key=""))
    first.finish()
    gate.github.clock.advance(5)
    second = first.run.start_job("other")
    upload(second, submission(second, receipt_of(second), check_run_id=None, key=""))
    first.run.finish()

    senders = {each.receipt.check: each.producer.job_id for each in gate.facts(pull).evidence}
    assert senders == {"unit": first.id, None: second.id}


def test_a_carried_over_job_keeps_its_receipt(gate, pull):
    job = started_job(pull)
    upload(job, submission(job, receipt_of(job, check="unit")))
    job.run.finish({"other": "failure"})
    gate.settle()
    job.run.rerun_failed()
    job.run.finish()

    assert gate.check(pull).state == "success"
