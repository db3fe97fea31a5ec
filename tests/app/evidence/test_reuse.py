"""Whom stored evidence serves, and what the facts say about a change's inputs."""

import pytest

from tests.support.submissions import (
    FILES,
    POLICY,
    WORKFLOW,
    WORKFLOW_PATH,
    digest_of,
    policy_at,
    post,
    receipt_of,
    reuse_of,
    run_check,
    started_job,
    submission,
    upload,
)
from truegreen_app.evidence.lookup import StoredEvidence
from truegreen_app.gather import digests
from truegreen_app.gather.receipts.source import EvidenceQuery
from truegreen_simulator.git.objects import SYMLINK, Special

EDIT = {"src/app.py": "a = 2\n"}


@pytest.fixture
def repo(gate):
    return gate.repository(FILES)


def reuse(gate, subject, original):
    """A green run whose job left the check out. Returns the refusal's cause, if any."""
    job = started_job(subject)
    reply = post(gate, job, submission(job, reuse_of(job, original)))
    job.run.finish()
    return reply.json().get("error", {}).get("cause")


def stored(gate, repo, receipt):
    gate.settle()
    context = gate.service.context
    source = StoredEvidence(context, context.client(repo.id))
    found = source.evidence(EvidenceQuery([("unit", receipt.inputs_digest)]))
    return next((each for each in found if each.receipt.id == receipt.id), None)


def test_a_merge_group_reuses_its_pull_requests_pass_until_that_proves_flaky(gate, repo):
    pull = repo.open_pull_request(EDIT)
    original = run_check(pull)
    gate.settle()
    group = repo.enqueue([pull])
    job = started_job(group)
    upload(job, submission(job, reuse_of(job, original)))
    job.run.finish()

    assert gate.check(group).state == "success"
    assert f"/evidence/{original.id}" in gate.check(group).text
    assert len(gate.events(repo, "reuse_accepted")) == 1

    run_check(pull, "fail")
    assert gate.check(group).state == "failure"


def test_evidence_serves_others_once_merged_even_if_no_webhook_says_so(gate, repo):
    first = repo.open_pull_request(EDIT)
    second = repo.open_pull_request(EDIT | {"docs/a.md": "a"})
    original = run_check(first)
    gate.settle()
    assert "may not serve" in reuse(gate, second, original)

    with gate.github.webhooks.lost():
        first.merge()
    gate.sweep()
    gate.advance(5)

    assert reuse(gate, second, original) is None
    assert gate.check(second).state == "success"


def test_closing_shares_nothing(gate, repo):
    pull = repo.open_pull_request(EDIT)
    original = run_check(pull)
    pull.close()

    assert not stored(gate, repo, original).shared


def test_a_forks_evidence_never_leaves_its_pull_request(gate, repo):
    fork = repo.open_pull_request(EDIT, fork=True, author="outsider")
    original = run_check(fork)
    assert gate.check(fork).state == "success"
    copy = repo.open_pull_request(EDIT, branch="copy")
    copy.force_push(to=fork.head)
    fork.merge()

    evidence = stored(gate, repo, original)
    assert (evidence.trust, evidence.pulls, evidence.shared) == ("fork", (fork.number,), False)


def test_the_default_branch_shares_but_a_tag_of_its_name_does_not(gate, repo):
    on_main = run_check(repo)
    assert stored(gate, repo, on_main).shared

    repo.create_branch("side")
    repo.push("refs/tags/main", repo.commit("side", EDIT))
    on_tag = run_check(repo, ref="refs/tags/main")
    assert not stored(gate, repo, on_tag).shared

    with gate.github.webhooks.lost():
        unannounced = run_check(repo, "fail", ref="refs/heads/main")
    gate.sweep()
    assert stored(gate, repo, unannounced).shared


def test_a_run_that_ends_after_a_push_still_serves_its_pull_request(gate, repo):
    pull = repo.open_pull_request(EDIT)
    job = started_job(pull)
    original = receipt_of(job, check="unit")
    pull.push({"docs/a.md": "a"})
    upload(job, submission(job, original))
    job.run.finish()
    gate.settle()

    assert reuse(gate, pull, original) is None
    assert gate.check(pull).state == "success"


def test_an_edit_names_the_file_that_made_the_pass_stale(gate, repo):
    pull = repo.open_pull_request(EDIT)
    original = run_check(pull)
    gate.settle()
    pull.push({"docs/a.md": "a", "src/more.py": "b = 1\n"})

    assert "same inputs" in reuse(gate, pull, original)
    assert gate.facts(pull).subjects[0].invalidated_by == {original.id: "src/more.py"}
    assert "src/more.py" in gate.check(pull).text


def test_inputs_are_known_only_for_the_gates_checks(gate):
    policy = POLICY.replace("gates:", "  lint: {run: ruff check, kind: lint}\ngates:")
    repo = gate.repository(FILES | {".github/truegreen.yml": policy})
    changes = ({"docs/a.md": "a"}, {"Makefile": "a"}, {"Makefile": "a"} | EDIT)

    found = [gate.facts(repo.open_pull_request(each)).subjects[0].inputs for each in changes]

    assert [list(each) for each in found] == [["unit"]] * 3
    assert [(each["unit"].is_affected, each["unit"].unclaimed) for each in found] == [
        (False, None),
        (True, "Makefile"),
        (True, None),
    ]


def test_a_push_run_that_stands_for_a_later_head_brings_its_receipt(gate):
    on_push = WORKFLOW.replace("[pull_request, merge_group]", "{push: {paths: ['src/**']}}")
    pull = gate.repository({WORKFLOW_PATH: on_push}).open_pull_request(EDIT)
    run_check(pull, check=None, event="push")
    gate.settle()
    pull.push({"docs/a.md": "a"})
    gate.advance(400)

    assert gate.check(pull).state == "success"
    assert len(gate.facts(pull).evidence) == 1


def test_a_truncated_tree_is_walked_and_an_endless_one_is_unknown(gate, monkeypatch):
    files = {f"src/{folder}/{name}.py": name for folder in "abc" for name in "wxyzé"}
    repo = gate.repository(FILES | files | {"src/link": Special(SYMLINK, "app.py")})
    client, first = gate.service.context.client(repo.id), repo.tip("main")
    policy = policy_at(repo, first)
    monkeypatch.setattr(gate.github, "tree_limit", 8)

    assert digests.digests_at(client, policy, first, ["unit", "unknown"]) == {
        "unit": digest_of(repo, first, "unit"),
        "unknown": None,
    }
    monkeypatch.setattr(digests, "MAX_LISTINGS", 2)
    assert digests.digests_at(client, policy, repo.commit("main", EDIT), ["unit"]) == {"unit": None}
    assert digests.digests_at(client, policy, "9" * 40, ["unit"]) == {"unit": None}
