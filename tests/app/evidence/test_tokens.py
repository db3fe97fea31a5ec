"""`POST /api/v1/receipts`, with tokens that the simulated issuer really signs."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import jwt
import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError
from sqlmodel import select

from tests.support.submissions import FILES, post, receipt_of, started_job, submission, upload
from truegreen_app.background.job import BackgroundJob, BackgroundKind
from truegreen_app.evidence.issuer import COOLDOWN, MAX_AGE, RETRY_AFTER
from truegreen_app.evidence.lookup import misses_evidence
from truegreen_app.gather.receipts.source import EvidenceQuery
from truegreen_app.store.evidence.tokens import SpentTokenRow, spend_token
from truegreen_core.exchange.submission import MAX_SUBMISSION_BYTES
from truegreen_simulator import keys


@pytest.fixture
def job(gate):
    job = started_job(gate.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"}))
    gate.settle()
    return job


def answer(reply):
    return reply.status_code, reply.json().get("error", {}).get("code")


def accepted(gate, job):
    return gate.events(job.run.repository, "receipt_accepted")


def test_each_bad_token_is_refused_with_its_cause(gate, job):
    sent, now = submission(job, receipt_of(job)), int(time.time())

    def token(**changed):
        return gate.github.oidc.token(job, **{"aud": gate.url} | changed)

    claims = jwt.decode(token(), options={"verify_signature": False})
    header = {"kid": gate.github.oidc.key_ids[-1]}
    cases = [
        ("", 401, "token-missing"),
        ("not.a.token", 401, "token-invalid"),
        (jwt.encode(claims, None, "none", header), 401, "token-invalid"),
        (jwt.encode(claims, "s" * 32, "HS256", header), 401, "token-invalid"),
        (jwt.encode(claims, gate.github.app.private_key, "RS256", header), 401, "token-invalid"),
        (jwt.encode(claims, keys.rsa_key(header["kid"]), "RS256"), 401, "token-invalid"),
        (token(iss=f"{gate.github.url}/another"), 401, "token-invalid"),
        (token(jti=None), 401, "token-invalid"),
        (token(exp=None), 401, "token-invalid"),
        (token(repository_id="1e99"), 401, "token-invalid"),
        (token(aud=f"{gate.url}/another"), 401, "token-audience"),
        (token(aud=[gate.url, "another"]), 401, "token-audience"),
        (token(exp=now - 60), 401, "token-expired"),
        (token(repository_owner_id="999999"), 401, "token-run-mismatch"),
        (token(sha=job.run.repository.tip("main")), 401, "token-run-mismatch"),
        (token(event_name="push"), 401, "token-run-mismatch"),
        (token(workflow_ref="a/b/.github/workflows/x.yml@main"), 401, "token-run-mismatch"),
        (token(repository_id="999999"), 403, "repository-not-installed"),
        (token(run_attempt="2"), 422, "receipt-other-attempt"),
        (token(check_run_id="999999"), 422, "receipt-other-job"),
    ]

    answers = [answer(post(gate, job, sent, each)) for each, _, _ in cases]

    assert answers == [(status, code) for _, status, code in cases]
    assert accepted(gate, job) == []


def test_a_run_of_another_repository_is_unknown(gate, job):
    foreign = started_job(gate.repository(FILES).open_pull_request({"a": "a"})).run.id
    token = gate.github.oidc.token(job, gate.url, run_id=str(foreign))

    reply = post(gate, job, submission(job, receipt_of(job), run_id=foreign), token)

    assert answer(reply) == (503, "github-behind")


def test_of_simultaneous_uses_of_a_token_one_counts_even_within_the_leeway(gate, job):
    token = gate.github.oidc.token(job, gate.url, exp=int(time.time()) - 1)
    submissions = [submission(job, receipt_of(job)) for _ in range(6)]

    with ThreadPoolExecutor(6) as pool:
        answers = sorted(pool.map(lambda each: answer(post(gate, job, each, token)), submissions))

    assert answers == [(200, None)] + [(401, "token-replayed")] * 5
    assert len(accepted(gate, job)) == 1


def test_only_tokens_that_are_long_expired_are_forgotten(gate):
    now = datetime.now(UTC)
    with gate.service.queue.transaction() as work:
        spend_token(work.session, "pruning", "old", now - timedelta(hours=2))
        spend_token(work.session, "pruning", "just expired", now - timedelta(seconds=40))
        work.enqueue(BackgroundJob(BackgroundKind.TIDY))
    gate.settle()

    with gate.service.database.reading() as session:
        kept = session.exec(select(SpentTokenRow.jti).filter_by(issuer="pruning")).all()
    assert kept == ["just expired"]


def test_a_receipt_is_stored_once_and_its_id_never_changes_hands(gate, job):
    receipt = receipt_of(job, "fail")
    sent = submission(job, receipt)
    news = [post(gate, job, sent).json()["receipts"][0]["is_new"] for _ in range(2)]
    upload(job, sent)
    rewritten = submission(job, receipt_of(job), receipt_of(job, id=receipt.id))
    other_job = job.run.start_job("lint")

    assert news == [True, False]
    assert answer(post(gate, job, rewritten)) == (409, "receipt-id-taken")
    assert answer(post(gate, other_job, submission(other_job, receipt))) == (
        409,
        "receipt-id-taken",
    )
    job.run.finish()
    assert [each["outcome"] for each in accepted(gate, job)] == ["fail"]
    assert gate.events(job.run.repository, "artifact_refused") == []


def test_a_new_key_is_fetched_once_and_a_withdrawn_one_ages_out(gate, job):
    issuer, sent = gate.github.oidc, submission(job, receipt_of(job))
    assert answer(post(gate, job, sent)) == (200, None)
    gate.advance(COOLDOWN.total_seconds())
    old = [issuer.token(job, gate.url) for _ in range(2)]
    issuer.rotate_key()
    fetches = issuer.key_set_requests
    unknown = jwt.encode(
        {"iss": gate.github.oidc_issuer}, gate.github.app.private_key, "RS256", {"kid": "x"}
    )

    assert answer(post(gate, job, sent)) == (200, None)
    assert answer(post(gate, job, sent, unknown)) == (401, "token-invalid")
    assert issuer.key_set_requests == fetches + 1

    del issuer.key_ids[:-1]
    assert answer(post(gate, job, sent, old[0])) == (200, None)
    gate.advance(MAX_AGE.total_seconds())
    assert answer(post(gate, job, sent, old[1])) == (401, "token-invalid")


def test_an_issuer_that_gives_no_keys_is_an_outage_and_is_not_hammered(gate, job):
    issuer, sent = gate.github.oidc, submission(job, receipt_of(job))
    token, key_ids, fetches = issuer.token(job, gate.url), issuer.key_ids, issuer.key_set_requests
    gate.advance(MAX_AGE.total_seconds())
    issuer.key_ids = []
    try:
        answers = [answer(post(gate, job, sent, token)) for _ in range(2)]
    finally:
        issuer.key_ids = key_ids
        gate.advance(RETRY_AFTER.total_seconds())

    assert answers == [(503, "issuer-unavailable")] * 2
    assert issuer.key_set_requests == fetches + 1
    assert answer(post(gate, job, sent, token)) == (200, None)


def test_an_outage_or_a_lag_at_github_asks_for_a_retry(gate, job):
    with gate.github.lagging(), gate.github.webhooks.lost():
        unlisted = job.run.start_job("late")
        lagging = post(gate, unlisted, submission(unlisted, receipt_of(unlisted)))
    gate.github.faults.inject(502, times=100)
    failing = post(gate, unlisted, submission(unlisted, receipt_of(unlisted)))

    assert answer(lagging) == (503, "github-behind")
    assert answer(failing) == (503, "github-unavailable")
    assert failing.headers["retry-after"] == "5"


def test_without_a_check_run_id_the_runner_names_the_job(gate, job):
    job.run.start_job("lint")
    token = gate.github.oidc.token(job, gate.url, check_run_id=None)

    post(gate, job, submission(job, receipt_of(job), check_run_id=None), token)

    assert accepted(gate, job)[0]["producer"]["job_id"] == job.id


def test_a_receipt_is_bound_before_its_pull_request_is_heard_of(gate):
    repo = gate.repository(FILES)
    with gate.github.webhooks.lost():
        pull = repo.open_pull_request({"src/app.py": "a = 2\n"})
        job = started_job(pull)
        assert answer(post(gate, job, submission(job, receipt_of(job, check="unit"))))[0] == 200
        job.run.finish()
    gate.sweep()

    assert gate.check(pull).state == "success"
    assert gate.facts(pull).evidence[0].pulls == (pull.number,)


def test_a_late_red_receipt_withdraws_the_pass(gate):
    pull = gate.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})
    job = started_job(pull)
    post(gate, job, submission(job, receipt_of(job, check="unit")))
    job.run.finish()
    assert gate.check(pull).state == "success"
    passed_on = gate.facts(pull)

    post(gate, job, submission(job, receipt_of(job, "fail")))

    with gate.service.database.reading() as session:
        assert misses_evidence(session, pull.repository.id, EvidenceQuery((), pull.head), passed_on)
    assert gate.check(pull).state == "failure"


def test_the_frame_answers_in_one_shape(gate, job):
    too_large = post(gate, job, b" " * (MAX_SUBMISSION_BYTES + 1))
    unknown = httpx.get(f"{gate.url}/api/v1/later", trust_env=False)

    assert answer(too_large) == (413, "body-too-large")
    assert answer(unknown) == (404, "route-unknown")


def test_without_a_public_address_artifacts_still_serve_and_link_the_job(gate, job, monkeypatch):
    monkeypatch.setattr(gate.service.settings, "public_url", "")
    sent = submission(job, receipt_of(job, check="unit"))
    assert answer(post(gate, job, sent)) == (503, "public-url-unset")

    upload(job, sent)
    job.run.finish()

    facts = gate.facts(job.run.repository.pulls[1])
    assert facts.evidence[0].url == facts.runs[0].jobs[0].url != ""


def test_a_database_that_refuses_writes_spends_no_token(gate, job):
    token, sent = gate.github.oidc.token(job, gate.url), submission(job, receipt_of(job))

    def refuse(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO evidence"):
            raise OperationalError(statement, None, OSError("The disk is full."))

    engine = gate.service.database.engine
    event.listen(engine, "before_cursor_execute", refuse)
    try:
        assert answer(post(gate, job, sent, token)) == (503, "database-unavailable")
    finally:
        event.remove(engine, "before_cursor_execute", refuse)

    assert answer(post(gate, job, sent, token)) == (200, None)
