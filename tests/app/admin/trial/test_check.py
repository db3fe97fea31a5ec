"""`truegreen-app check`: its answers, what it cannot see, and its errors."""

import os
import socket

import pytest

from tests.support.receipts import listed
from tests.support.scenarios import CODE, FAIL, PASS, POLICY, WEAKER, workflow
from tests.support.submissions import FILES, receipt_of, run_check, started_job, submission, upload
from tests.support.trial import DAY


@pytest.fixture
def pull(person):
    return person.repository().open_pull_request(CODE)


@pytest.mark.parametrize(
    ("jobs", "code", "shown"),
    [(PASS, 0, "Proven: 1 job passed"), (FAIL, 10, "Do: Fix the failure"), (None, 10, "Waiting")],
)
def test_it_prints_what_the_check_would_say(person, pull, jobs, code, shown):
    if jobs:
        pull.run("ci.yml", jobs)

    result = person.run("check", "https://github.com/acme/shop/pull/1/files#diff-1")

    assert (result.code, shown in result.out) == (code, True)


def test_another_policy_can_be_tried(person, tmp_path):
    repo = person.repository(workflow() | {POLICY: "mode: enforce"})
    pull = repo.open_pull_request(CODE)
    pull.run("ci.yml", FAIL)
    (tmp_path / "p.yml").write_bytes(b"\xef\xbb\xbfmode: report\r\n")

    assert person.verdict(pull) == ("blocked", "job-failed")
    assert person.verdict(pull, "--policy", tmp_path / "p.yml") == ("unproven", "job-failed")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [("locked: [mode]", "blocked"), ("locked: []", "unproven"), ("locked: [mood]", "unknown")],
)
def test_it_reads_the_organisations_file(person, text, verdict):
    repo = person.repository(workflow() | {POLICY: "mode: report"})
    repo.github.create_repository("acme/.github", {".github/truegreen-org.yml": text})
    pull = repo.open_pull_request(CODE)
    pull.run("ci.yml", FAIL)

    assert person.check(pull)["verdict"] == verdict


@pytest.mark.parametrize(("outcome", "verdict"), [("pass", "proven"), ("zero_tests", "blocked")])
def test_receipts_are_read_from_artifacts(person, outcome, verdict):
    pull = person.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})
    run_check(pull, outcome)

    assert person.check(pull)["verdict"] == verdict
    pull.merge("squash")
    assert person.check(pull)["verdict"] == verdict


def run_tests(pull, tests):
    """Each name starts with `p` or `f`, for how it ended."""
    job = started_job(pull)
    outcome = "fail" if any(each[0] == "f" for each in tests) else "pass"
    receipt = receipt_of(job, outcome, check="unit", tests=listed({"tests/test_a.py": tests}))
    upload(job, submission(job, receipt))
    job.run.finish()


@pytest.mark.parametrize(("kept", "expected"), [(20, ("proven",)), (6, ("blocked", "tests-lost"))])
def test_tests_are_compared_with_the_artifacts_of_the_base(person, kept, expected):
    repo, tests = person.repository(FILES), [f"ptest_{n}" for n in range(20)]
    run_tests(first := repo.open_pull_request({"src/a.py": "1"}), tests)
    first.merge("squash")
    run_tests(pull := repo.open_pull_request({"src/b.py": "1"}), tests[:kept])

    assert person.verdict(pull) == expected
    pull.review()
    assert person.verdict(pull) == ("proven",)


@pytest.mark.parametrize(
    ("then", "expected"), [(["pa", "pb"], ("proven",)), (["pa"], ("blocked", "tests-lost"))]
)
def test_a_test_that_failed_on_an_earlier_commit_must_still_run(person, then, expected):
    pull = person.repository(FILES).open_pull_request({"src/a.py": "1"})
    run_tests(pull, ["pa", "fb"])
    pull.push({"src/a.py": "2"})
    run_tests(pull, then)

    assert person.verdict(pull) == expected


def test_an_expired_receipt_is_unknown(person):
    pull = person.repository(FILES).open_pull_request({"src/app.py": "a = 2\n"})
    run_check(pull, "pass")
    pull.merge()
    person.github.clock.advance(100 * DAY)

    assert person.verdict(pull) == ("unknown",)


def test_an_approval_that_the_reader_cannot_verify_is_unknown(person):
    pull = person.repository().open_pull_request(WEAKER)
    run = pull.run("ci.yml", PASS)
    pull.review()
    assert person.verdict(pull) == ("proven",)

    person.sign_in("visitor")
    assert person.run("check", "acme/shop#1").code == 2
    assert "write access" in person.check(pull)["not_checked"][0]

    run.rerun()
    run.finish(FAIL)
    assert person.verdict(pull) == ("blocked", "job-failed")


def test_an_override_may_have_been_taken(person, pull):
    pull.run("ci.yml", FAIL)
    pull.comment("/truegreen override the runner is down", by="admin")

    assert person.check(pull)["verdict"] == "unknown"


def test_a_token_that_cannot_read_check_runs_judges_the_rest(person):
    policy = {POLICY: "external: [{name: coverage, app: 254}]"}
    pull = person.repository(workflow() | policy).open_pull_request(CODE)
    run = pull.run("ci.yml", PASS)
    person.github.faults.inject(403, times=100, path="check-runs")
    assert person.verdict(pull) == ("unknown",)

    run.rerun()
    run.finish(FAIL)
    assert person.verdict(pull) == ("blocked", "job-failed")


def test_the_token_of_gh_is_used_when_no_variable_has_one(person, pull, monkeypatch, tmp_path):
    (tmp_path / "gh").write_text(f'#!/bin/sh\n[ "$1 $2" = "auth token" ] && echo {person.token}')
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GH_TOKEN", "")

    assert person.verdict(pull) == ("waiting", "workflow-awaited")


@pytest.fixture
def closed_port():
    """Ours for the whole test, and never listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize("command", [("check", "acme/shop#1"), ("backtest", "acme/shop")])
@pytest.mark.parametrize(
    "cause",
    [
        "No GitHub token",
        "Copy it again",
        "has expired",
        "may not read",
        "has no repository acme/shop",
        "did not answer",
        "rate limit",
    ],
)
def test_each_fault_gets_one_clear_message(person, monkeypatch, closed_port, command, cause):
    person.merge(person.repository(private=True))
    github, setenv = person.github, monkeypatch.setenv
    {
        "No GitHub token": lambda: (setenv("GH_TOKEN", ""), setenv("PATH", "")),
        "Copy it again": lambda: setenv("GH_TOKEN", f"{person.token}\n{person.token}"),
        "has expired": github.tokens.revoke,
        "may not read": lambda: github.faults.inject(403, path="actions/runs"),
        "has no repository acme/shop": lambda: person.sign_in("visitor"),
        "did not answer": lambda: setenv("TRUEGREEN_GITHUB_API_URL", closed_port),
        "rate limit": lambda: github.faults.inject("primary_limit", retry_after=1800),
    }[cause]()

    result = person.run(*command)

    assert (result.code, result.out) == (2, "")
    assert cause in result.err.splitlines()[-1]
    assert result.err.count("truegreen-app:") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("check", "acme/shop#9"), "has no pull request acme/shop#9"),
        (("backtest", "nobody"), "has no user or organisation nobody"),
        (("check", "https://git.invalid/acme/shop/pull/1"), "TRUEGREEN_GITHUB_API_URL"),
        (("check", "acme/shop#1", "--policy", "gone.yml"), "Cannot read the policy gone.yml"),
        (("check", "acme/shop#1", "--policy", "typo.yml"), "typo.yml:1"),
        (("backtest", "acme/shop", "--html", "no/page.html"), "a folder that exists"),
    ],
)
def test_a_wrong_argument_is_named(person, pull, monkeypatch, tmp_path, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "typo.yml").write_text("mdoe: report")

    result = person.run(*arguments)

    assert (result.code, cause in result.err) == (2, True), result.err
