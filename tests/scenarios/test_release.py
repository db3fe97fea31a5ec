"""A tag or a release gets `truegreen/release`, from the evidence that there already is."""

import pytest

from tests.support.scenarios import CODE, DOCS, MORE_CODE, PAST_GRACE, POLICY, workflow
from tests.support.stages import (
    ever_passed,
    files,
    finish_with,
    merge_proven,
    policy,
    release_check,
    run_on,
)
from tests.support.submissions import receipt_of, reuse_of, run_check, submission, upload
from truegreen_core.verdict.check_run import CHECK_NAME, RELEASE_CHECK_NAME

LINT = "  lint: {run: ruff check, kind: lint}"


@pytest.fixture
def repo(gate):
    return gate.repository(files())


@pytest.mark.parametrize(
    "publish",
    [lambda r: r.tag("v1"), lambda r: r.tag("v1", message="One"), lambda r: r.release("v1")],
    ids=["tag", "annotated", "release"],
)
def test_a_release_passes_on_the_merged_pull_requests_evidence(gate, repo, publish):
    receipt = merge_proven(gate, repo)
    repo.commit("main", DOCS)
    publish(repo)
    check = release_check(gate, repo, "v1", "success", "1 check reused", "this commit's own")
    assert receipt.id in check.text
    assert len(repo.check_history("v1")) == len(check.writes) == 1
    (event,) = gate.events(repo, "stage_verdict_reached")
    assert (event["gate"], event["tag"], event["head_sha"]) == ("release", "v1", repo.tip())


def test_a_published_release_is_enough_when_the_push_was_not_announced(gate, repo):
    merge_proven(gate, repo)
    gate.github.webhooks.hold()
    repo.tag("v1")
    gate.github.webhooks.take()
    repo.release("v1")
    release_check(gate, repo, "v1", "success")


def test_it_waits_out_the_grace_period_then_blocks_and_later_evidence_revives_it(gate, repo):
    merge_proven(gate, repo)
    repo.commit("main", MORE_CODE)
    repo.tag("v1")
    release_check(gate, repo, "v1", "in_progress", "`unit` has no receipt yet")
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "failure", "`unit` is not proven", "`check: unit`")
    job = repo.start_run("release.yml", ["test"], ref="v1", event="release").job("test")
    release_check(gate, repo, "v1", "in_progress")
    assert not ever_passed(repo, "v1")
    finish_with(job).finish()
    release_check(gate, repo, "v1", "success", "1 check passed")


def test_evidence_from_another_commit_with_the_same_inputs_revives_it(gate, repo):
    repo.tag("v1")
    gate.advance(PAST_GRACE)
    repo.commit("main", DOCS)
    run_on(repo, "main", file="ci.yml", event="workflow_dispatch")
    release_check(gate, repo, "v1", "success", "reused")


def test_an_unmerged_pull_requests_evidence_counts_only_once_it_is_merged(gate, repo):
    pull = repo.open_pull_request(CODE)
    run_check(pull)
    run_on(repo, pull.branch, file="ci.yml", event="workflow_dispatch")
    repo.tag("v1", pull.head)
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "failure", f"It passed for pull request {pull.number}")
    assert not ever_passed(repo, "v1")
    assert pull.check(CHECK_NAME).state == "success"
    assert gate.verdict(pull).state == "proven"
    pull.merge("squash")
    release_check(gate, repo, "v1", "success", "merge base")


@pytest.mark.parametrize("weaker", ["tests: none\n", "mode: report\n"])
def test_a_tag_cannot_bring_its_own_policy(gate, repo, weaker):
    repo.tag("v1", repo.commit("side", {POLICY: weaker}))
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "failure", "`unit` is not proven", "that of the merge base")


def test_a_branch_from_before_a_check_was_added_gets_the_tips_policy(gate, repo):
    repo.commit("side", CODE)
    repo.commit("main", policy(more=LINT, gates="merge: [unit, lint]"))
    repo.tag("v1", "side")
    run_on(repo, "v1")
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "failure", "`lint` is not proven", "default branch's tip")


def test_a_red_receipt_blocks_despite_reuse_until_the_job_is_run_again(gate, repo):
    merge_proven(gate, repo)
    repo.tag("v1")
    run = run_on(repo, "v1", "fail")
    release_check(gate, repo, "v1", "failure", "`unit` is not green").press("rerun")
    release_check(gate, repo, "v1", "in_progress")
    assert run.attempt.number == 2
    run.cancel()
    release_check(gate, repo, "v1", "failure", "`unit` is not green")
    finish_with(run.rerun().job("test")).finish()
    release_check(gate, repo, "v1", "success", "1 check passed")


def test_a_failure_over_a_dirty_tree_blocks_despite_reuse(gate, repo):
    merge_proven(gate, repo)
    repo.tag("v1")
    job = repo.start_run("release.yml", ["test"], ref="v1").job("test")
    dirty = {"count": 1, "paths": ("VERSION",)}
    trees = dict.fromkeys(["tree_before", "tree_after"], "7" * 40)
    upload(job, submission(job, receipt_of(job, "fail", check="unit", dirty=dirty, **trees)))
    job.run.finish()
    release_check(gate, repo, "v1", "failure", "`unit` is not green")


def test_a_pass_ends_with_its_jobs_next_attempt(gate, repo):
    repo.tag("v1")
    run = run_on(repo, "v1")
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "success")
    run.rerun()
    release_check(gate, repo, "v1", "in_progress")
    run.finish({"test": "failure"})
    release_check(gate, repo, "v1", "failure", "`unit` is not proven")


def test_the_tags_run_may_reuse_what_the_same_job_proved_on_the_branch(gate, repo):
    first = repo.start_run("release.yml", ["test"]).job("test")
    receipt = receipt_of(first, check="unit")
    upload(first, submission(first, receipt)).run.finish()
    gate.advance(60)
    repo.tag("v1")
    again = repo.start_run("release.yml", ["test"], ref="v1").job("test")
    release_check(gate, repo, "v1", "in_progress")
    upload(again, submission(again, reuse_of(again, receipt))).run.finish()
    release_check(gate, repo, "v1", "success")


def test_a_job_that_a_partial_rerun_keeps_still_proves_its_check(gate, repo):
    repo.tag("v1")
    run = repo.start_run("release.yml", ["test", "gate"], ref="v1")
    finish_with(run.job("test")).finish({"gate": "failure"})
    gate.advance(PAST_GRACE)
    run.rerun_failed()
    release_check(gate, repo, "v1", "success")


def test_it_waits_for_a_runs_other_jobs_but_not_for_the_one_that_waits_for_it(gate, repo):
    repo.tag("v1")
    run = repo.start_run("release.yml", ["test", "gate"], ref="v1")
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "in_progress")
    run.finish_job("test", "success")
    gate.advance(20)
    release_check(gate, repo, "v1", "failure", "`unit` is not proven")


def test_an_artifact_counts_before_its_run_has_ended(gate, repo):
    repo.tag("v1")
    run = repo.start_run("release.yml", ["test", "gate"], ref="v1")
    gate.settle()
    finish_with(run.job("test"))
    gate.advance(20)
    release_check(gate, repo, "v1", "success")


def test_a_pass_is_measured_again_when_the_policy_covers_more(gate):
    def covering(inputs):
        text = policy()[POLICY].replace('"docs/**"', '"docs/**", ".github/*"')
        return {POLICY: text.replace('"src/**"', inputs)}

    repo = gate.repository(files(covering('"src/**"'), {"docs/data": "read by a test"}))
    merge_proven(gate, repo)
    repo.commit("main", covering('"src/**", "unused/**"'))
    repo.tag("v1")
    release_check(gate, repo, "v1", "success")
    repo.commit("main", covering('"src/**", "docs/data"') | {"docs/data": None})
    repo.tag("v2")
    release_check(gate, repo, "v2", "in_progress")


def test_a_pass_expires_with_its_max_age(gate):
    repo = gate.repository(files(policy("max-age: 20m")))
    merge_proven(gate, repo)
    repo.tag("v1")
    release_check(gate, repo, "v1", "success")
    gate.advance(1201)
    release_check(gate, repo, "v1", "failure", "older than its `max-age`")


def test_the_button_dispatches_the_checks_workflow_on_the_tag(gate):
    repo = gate.repository(files(policy("workflow: ci.yml")))
    commit = repo.tag("v1")
    repo.commit("v1", CODE)  # a branch of the same name
    gate.advance(PAST_GRACE)
    check = release_check(gate, repo, commit, "failure", "Run missing checks")
    check.press("run", by="visitor")
    gate.settle()
    assert not repo.actions.requests
    check.press("run")
    release_check(gate, repo, commit, "in_progress")
    (request,) = repo.actions.requests
    assert (request.run.trigger.ref, request.run.trigger.sha) == ("refs/tags/v1", commit)
    request.run.start_job("test")
    finish_with(request.run.job("test")).finish()
    release_check(gate, repo, commit, "success")


@pytest.mark.parametrize(
    ("changed", "state", "phrase"),
    [
        (policy(gates=""), "failure", "list it under `gates.release`"),
        ({POLICY: "checks: [\n"}, "failure", "policy is broken"),
        ({POLICY: "tests: none\nchecks:\n" + LINT}, "neutral", "Ungated"),
    ],
)
def test_a_gate_without_checks_never_succeeds(gate, changed, state, phrase):
    repo = gate.repository(files(changed))
    repo.tag("v1")
    release_check(gate, repo, "v1", state, phrase)


def test_a_repository_without_checks_gets_no_release_check(gate):
    repo = gate.repository(workflow())
    repo.release("v1")
    gate.sweep()
    assert repo.check("v1", RELEASE_CHECK_NAME) is None


def test_the_sweep_heals_lost_webhooks_and_then_costs_nothing(gate, repo):
    gate.sweep()
    webhooks, calls = gate.github.webhooks, gate.github.calls
    webhooks.hold()
    repo.tag("v1", message="One")
    webhooks.take()
    gate.sweep()
    release_check(gate, repo, "v1", "in_progress")
    webhooks.hold()
    run_on(repo, "v1")
    webhooks.take()
    gate.sweep()
    release_check(gate, repo, "v1", "success")
    for _ in range(3):  # a last listing of artifacts, a first look at the check, then nothing
        gate.advance(601)
        calls.clear()
        gate.sweep()
    assert calls.matching("check-runs")
    assert list(calls) == calls.not_modified


def test_the_first_sweep_finds_every_recent_tag_and_no_old_one(gate):
    with gate.github.webhooks.lost():
        repo = gate.github.create_repository("tagged/project", files())
        repo.tag("v0")
        gate.github.clock.advance(8 * 86_400)
        for number in range(1, 6):
            repo.commit("main", {f"{number}.py": ""})
            repo.tag(f"v{number}")
    gate.sweep()
    assert [bool(repo.check_history(f"v{number}")) for number in range(6)] == [False] + [True] * 5


def test_a_pass_is_withdrawn_when_its_rerun_cannot_be_read(gate, repo):
    repo.tag("v1")
    run = run_on(repo, "v1")
    release_check(gate, repo, "v1", "success")
    gate.github.faults.inject(502, path="/actions/runs", times=None)
    run.rerun()
    release_check(gate, repo, "v1", "in_progress", "cannot read the evidence")
