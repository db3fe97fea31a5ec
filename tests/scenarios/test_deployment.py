"""The protection rule is answered once, and post-deploy checks belong to one deployment."""

import json
import zlib
from dataclasses import replace

import pytest

from tests.support.scenarios import CODE, PAST_GRACE, workflow
from tests.support.stages import ACTION, UNIT, ask, files, finish_with, merge_proven, policy
from tests.support.submissions import post, receipt_of, run_check, submission
from truegreen_app.audit.replay import replay_ledger
from truegreen_app.gates.stages.protection import MAX_NOTES

RULE = "/deployment_protection_rule"
SMOKE = "  smoke: {run: pytest smoke, post-deploy: true}"
DEPLOY = workflow(
    "deploy.yml",
    on="push",
    test=UNIT,
    deploy={"environment": "production"},
    smoke={"needs": "deploy", "steps": [{"uses": ACTION, "with": {"check": "smoke"}}]},
)


@pytest.fixture
def repo(gate):
    return gate.repository(files(DEPLOY, policy(more=SMOKE, gates="deployment: [unit, smoke]")))


def deploy(gate, repo, environment="production", jobs=("deploy",), **options):
    deployment = repo.start_run("deploy.yml", jobs, **options).request_deployment(environment)
    gate.settle()
    return deployment


def smoke_job(run):
    run.start_job("smoke")
    return run.job("smoke")


def test_reused_evidence_approves_before_any_post_deploy_check_has_run(gate, repo):
    merge_proven(gate, repo)
    deployment = deploy(gate, repo)
    (decision,) = deployment.decisions
    assert decision.state == "approved"
    assert "Proven: 1 check reused" in decision.comment
    (event,) = gate.events(repo, "deployment_decided")
    assert (event["deployment_id"], event["decision"]) == (deployment.id, "approved")
    assert gate.ledger(repo)[event["verdict"] - 1].event["gate"] == "deployment"
    assert repo.check("main") is None
    replay = replay_ledger(gate.service.database, repo.id)
    verdicts = [e for e in gate.ledger(repo) if e.event["type"].endswith("verdict_reached")]
    assert (replay.replayed, replay.differences) == (len(verdicts), [])


def test_a_run_that_waits_for_the_answer_is_rejected_once_and_for_good(gate, repo):
    deployment = deploy(gate, repo)
    assert [each.state for each in deployment.decisions] == [None]
    gate.advance(PAST_GRACE)
    assert deployment.state == "rejected"
    assert "`unit` is not proven" in deployment.decisions[-1].comment
    finish_with(repo.start_run("deploy.yml", ["test"]).job("test")).finish()
    deployment.announce()
    gate.settle()
    assert len(gate.github.calls.matching(RULE)) == len(deployment.decisions) == 2
    assert deploy(gate, repo).state == "approved"


def test_it_waits_for_a_job_of_the_same_run_that_can_prove_the_check(gate, repo):
    deployment = deploy(gate, repo, jobs=("test", "deploy"))
    gate.advance(PAST_GRACE)
    assert deployment.state == "pending"
    finish_with(deployment.run.job("test"))
    gate.advance(60)
    assert deployment.state == "approved"


def test_a_red_receipt_rejects_at_once(gate, repo):
    merge_proven(gate, repo)
    run = finish_with(repo.start_run("deploy.yml", ["test", "deploy"]).job("test"), "fail")
    deployment = run.request_deployment()
    gate.settle()
    assert deployment.state == "rejected"


def test_an_unmerged_pull_requests_evidence_deploys_nothing(gate, repo):
    pull = repo.open_pull_request(CODE)
    run_check(pull)
    deployment = deploy(gate, repo, ref=pull.branch)
    gate.advance(PAST_GRACE)
    assert deployment.state == "rejected"


def test_post_deploy_checks_alone_prove_nothing_beforehand(gate):
    repo = gate.repository(files(DEPLOY, policy(more=SMOKE, gates="deployment: [smoke]")))
    (decision,) = deploy(gate, repo).decisions
    assert decision.state == "rejected"
    assert "list it under `gates.deployment`" in decision.comment


def test_notes_are_few_and_a_long_reason_is_cut_between_lines(gate):
    names = [f"a-check-with-a-rather-long-name-{n}" for n in range(30)]
    more = "\n".join(f"  {name}: {{run: pytest {name}}}" for name in names)
    repo = gate.repository(files(DEPLOY, policy(more=more, gates=f"merge: {json.dumps(names)}")))
    deployment = deploy(gate, repo)
    job = deployment.run.add_job("test")
    job.start()
    for name in names[: MAX_NOTES + 1]:
        assert post(gate, job, submission(job, receipt_of(job, check=name))).is_success
        gate.settle()
    job.finish("success")
    deployment.run.set_status("waiting")
    gate.advance(PAST_GRACE)
    assert [each.state for each in deployment.decisions] == [*[None] * MAX_NOTES, "rejected"]
    reason = deployment.decisions[-1].comment
    assert len(reason) <= 1024
    assert reason.endswith(" more")
    assert reason.count("`") % 2 == 0


@pytest.mark.parametrize("fault", [502, "drop"])
def test_an_answer_that_fails_or_gets_no_reply_lands_once(gate, repo, fault):
    merge_proven(gate, repo)
    gate.github.faults.inject(fault, path=RULE)
    deployment = deploy(gate, repo)
    gate.sweep()
    assert [each.state for each in deployment.decisions] == ["approved"]
    assert len(gate.github.calls.matching(RULE)) == 2
    assert len(gate.events(repo, "deployment_decided")) == 1


def test_the_answer_goes_to_the_configured_api_whatever_the_callback_says(gate, repo):
    merge_proven(gate, repo)
    gate.github.webhooks.hold()
    deployment = repo.start_run("deploy.yml", ["deploy"]).request_deployment()
    (hook,) = (each for each in gate.github.webhooks.take() if each.event == RULE[1:])
    elsewhere = f"{gate.github.url}/elsewhere/actions/runs/{deployment.run.id}{RULE}"
    body = json.dumps(hook.payload | {"deployment_callback_url": elsewhere}).encode()
    gate.github.webhooks.deliver([replace(hook, compressed=zlib.compress(body))])
    gate.settle()
    assert deployment.state == "approved"
    assert not gate.github.calls.matching("elsewhere")


def test_the_sweep_finds_a_request_whose_webhook_was_lost(gate, repo):
    merge_proven(gate, repo)
    gate.github.webhooks.hold()
    deployment = repo.start_run("deploy.yml", ["deploy"]).request_deployment()
    gate.github.webhooks.take()
    gate.sweep()
    assert deployment.state == "approved"


def test_a_post_deploy_check_proves_its_own_deployment_and_no_other(gate, repo):
    merge_proven(gate, repo)
    first = deploy(gate, repo)
    job = smoke_job(first.run)
    assert ask(gate, first.run.job("deploy"), "post-deploy")["state"] == "waiting"
    finish_with(job, check="smoke").finish()
    verdict = ask(gate, job, "post-deploy")
    assert (verdict["state"], verdict["deployment"]) == ("proven", f"production/{first.id}")

    second = deploy(gate, repo)
    second.run.finish()
    gate.advance(PAST_GRACE)
    verdict = ask(gate, second.run.job("deploy"), "post-deploy")
    assert (verdict["state"], verdict["deployment"]) == ("blocked", f"production/{second.id}")
    assert "only for the deployment that it ran on" in json.dumps(verdict)
    assert ask(gate, job, "post-deploy", deployment=first.id)["state"] == "proven"


def test_a_failed_post_deploy_check_blocks_its_verdict_but_not_the_next_deployment(gate, repo):
    merge_proven(gate, repo)
    job = smoke_job(deploy(gate, repo).run)
    finish_with(job, "fail", "smoke").finish()
    assert ask(gate, job, "post-deploy")["state"] == "blocked"
    assert deploy(gate, repo).state == "approved"


def test_a_check_from_before_the_approval_or_from_another_run_is_bound_to_nothing(gate, repo):
    deployment = deploy(gate, repo)
    early = smoke_job(deployment.run)
    assert post(gate, early, submission(early, receipt_of(early, check="smoke"))).is_success
    other = repo.start_run("deploy.yml", ["test", "smoke"])
    finish_with(other.job("test"))
    gate.advance(60)
    assert deployment.state == "approved"
    finish_with(other.job("smoke"), check="smoke").finish()
    deployment.run.finish()
    gate.advance(PAST_GRACE)
    assert ask(gate, early, "post-deploy")["state"] == "blocked"


def test_among_several_environments_only_the_token_tells_which_was_checked(gate, repo):
    merge_proven(gate, repo)
    run = deploy(gate, repo, "staging").run
    run.request_deployment("production")
    gate.settle()
    job = smoke_job(run)
    token = gate.github.oidc.token(job, gate.url, environment="staging")
    assert post(gate, job, submission(job, receipt_of(job, check="smoke")), token).is_success
    finish_with(job, check="smoke").finish()
    gate.advance(PAST_GRACE)
    assert ask(gate, job, "post-deploy", environment="staging")["state"] == "proven"
    assert ask(gate, job, "post-deploy", environment="production")["state"] == "blocked"
