"""Tags and deployments whose commit, jobs or runs are not what they seem at first sight."""

import pytest
from sqlmodel import delete

from tests.support.scenarios import DOCS, MORE_CODE, PAST_GRACE, POLICY, workflow
from tests.support.stages import (
    ACTION,
    UNIT,
    ask,
    ever_passed,
    files,
    finish_with,
    merge_proven,
    policy,
    release_check,
    run_on,
)
from tests.support.submissions import post, receipt_of, run_check, submission
from truegreen_app.gates.stages import gather
from truegreen_app.service.sweep import stages as sweep
from truegreen_app.store.evidence.evidence import EvidenceRow

RULE = "/deployment_protection_rule"
LEGS = ["test (a)", "test (b)"]
MAIN = workflow("main.yml", on="push", test=UNIT | {"strategy": {"matrix": {"os": ["a", "b"]}}})
DEPLOY = workflow("deploy.yml", on="push", deploy={"environment": "production"})
STRICTER = policy(more="  lint: {run: ruff check, kind: lint}", gates="merge: [unit, lint]")


@pytest.fixture
def repo(gate):
    repo = gate.repository(files(MAIN, DEPLOY))
    merge_proven(gate, repo)
    return repo


def deploy(gate, repo, **options):
    deployment = repo.start_run("deploy.yml", ["deploy"], **options).request_deployment()
    gate.settle()
    return deployment


def one_leg_passed(repo):
    return finish_with(repo.start_run("main.yml", LEGS).job(LEGS[0]))


@pytest.mark.parametrize("method", ["merge", "rebase"])
@pytest.mark.parametrize("weaker", ["tests: none\n", policy()[POLICY].replace("pytest", "'true'")])
def test_a_commit_from_inside_a_merged_pull_request_cannot_judge_itself(gate, repo, method, weaker):
    pull = repo.open_pull_request(MORE_CODE | {POLICY: weaker})
    middle = pull.head
    pull.push(policy())
    run_check(pull)
    repo.commit("main", DOCS)
    merged = pull.merge(method)
    if method == "rebase":
        (middle,) = repo.objects.commit(merged).parents
    repo.tag("v1", middle)
    if "checks" in weaker:
        run_on(repo, "v1")
    deployment = deploy(gate, repo, sha=middle)
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "failure", "never the tip", "Use a newer commit")
    assert deployment.state == "rejected"
    assert not ever_passed(repo, "v1")
    repo.tag("v2", merged)
    release_check(gate, repo, "v2", "success")


@pytest.mark.parametrize("landed_by", ["merge", "rebase", "push"])
def test_a_former_tip_keeps_its_own_command(gate, repo, landed_by):
    if landed_by == "push":
        commit = repo.commit("main", MORE_CODE)
    else:
        commit = repo.open_pull_request(MORE_CODE).merge(landed_by)
    repo.commit("main", {POLICY: policy()[POLICY].replace("pytest", "pytest -q")})
    repo.tag("v1", commit)
    run_on(repo, "v1")
    release_check(gate, repo, "v1", "success", "this commit's own")


@pytest.mark.parametrize("old", [{POLICY: "tests: none\n"}, policy()], ids=["none", "fewer"])
def test_an_old_commit_does_not_escape_a_newer_check(gate, repo, old):
    commit = repo.commit("main", old | DOCS)
    repo.commit("main", STRICTER)
    repo.tag("v1", commit)
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "failure", "`lint` is not proven", "Use a newer commit")
    repo.tag("v2")
    job = repo.start_run("release.yml", ["test"], ref="v2").job("test")
    post(gate, job, submission(job, receipt_of(job, check="lint")))
    finish_with(job).finish()
    release_check(gate, repo, "v2", "success")


def test_a_rollback_to_what_was_proven_outlasts_a_newer_check(gate, repo):
    first = deploy(gate, repo)
    first.run.finish()
    repo.commit("main", STRICTER)
    assert deploy(gate, repo, sha=first.run.trigger.sha).state == "approved"


def deploying(step, event):
    return workflow("deploy.yml", on=event, deploy={"environment": "production", "steps": [step]})


def checkout(**inputs):
    return {"uses": "actions/checkout@v4", "with": inputs}


OTHER_ARTIFACTS = {"run-id": "${{ github.event.workflow_run.id }}"}


@pytest.mark.parametrize(
    ("event", "step", "state"),
    [
        ("issue_comment", checkout(ref="${{ steps.branch.outputs.sha }}"), "rejected"),
        ("issue_comment", {"run": "gh pr checkout 7 && ./deploy"}, "rejected"),
        ("workflow_run", checkout(ref="${{ github.event.workflow_run.head_sha }}"), "rejected"),
        (
            "workflow_run",
            {"uses": "actions/download-artifact@v4", "with": OTHER_ARTIFACTS},
            "rejected",
        ),
        ("workflow_dispatch", checkout(ref="${{ inputs.version }}"), "rejected"),
        ("workflow_run", checkout(), "approved"),
        ("workflow_run", checkout(ref="${{ github.sha }}"), "approved"),
        ("workflow_run", checkout(repository="acme/charts", ref="main"), "approved"),
        ("workflow_run", {"uses": "actions/download-artifact@v4"}, "approved"),
        ("push", checkout(ref="gh-pages", path="site"), "approved"),
        ("push", checkout(ref="${{ inputs.version || github.ref }}"), "approved"),
    ],
)
def test_a_run_that_may_ship_other_code_is_rejected(gate, event, step, state):
    repo = gate.repository(files(deploying(step, event)))
    merge_proven(gate, repo)
    (decision,) = deploy(gate, repo, event=event).decisions
    assert decision.state == state
    assert ("`mode: wait`" in decision.comment) == (state == "rejected")


def test_such_a_run_can_wait_for_the_commit_that_it_ships(gate):
    repo = gate.repository(files(deploying(checkout(ref="topic"), "issue_comment")))
    merge_proven(gate, repo)
    proven, unproven = repo.commit("topic", DOCS), repo.commit("other", MORE_CODE)
    job = repo.start_run("deploy.yml", ["deploy"], event="issue_comment").job("deploy")
    assert ask(gate, job, "deployment", commit=proven)["state"] == "proven"
    assert ask(gate, job, "deployment", commit=unproven)["state"] == "waiting"


@pytest.mark.parametrize("follows", [None, DOCS], ids=["same commit", "docs follow"])
@pytest.mark.parametrize(("outcome", "state"), [("pass", "approved"), ("fail", "rejected")])
def test_every_leg_under_way_is_awaited(gate, repo, follows, outcome, state):
    run = one_leg_passed(repo)
    if follows:
        repo.commit("main", follows)
    repo.tag("v1")
    deployment = deploy(gate, repo)
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "in_progress", "`test (b)`")
    assert deployment.state == "pending"
    finish_with(run.job(LEGS[1]), outcome).finish()
    gate.advance(60)
    assert deployment.state == state
    assert ever_passed(repo, "v1") == (outcome == "pass")


def test_a_job_that_is_not_listed_yet_is_awaited_unless_it_follows_the_deployment(gate):
    jobs = {
        "build": {},
        "test": UNIT | {"needs": "build"},
        "deploy": {"environment": "production"},
        "again": {"needs": "deploy", "steps": [{"uses": ACTION}]},
    }
    repo = gate.repository(files(workflow("deploy.yml", on="push", **jobs)))
    merge_proven(gate, repo)
    run = repo.start_run("deploy.yml", ["build", "deploy"])
    deployment = run.request_deployment()
    gate.advance(PAST_GRACE)
    assert deployment.state == "pending"
    run.start_job("test")
    run.finish_job("build", "success")
    finish_with(run.job("test"))
    run.set_status("waiting")
    gate.advance(60)
    assert deployment.state == "approved"


@pytest.mark.parametrize("ending", ["zero_tests", "timed_out", "cancelled"])
def test_a_docs_commit_does_not_hide_a_leg_that_never_passed(gate, repo, ending):
    run = one_leg_passed(repo)
    if ending == "zero_tests":
        finish_with(run.job(LEGS[1]), ending).finish()
    else:
        run.finish({LEGS[1]: ending})
    repo.commit("main", DOCS)
    repo.tag("v1")
    deployment = deploy(gate, repo)
    gate.advance(PAST_GRACE)
    check = release_check(gate, repo, "v1", "failure", "`unit`")
    assert deployment.state == "rejected"
    assert not ever_passed(repo, "v1")
    if ending == "zero_tests":
        run.job(LEGS[1]).rerun()
    else:
        check.press("rerun")
    gate.settle()
    finish_with(run.job(LEGS[1])).finish()
    release_check(gate, repo, "v1", "success")
    assert deploy(gate, repo).state == "approved"


def test_deleting_the_failed_run_unblocks_nothing(gate, repo):
    run = one_leg_passed(repo).finish({LEGS[1]: "timed_out"})
    repo.tag("v1")
    release_check(gate, repo, "v1", "failure", "`test (b)`")
    run.delete()
    gate.advance(PAST_GRACE)
    repo.tag("v2")
    release_check(gate, repo, "v2", "failure", "`test (b)`")


def test_the_sweep_finds_a_waiting_run_behind_many_newer_ones(gate, repo, monkeypatch):
    monkeypatch.setattr(sweep, "RECENT_RUNS", 1)
    with gate.github.webhooks.lost():
        deployment = repo.start_run("deploy.yml", ["deploy"]).request_deployment()
        repo.run("deploy.yml", {"deploy": "skipped"})
    gate.sweep()
    assert deployment.state == "approved"


def test_a_failed_job_that_runs_no_check_holds_nothing_back(gate):
    setup = {".github/actions/setup/action.yml": "runs: {using: composite, steps: []}\n"}
    steps = [{"uses": "./.github/actions/setup"}, {"uses": ACTION, "with": {"run": "make docs"}}]
    repo = gate.repository(files(setup, workflow("main.yml", on="push", docs={"steps": steps})))
    merge_proven(gate, repo)
    repo.run("main.yml", {"docs": "failure"})
    repo.tag("v1")
    release_check(gate, repo, "v1", "success")


@pytest.mark.parametrize("follows", [None, DOCS], ids=["same commit", "docs follow"])
@pytest.mark.parametrize("path", ["artifacts", "jobs"])
@pytest.mark.parametrize(("outcome", "state"), [("pass", "approved"), ("fail", "rejected")])
def test_a_run_that_answers_404_is_read_again(gate, repo, follows, path, outcome, state):
    with gate.github.webhooks.lost():
        run = finish_with(one_leg_passed(repo).job(LEGS[1]), outcome).finish()
    gate.github.clock.advance(600)
    if follows:
        repo.commit("main", follows)
    gate.settle()
    gate.github.faults.inject(404, path=f"/runs/{run.id}/{path}", times=2)
    deployment = deploy(gate, repo)
    gate.advance(PAST_GRACE)
    assert deployment.state == state


def test_a_run_that_starts_while_the_facts_are_read_is_noticed(gate, repo, monkeypatch):
    bind, started = gather._bind_synced, []

    def start_a_run(*arguments):
        if not started:
            with gate.github.webhooks.lost():
                started.append(repo.start_run("main.yml", LEGS))
        bind(*arguments)

    monkeypatch.setattr(gather, "_bind_synced", start_a_run)
    repo.tag("v1")
    release_check(gate, repo, "v1", "in_progress", "`test (a)`")
    assert not ever_passed(repo, "v1")


@pytest.mark.parametrize("conclusion", ["failure", "success"])
def test_a_lost_red_receipt_unblocks_nothing(gate, repo, conclusion):
    run = one_leg_passed(repo)
    red = receipt_of(job := run.job(LEGS[1]), "fail", check="unit")
    assert post(gate, job, submission(job, red)).is_success
    run.finish({LEGS[1]: conclusion})
    gate.settle()
    with gate.service.database.writing() as session:
        session.exec(delete(EvidenceRow).filter_by(id=red.id))
    repo.tag("v1")
    release_check(gate, repo, "v1", "failure", "`test (b)` of `main.yml` has not passed `unit`")
    gate.advance(1)
    finish_with(one_leg_passed(repo).job(LEGS[1])).finish()
    release_check(gate, repo, "v1", "success")


@pytest.mark.parametrize("status", [404, 422])
def test_an_answer_that_github_refuses_is_recorded_only_once_it_is_taken(gate, repo, status):
    gate.github.faults.inject(status, path=RULE, times=None)
    deployment = deploy(gate, repo)
    assert (deployment.state, gate.events(repo, "deployment_decided")) == ("pending", [])
    gate.github.faults.clear()
    gate.advance(60)
    assert deployment.state == "approved"
    assert [each["decision"] for each in gate.events(repo, "deployment_decided")] == ["approved"]


def test_an_approval_that_was_refused_is_not_sent_again_after_a_failure(gate, repo):
    gate.github.faults.inject(422, path=RULE, times=None)
    deployment = deploy(gate, repo)
    finish_with(one_leg_passed(repo).job(LEGS[1]), "fail").finish()
    gate.settle()
    gate.github.faults.clear()
    gate.advance(60)
    assert [each.state for each in deployment.decisions] == ["rejected"]


def test_a_cancelled_run_is_not_answered_for_ever(gate, repo):
    gate.github.faults.inject(422, path=RULE, times=None)
    deploy(gate, repo).run.cancel()
    gate.advance(60)
    gate.github.calls.clear()
    gate.advance(600)
    assert not gate.github.calls.matching(RULE)
    assert not gate.events(repo, "deployment_decided")


@pytest.mark.parametrize(("command", "answer"), [("pytest", "pending"), ("make docs", "approved")])
def test_a_running_leg_that_gives_the_checks_command_is_awaited(gate, command, answer):
    step = {"uses": ACTION, "with": {"run": command}}
    repo = gate.repository(files(workflow("main.yml", on="push", test={"steps": [step]}), DEPLOY))
    merge_proven(gate, repo)
    job = repo.start_run("main.yml", ["test"]).job("test")
    deployment = deploy(gate, repo)
    assert deployment.state == answer
    finish_with(job).finish()
    gate.settle()
    assert deployment.state == "approved"
