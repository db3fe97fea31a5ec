"""The gate page says what is true now, keeps what was typed, and offers only what works."""

import re
import shutil
from contextlib import closing

import pytest
from sqlmodel import select

from tests.support import stages
from tests.support.pages import gate_path, links_of, text_of
from tests.support.service import CI, CI_PATH
from tests.support.slow import TESTS
from tests.support.submissions import FILES, POLICY, receipt_of, run_check, submission, upload
from truegreen_app.store.database import Database
from truegreen_app.store.gates.verdicts import VerdictRow, latest_verdict
from truegreen_app.web.pages.formats import unworded
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_core.verdict.verdict import Verdict

SAMPLE = TESTS / "compatibility/samples/0.1.0/truegreen.db"
EDIT = {"src/app.py": "a = 2\n"}
WITH_PAYMENTS = FILES | {
    DEFAULT_PATH: POLICY.replace("gates:", "  payments: {run: pay, workflow: pay.yml}\ngates:"),
    ".github/workflows/pay.yml": CI.replace("[pull_request, merge_group]", "workflow_dispatch"),
}


@pytest.fixture
def pull(gate):
    pull = gate.repository(WITH_PAYMENTS).open_pull_request(EDIT)
    run_check(pull)
    return pull


@pytest.fixture
def failed(gate):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    return pull, pull.run("ci.yml", {"test": "failure"})


def require(browser, pull, target="payments", reason="It is risky", **more):
    return browser.submit(f"{gate_path(pull)}/require", target=target, reason=reason, **more)


def changes(gate, pull):
    gate.settle()
    return gate.events(pull.repository, "requirement_changed")


@pytest.mark.parametrize(("ending", "word"), [("merge", "Merged"), ("close", "Closed")])
def test_an_ended_pull_request_says_how_and_has_no_next_step(gate, visitor, failed, ending, word):
    pull, browser = failed[0], visitor("maintainer")
    assert "Next step" in browser.read(gate_path(pull))
    getattr(pull, ending)()

    stored = text_of(browser.follow(gate_path(pull), "Blocked"))
    for page in (browser.read(gate_path(pull)), stored):
        assert f"{pull.head[:7]} {word} " in page
        assert not re.search("Next step|Fix the failure|Re-run failed jobs", page)


def test_a_dispatched_check_that_failed_runs_again_from_all_three(gate, visitor, pull):
    browser, started = visitor("maintainer"), pull.repository.actions.requests
    require(browser, pull)
    ways = [
        lambda: browser.submit(f"{gate_path(pull)}/run", check="payments"),
        lambda: browser.submit(f"{gate_path(pull)}/run", check="payments"),
        lambda: pull.check().press("Run missing checks", by="maintainer"),
        lambda: pull.comment("/truegreen run payments", by="maintainer"),
    ]
    for count, start in enumerate(ways, 1):
        gate.advance(2)
        assert "Run the required check payments" in browser.read(gate_path(pull))
        start()
        gate.settle()
        assert len(started) == count
        job = started[-1].run.add_job("test")
        outcome = "pass" if count == len(ways) else "fail"
        upload(job, submission(job, receipt_of(job, outcome, check="payments")))
        job.run.finish({"test": "success" if outcome == "pass" else "failure"})
    assert gate.check(pull).state == "success"


@pytest.mark.parametrize(
    ("target", "reason", "field", "error"),
    [
        ("paymnets", "why", "target", "Did you mean <code>payments</code>?"),
        ("test", "why", "target", "A job is not a check."),
        ("payments", " ", "reason", "Say what risk you see."),
        ("payments", "x" * 1001, "reason", "It has 1,001 characters."),
    ],
)
def test_a_mistake_is_refused_beside_its_field(gate, visitor, pull, target, reason, field, error):
    page = require(visitor("maintainer"), pull, target, reason, confirmed="another")
    assert page.status_code == 422
    assert error in re.search(f'id="{field}-error">(.*)</p>', page.text)[1]
    assert f'name="target" value="{target}"' in page.text
    assert f'name="reason" value="{reason.strip()}"' in page.text
    assert '<option value="payments">' in page.text
    assert changes(gate, pull) == []


def test_a_lacking_check_opens_with_who_asked_for_it(gate, visitor, pull):
    browser = visitor("maintainer")
    require(browser, pull)
    opening = browser.read(gate_path(pull)).partition("Next step")[0]
    assert "maintainer requires payments: It is risky" in opening


def test_a_check_in_another_case_is_that_check(gate, visitor, pull):
    require(visitor("maintainer"), pull, "Payments")
    assert gate.check(pull).title == "Blocked: check payments is not proven"


def test_a_request_sent_after_a_push_waits_on_the_new_heads_gate(gate, visitor, pull):
    browser, former = visitor("maintainer"), gate_path(pull)
    gate.settle()
    pull.push({"src/app.py": "a = 3\n"})
    sent = browser.submit(f"{former}/require", target="payments", reason="It is risky")
    assert sent.headers["location"].startswith(gate_path(pull))
    assert 'value="It is risky"' in browser.get(sent.headers["location"]).text
    assert changes(gate, pull) == []


def test_a_form_from_an_earlier_session_comes_back_with_its_text(gate, visitor, pull):
    page = require(visitor("maintainer"), pull, csrf="earlier")
    assert (page.status_code, 'value="It is risky"' in page.text) == (403, True)
    assert changes(gate, pull) == []


def test_an_admin_withdraws_the_request_of_a_reviewer_who_has_left(gate, visitor, pull):
    require(visitor("maintainer"), pull)
    assert "Withdraw payments" not in visitor("author").read(gate_path(pull))
    pull.repository.collaborators["maintainer"] = "read"
    admin = visitor("admin")
    assert "Withdraw payments" in admin.read(gate_path(pull))

    admin.submit(f"{gate_path(pull)}/withdraw", target="payments")

    assert gate.check(pull).state == "success"
    last = changes(gate, pull)[-1]
    assert (last["user"], last["withdrawn"]) == ("admin", True)
    assert "in place of maintainer" in last["reason"]


def test_an_approval_shows_what_is_given_up_and_links_to_the_review(gate, visitor):
    lax = CI.replace("    runs-on", "    continue-on-error: true\n    runs-on")
    pull = gate.repository().open_pull_request({CI_PATH: lax})
    pull.run("ci.yml", {"test": "success"})
    gate.settle()
    page = visitor("maintainer").get(gate_path(pull))
    assert "What this change gives up" not in text_of(page)  # the title has told its only loss
    assert not re.search(r"button|\*\*|`", text_of(page))
    assert links_of(page, "Review #")[0].endswith(f"/pull/{pull.number}/files")

    pull.review("approved", by="maintainer")
    approved = visitor("author").read(gate_path(pull))
    assert f"In {CI_PATH}, line" in approved.partition("What this change gives up")[2]


def test_a_refused_rerun_is_told_plainly_until_one_works(gate, visitor, failed):
    (pull, run), browser = failed, visitor("maintainer")
    gate.settle()
    gate.github.faults.inject(403, times=1, method="POST", path="rerun")
    answer = browser.submit(f"{gate_path(pull)}/run").headers["location"]
    page = browser.read(answer)
    assert re.search("GitHub refused to start the run .* from the repository's Actions tab", page)
    assert "POST" not in page + gate.check(pull).text

    gate.advance(2)
    run.rerun().finish()

    assert "GitHub refused" not in browser.read(answer) + gate.check(pull).text


def test_a_release_opens_with_its_commit_its_blocker_and_the_next_step(gate, visitor):
    repo = gate.repository(stages.files())
    repo.tag("v1")
    stages.run_on(repo, "v1", "fail")
    check = stages.release_check(gate, repo, "v1", "failure")
    page = text_of(visitor("author").get(check.details_url, follow_redirects=True))
    told = ["for v1", f"Commit {repo.tip('main')[:7]}", "Blocked", "Next step", "Notes", "Hash"]
    assert re.search(".*".join(told), page)
    assert "head_sha" not in page


def test_the_verdicts_that_the_first_release_stored_still_show(gate, visitor, pull, tmp_path):
    shutil.copy(SAMPLE, tmp_path)
    with closing(Database(f"sqlite:///{tmp_path / SAMPLE.name}")) as old:
        old.migrate()
        with old.reading() as session:
            contents = set(session.exec(select(VerdictRow.content)))
    browser = visitor("maintainer")
    gate.settle()
    assert contents
    for content in contents:
        with gate.service.database.writing() as session:
            latest_verdict(session, pull.repository.id, pull.head).content = content
        verdict, page = Verdict.model_validate_json(content), browser.get(gate_path(pull))
        assert unworded(verdict.title) in text_of(page)
        explained = [text_of(browser.get(each)) for each in links_of(page, "Explain why")]
        assert all(unworded(e.headline) in "".join(explained) for e in verdict.findings)
