"""Who may ask for a gate's verdict, and that an answer is never an outdated one."""

import pytest
from sqlmodel import update

from tests.support.scenarios import CODE, PAST_GRACE, workflow
from tests.support.stages import ask, files, get, merge_proven, release_check, run_on
from tests.support.submissions import run_check
from truegreen_app.audit.attachments import check_attachments
from truegreen_app.store.gates.stage_verdicts import StageVerdictRow
from truegreen_core.exchange.gates import JOB_VERDICT_ROUTE


@pytest.fixture
def repo(gate):
    return gate.repository(files())


def as_user(gate, repo, login, /, **query):
    path = f"/api/v1/repos/{repo.full_name}/verdict"
    reply = get(gate, path, gate.github.user_token(login), **{"commit": repo.tip()} | query)
    gate.settle()
    return reply.json()


def test_a_writer_starts_an_evaluation_that_any_reader_may_then_read(gate, repo):
    merge_proven(gate, repo)
    repo.collaborators["reader"] = "read"
    assert as_user(gate, repo, "reader", gate="release")["error"]["code"] == "write-access-needed"
    assert as_user(gate, repo, "author", gate="release")["state"] == "waiting"
    verdict = as_user(gate, repo, "reader", gate="release")
    assert (verdict["state"], verdict["commit"]) == ("proven", repo.tip())


def test_a_repository_without_checks_is_told_what_to_add_when_it_asks(gate):
    repo = gate.repository(workflow())
    verdict = ask(gate, repo.start_run("ci.yml", ["test"]).job("test"), "release")
    assert verdict["state"] == "blocked"
    release_check(gate, repo, "main", "failure", "list it under `gates.release`")


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ({"gate": "task"}, "query-invalid"),
        ({"gate": "release", "commit": "main"}, "query-invalid"),
        ({"gate": "release", "commit": "0" * 40}, "commit-unknown"),
        ({"gate": "merge"}, "commit-not-a-head"),
        ({"gate": "post-deploy", "environment": "production"}, "deployment-unknown"),
    ],
)
def test_a_question_without_an_answer_is_refused(gate, repo, query, code):
    path = f"/api/v1/repos/{repo.full_name}/verdict"
    reply = get(gate, path, gate.github.user_token("author"), **{"commit": repo.tip()} | query)
    assert reply.json()["error"]["code"] == code


def test_a_pull_requests_job_reads_the_merge_verdict_of_its_head(gate, repo):
    pull = repo.open_pull_request(CODE)
    run_check(pull)
    (run,) = repo.actions.runs.values()
    verdict = ask(gate, run.job("test"), "merge")
    assert (verdict["state"], verdict["commit"]) == ("proven", pull.head)


def test_a_jobs_token_serves_once_and_only_for_this_app(gate, repo):
    job = repo.start_run("release.yml", ["gate"]).job("gate")
    token, foreign = (gate.github.oidc.token(job, audience) for audience in (gate.url, "other"))
    replies = [get(gate, JOB_VERDICT_ROUTE, t, gate="release") for t in (token, token, foreign)]
    codes = [reply.json().get("error", {}).get("code") for reply in replies]
    assert codes == [None, "token-replayed", "token-audience"]


def test_the_gate_does_not_wait_for_a_job_that_asks_even_if_its_file_does_not_show_it(gate, repo):
    repo.tag("v1")
    job = repo.start_run("ci.yml", ["test"], ref="v1").job("test")
    gate.advance(PAST_GRACE)
    release_check(gate, repo, "v1", "in_progress")
    assert ask(gate, job, "release")["state"] == "blocked"


def test_a_pass_is_not_told_while_its_renewal_fails(gate, repo):
    repo.tag("v1")
    run = run_on(repo, "v1")
    release_check(gate, repo, "v1", "success")
    gate.github.faults.inject(502, path="/actions/runs", times=None)
    run.rerun()
    gate.settle(retries=0)
    path = f"/api/v1/repos/{repo.full_name}/verdict"
    reply = get(gate, path, gate.github.user_token("author"), gate="release", commit=repo.tip())
    assert reply.json()["state"] == "waiting"


def test_the_ledger_vouches_for_a_stored_release_verdict(gate, repo):
    repo.tag("v1")
    entries = gate.ledger(repo)
    with gate.service.database.writing() as session:
        assert list(check_attachments(session, repo.id, entries)) == []
        session.exec(
            update(StageVerdictRow).filter_by(repository_id=repo.id).values(state="proven")
        )
        assert len(list(check_attachments(session, repo.id, entries))) == 1
