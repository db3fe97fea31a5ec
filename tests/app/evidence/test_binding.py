"""A receipt is bound alike whether it comes by OIDC or as an artifact."""

import pytest

from tests.support.submissions import (
    FILES,
    POLICY,
    digest_of,
    post,
    receipt_of,
    reuse_of,
    run_check,
    started_job,
    submission,
    tree_of,
    upload,
)
from truegreen_core.receipts.bounds import FileList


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


def test_a_receipt_for_something_else_is_refused_and_its_absence_blocks(gate, pull):
    job = started_job(pull)
    main, good = pull.repository.tip("main"), receipt_of(job, check="unit")
    other_tree = tree_of(pull.repository, main)

    def changed(**changes):
        return submission(job, receipt_of(job, check="unit", **changes))

    cases = [
        ("receipt-other-commit", changed(at=main)),
        ("receipt-other-commit", changed(commit="9" * 40)),
        ("receipt-other-tree", changed(tree_before=other_tree, tree_after=other_tree)),
        ("receipt-other-repository", submission(job, good, repository_id=999)),
        ("receipt-other-run", submission(job, good, run_id=999)),
        ("receipt-other-check", changed(command="true")),
        ("receipt-other-check", changed(kind="build", tests=None)),
        ("receipt-other-check", changed(min_tests=0)),
        ("receipt-inconsistent", changed(returncode=1)),
        ("receipt-unreadable", b"\xff{"),
        ("receipt-version-unknown", {**changed().model_dump(mode="json"), "version": 2}),
        ("receipt-version-unknown", {**changed().model_dump(mode="json"), "added_later": 1}),
        ("reuse-refused", submission(job, reuse_of(job, good))),
        # A good receipt does not outlive a bad one beside it.
        ("receipt-other-commit", submission(job, good, receipt_of(job, "fail", at=main))),
    ]
    replies = [post(gate, job, sent) for _, sent in cases]
    for _, sent in cases:
        upload(job, sent)
    job.run.finish()

    codes, facts = [code for code, _ in cases], gate.facts(pull)
    assert {reply.status_code for reply in replies} == {422}
    assert [reply.json()["error"]["code"] for reply in replies] == codes
    assert all(reply.json()["error"]["remedy"] for reply in replies)
    assert [each.code for each in reversed(facts.refused_receipts)] == codes
    assert (facts.evidence, facts.reuses) == ((), ())
    assert gate.check(pull).state == "failure"
    assert "receipt-missing" in gate.verdict(pull).codes


def test_a_green_job_with_no_executed_test_blocks_until_a_new_attempt_passes(gate, pull):
    job = started_job(pull)
    upload(job, submission(job, receipt_of(job, "zero_tests", check="unit")))
    job.run.finish()
    assert "receipt-not-green" in gate.verdict(pull).codes

    job.run.rerun()
    again = job.run.start_job("test")
    upload(again, submission(again, receipt_of(again, check="unit")))
    job.run.finish()

    assert gate.check(pull).state == "success"
    assert len(gate.facts(pull).evidence) == 2  # the first outlives its artifact


def test_the_base_may_move_on_but_not_be_exchanged(gate, pull):
    repo = pull.repository
    repo.create_branch("release")
    repo.commit("main", {"docs/a.md": "a"})
    pull.rebuild_test_merge()
    job = started_job(pull)
    repo.commit("main", {"docs/b.md": "b"})
    assert post(gate, job, submission(job, receipt_of(job))).status_code == 200

    gate.advance(5)
    pull.change_base("release")
    sent = submission(job, receipt_of(job, check="unit"))
    assert post(gate, job, sent).json()["error"]["code"] == "receipt-other-base"
    upload(job, sent)
    job.run.finish()
    (refused,) = gate.events(repo, "artifact_refused")
    assert refused["refusal"]["code"] == "receipt-other-base"

    gate.advance(5)
    pull.push({"src/app.py": "a = 3\n"})
    run_check(pull)
    assert gate.check(pull).state == "success"


def test_what_github_cannot_vouch_for_is_counted_and_never_reusable(gate, pull):
    job = started_job(pull)
    no_reference = dict.fromkeys(["commit", "tree_before", "tree_after", "inputs_digest"])
    edited = {"tree_before": "5" * 40, "tree_after": "5" * 40, "dirty": FileList.of(["a"])}
    receipts = [
        receipt_of(job, check="unit", **no_reference),
        receipt_of(job, "pass_dirty", check="unit", **edited),
        receipt_of(job, check="unit", definition="4" * 64, command="true"),
    ]
    assert post(gate, job, submission(job, *receipts)).status_code == 200
    job.run.finish()

    assert [each.inputs_digest for each in gate.facts(pull).evidence] == [None] * 3
    assert gate.check(pull).state == "failure"


def test_a_masked_secret_in_the_command_still_agrees(gate, pull):
    job = started_job(pull)
    sent = submission(job, receipt_of(job, check="unit", command="py***"))

    assert post(gate, job, sent).status_code == 200


def test_a_run_on_pull_request_target_gives_no_evidence(gate, pull):
    job = started_job(pull, event="pull_request_target")

    reply = post(gate, job, submission(job, receipt_of(job)))

    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "receipt-event-refused")


def test_a_pull_request_cannot_narrow_its_own_inputs(gate):
    repo = gate.repository(FILES)
    narrowed = POLICY.replace('"docs/**"', '"**"').replace("src/**", "nothing/**")
    pull = repo.open_pull_request({".github/truegreen.yml": narrowed, "src/app.py": "a = 2\n"})
    receipt = run_check(pull)

    facts = gate.facts(pull)
    assert facts.subjects[0].inputs["unit"].is_affected
    assert facts.evidence[0].inputs_digest == facts.subjects[0].inputs["unit"].head
    assert facts.evidence[0].inputs_digest != receipt.inputs_digest
