"""The gate page, its actions, and the pages that it leads to."""

import re

import pytest

from tests.support import stages
from tests.support.pages import gate_path, links_of, text_of
from tests.support.service import CI, CI_PATH
from tests.support.submissions import (
    FILES,
    POLICY,
    receipt_of,
    reuse_of,
    run_check,
    started_job,
    submission,
    upload,
)
from truegreen_app.web.pages.formats import web_address, worded
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_core.receipts.test_set import TestSet

EDIT = {"src/app.py": "a = 2\n"}
MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def pull(gate):
    return gate.repository(FILES).open_pull_request(EDIT)


def test_the_check_links_its_gate_page_and_the_manual(gate, visitor, monkeypatch):
    monkeypatch.setattr(gate.service.settings, "manual_url", "")
    pull = gate.repository().open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "failure"})
    check = gate.check(pull)

    assert check.details_url == gate.url + gate_path(pull)
    assert f"({gate.url}/findings#job-failed)" in check.summary
    manual = visitor().get("/findings")
    assert 'id="job-failed"' in manual.text
    assert not [link for link in links_of(manual) if ".md" in link]


def test_the_page_answers_its_questions_in_order(gate, visitor):
    policy = POLICY.replace("gates:", "  docs: {run: links, inputs: [docs/**]}\ngates:")
    repo = gate.repository(FILES | {DEFAULT_PATH: policy.replace("[unit]", "[unit, docs]")})
    pull = repo.open_pull_request(EDIT)
    run_check(pull)
    gate.settle()
    pull.push({"src/app.py": "a = 3\n"})
    job = started_job(pull)
    upload(job, submission(job, receipt_of(job)))
    job.run.finish()

    page = visitor("author").read(gate_path(pull))

    answers = ["Blocked", "Next step", "Proven", "What went stale", "src/app.py changed"]
    assert re.search(".*".join([*answers, "Not required", "Timeline", "Proven: 1 job"]), page)


def test_an_earlier_verdict_stays_as_it_was(gate, visitor):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    run = pull.run("ci.yml", {"test": "failure"})
    gate.settle()
    run.rerun().finish()

    earlier = visitor("maintainer").follow(gate_path(pull), "Blocked")

    assert "A later one has replaced it" in text_of(earlier)
    assert "It concluded failure" in text_of(earlier)
    assert "Re-run failed jobs" not in text_of(earlier)


def test_a_refresh_gets_a_page_only_after_a_change(gate, visitor, pull):
    browser = visitor("author")
    gate.settle()
    version = re.search('data-version="([^"]+)"', browser.get(gate_path(pull)).text)[1]
    headers = {"Truegreen-Version": version}
    assert browser.get(gate_path(pull), headers=headers).status_code == 204

    run_check(pull)
    gate.settle()
    assert "Proven" in text_of(browser.get(gate_path(pull), headers=headers))


def test_a_former_head_points_to_the_present_one_and_takes_no_command(gate, visitor, pull):
    former, browser = gate_path(pull), visitor("maintainer")
    gate.settle()
    pull.push({"src/app.py": "a = 3\n"})

    assert f"Open the gate of {pull.head[:7]}" in browser.read(former)
    assert browser.submit(f"{former}/run").headers["location"].startswith(gate_path(pull))
    pull.close()
    assert browser.submit(f"{former}/run").status_code == 409
    assert gate.events(pull.repository, "rerun_requested") == []


@pytest.mark.parametrize("target", ["unit", "Rejects expired tokens", 'Says "no" to it'])
def test_a_request_is_made_and_withdrawn_in_the_users_name(gate, visitor, pull, target):
    browser = visitor("maintainer")
    sent = browser.submit(
        f"{gate_path(pull)}/require", target=target, confirmed=target, reason="It is risky"
    )
    assert f"maintainer requires {target}." in browser.read(sent.headers["location"])

    browser.submit(f"{gate_path(pull)}/withdraw", target=target)

    events = gate.events(pull.repository, "requirement_changed")
    assert [(e["user"], e["via"], e["target"], e["withdrawn"]) for e in events] == [
        ("maintainer", "page", target, False),
        ("maintainer", "page", target, True),
    ]


def test_a_refused_command_is_explained_on_the_page(visitor, pull):
    browser = visitor("maintainer")
    sent = browser.submit(f"{gate_path(pull)}/run", check="unit")
    assert "was refused. Nothing that lacks evidence" in browser.read(sent.headers["location"])


@pytest.mark.parametrize("action", ["run", "require", "withdraw"])
def test_a_form_needs_write_access_and_the_sessions_token(gate, visitor, pull, action):
    path, fields = f"{gate_path(pull)}/{action}", {"target": "unit", "reason": "why"}
    reader, writer = visitor("reader"), visitor("maintainer")
    before = gate.ledger(pull.repository)

    assert reader.submit(path, **fields).status_code == 403
    assert writer.post(path, data=fields).status_code == 403
    assert writer.submit(path, csrf=reader.csrf_token, **fields).status_code == 403
    assert gate.ledger(pull.repository) == before


def test_a_reader_is_offered_no_form(gate, visitor):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    pull.run("ci.yml", {"test": "failure"})
    page = visitor("reader").read(gate_path(pull))
    assert "It takes write access" in page
    assert "Re-run failed jobs" not in page


def test_explain_why_names_the_gate_the_changed_file_and_the_property(gate, visitor):
    policy = POLICY.replace("run: pytest,", "run: pytest, proves: [Totals add up],")
    pull = gate.repository(FILES | {DEFAULT_PATH: policy}).open_pull_request(EDIT)
    run_check(pull)

    page = text_of(visitor("author").follow(gate_path(pull), "Explain why"))

    assert "The merge gate lists it, and the changed file src/app.py is among its inputs" in page
    assert "What a pass proves Totals add up" in page


def test_explain_why_says_nothing_twice(gate, visitor):
    policy = POLICY.replace("gates:", "  docs: {run: links, inputs: [docs/**]}\ngates:")
    repo = gate.repository(FILES | {DEFAULT_PATH: policy.replace("[unit]", "[unit, docs]")})
    pull, browser = repo.open_pull_request(EDIT), visitor("author")
    run_check(pull)
    gate.settle()

    links = links_of(browser.get(gate_path(pull)), "Explain why")
    told = " ".join(text_of(browser.get(each)) for each in links)

    assert told.count("The change touches none of its inputs") == 1
    assert told.count("a run receipt") == 1


def test_explain_why_names_a_jobs_trigger_and_keeps_its_receipt(gate, visitor):
    filtered = CI.replace("[pull_request, merge_group]", "{pull_request: {paths: ['src/**']}}")
    pull = gate.repository({CI_PATH: filtered}).open_pull_request(EDIT)
    run = pull.run("ci.yml", {"test": "failure"})
    gate.settle()
    run.delete()

    page = text_of(visitor("author").follow(gate_path(pull), "Explain why"))

    assert "ci.yml runs on pull_request for this change to main" in page
    assert "The change touches src/app.py, which passes its path filter" in page
    assert "Conclusion failure" in page


def test_evidence_shows_its_set_reference_confinement_trust_and_reuses(gate, visitor, pull):
    original = run_check(pull)
    gate.settle()
    pull.push({"docs/a.md": "a"})
    job = started_job(pull)
    upload(job, submission(job, reuse_of(job, original)))
    job.run.finish()

    page = text_of(visitor("author").follow(gate_path(pull), "Open evidence"))

    for fact in ("Passed 3", original.commit, original.tree_before, "Confinement none", "Trust ci"):
        assert fact in page
    assert "the end of the output" in page
    assert f"Saved 1 min 30 s Commit {pull.head[:7]}" in page


def test_users_text_stays_text_on_every_page(gate, visitor):
    repo = gate.repository(FILES)
    pull = repo.open_pull_request(EDIT, title=MARKUP, branch="<img>")
    job = started_job(pull)
    tests = TestSet(failed=1, failing=[MARKUP], messages={MARKUP: MARKUP}, filter=MARKUP)
    receipt = receipt_of(job, "fail", check="unit", tests=tests, output_tail=MARKUP, variant=MARKUP)
    upload(job, submission(job, receipt))
    job.run.finish()
    browser = visitor("maintainer")
    browser.submit(f"{gate_path(pull)}/require", target=MARKUP, confirmed=MARKUP, reason=MARKUP)
    gate.settle()
    pull.merge()
    gate.settle()

    here = f"/repos/{repo.id}"
    paths, showing_it = [gate_path(pull), f"{here}/history?q=%22%3E%3Cimg%3E"], 0
    for path in paths:
        page = browser.get(path)
        assert page.status_code == 200, path
        assert not re.search(
            r"<img(?! src=\"/static)|<script(?! type=\"module\" src)| style=", page.text
        )
        assert "default-src 'none'" in page.headers["content-security-policy"]
        showing_it += MARKUP in text_of(page)
        paths += sorted({link for link in links_of(page) if link.startswith(here)} - {*paths})
    assert showing_it >= 8


def test_only_quoted_parts_become_code_and_only_web_addresses_links():
    assert worded("a <b> `<i>`") == "a &lt;b&gt; <code>&lt;i&gt;</code>"
    assert [web_address(url) for url in ("javascript:x", "//a", "https://a")] == [
        "",
        "",
        "https://a",
    ]


def test_the_release_checks_link_opens_its_verdict(gate, visitor):
    repo = gate.repository(stages.files())
    receipt = stages.merge_proven(gate, repo)
    repo.tag("v1")
    check = stages.release_check(gate, repo, "v1", "success")
    page = visitor("author").get(check.details_url, follow_redirects=True)
    assert f"/repos/{repo.id}/evidence/{receipt.id}" in links_of(page, "Open evidence")
