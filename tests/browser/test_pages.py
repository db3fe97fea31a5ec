"""The pages in a real browser. Any console error, and so any CSP violation, fails a test."""

import re

from playwright.sync_api import expect

from tests.support.browser import sign_in, sign_out
from tests.support.pages import gate_path
from tests.support.service import CI_PATH
from tests.support.submissions import (
    FILES,
    POLICY,
    receipt_of,
    run_check,
    started_job,
    submission,
    upload,
)
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_core.receipts.test_set import TestSet

EDIT = {"src/app.py": "a = 2\n"}
WITH_AUDIT = POLICY.replace(
    "gates:", "  audit: {run: make audit, kind: lint, workflow: audit.yml}\ngates:"
)
AUDIT = """\
on: workflow_dispatch
jobs:
  audit:
    runs-on: ubuntu-latest
    steps: [{uses: acme/truegreen@v1, with: {check: audit}}]
"""
LONG = "long" * 20
MATRIX = f"""\
on: pull_request
jobs:
  {LONG}:
    strategy: {{matrix: {{leg: {list(range(256))}}}}}
    runs-on: ubuntu-latest
    steps: [{{run: pytest}}]
"""


def heading(page):
    return page.get_by_role("heading", level=1)


def test_sign_in_from_the_checks_link_and_out_again(gate, page):
    pull = gate.repository(private=True).open_pull_request({"a.py": "x"})
    sign_in(page, gate.check(pull).details_url, "author")
    expect(heading(page)).to_contain_text("Waiting")
    assert page.evaluate("document.cookie") == ""

    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()

    sign_out(page)
    page.goto(gate.url + gate_path(pull))
    expect(heading(page)).to_have_text("Sign in to Truegreen")


def test_a_blocked_gate_is_run_again_and_turns_green_around_a_half_filled_form(gate, page):
    pull = gate.repository().open_pull_request({"a.py": "x"})
    run = pull.run("ci.yml", {"test": "failure"})
    sign_in(page, gate.check(pull).details_url, "maintainer")
    expect(heading(page)).to_have_text("Blocked: test in ci.yml failed")

    page.get_by_role("button", name="Re-run failed jobs").click()
    expect(page.locator("#answer")).to_contain_text("maintainer re-ran the failed jobs")
    assert [each.kind for each in pull.repository.actions.requests] == ["rerun-failed-jobs"]
    page.get_by_label("Reason").fill("Half a thou")
    run.finish()

    expect(heading(page)).to_have_text("Proven: 1 job passed")
    page.keyboard.type("ght")
    expect(page.get_by_label("Reason")).to_have_value("Half a thought")
    expect(page.locator("#timeline")).to_contain_text("Blocked: test in ci.yml failed")


def test_a_reviewer_requests_a_check_runs_it_and_withdraws_it(gate, page):
    repo = gate.repository(FILES | {DEFAULT_PATH: WITH_AUDIT, ".github/workflows/audit.yml": AUDIT})
    pull = repo.open_pull_request(EDIT)
    run_check(pull)
    sign_in(page, gate.check(pull).details_url, "maintainer")

    page.get_by_label("Check or property").fill("audit")
    page.get_by_label("Reason").fill("It touches payments")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Blocked: check audit is not proven")
    expect(page.locator("#broadened")).to_contain_text("It touches payments")

    page.get_by_role("button", name="Run the required check").click()
    expect(page.locator("#answer")).to_contain_text("maintainer started what lacked evidence")
    assert [each.kind for each in repo.actions.requests] == ["dispatch"]

    page.get_by_role("button", name="Withdraw").click()
    expect(heading(page)).to_contain_text("Proven")


def test_open_evidence_and_explain_why(gate, page):
    pull = gate.repository(FILES).open_pull_request(EDIT)
    receipt = run_check(pull)
    sign_in(page, gate.check(pull).details_url, "author")
    finding = page.get_by_role("listitem").filter(has_text="Check unit passed")

    expect(finding).to_contain_text("3 passed; unconfined", use_inner_text=True)
    assert receipt.commit[:12] not in page.get_by_role("main").inner_text()
    finding.locator("summary").press("Enter")
    reference = f"3 passed; commit {receipt.commit[:12]}, tree {receipt.tree_before[:12]}"
    expect(finding).to_contain_text(reference, use_inner_text=True)

    finding.get_by_role("link", name="Open evidence").click()
    expect(page.get_by_role("region", name="Output")).to_have_text(receipt.output_tail)

    page.wait_for_load_state()
    page.go_back()
    finding.get_by_role("link", name="Explain why").click()
    expect(page.get_by_role("main")).to_contain_text("the changed file src/app.py is among")


def test_a_full_matrix_fits_a_phone_and_an_update_keeps_the_readers_place(gate, page):
    pull = gate.repository({CI_PATH: MATRIX}).open_pull_request(EDIT, title=LONG, branch=LONG)
    pull.run("ci.yml", {f"{LONG} (0)": "success"})
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, gate.check(pull).details_url, "author")
    page.get_by_text("246 more", exact=True).click()
    last = page.get_by_role("listitem").filter(has_text="(255)").get_by_text("Explain why")
    last.focus()
    before = last.get_attribute("href")

    pull.comment("/truegreen override Too many legs", by="admin")

    expect(last).not_to_have_attribute("href", before)
    expect(last).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_failing_test_and_its_message_need_no_scrolling_on_a_phone(gate, page):
    pull = gate.repository(FILES).open_pull_request(EDIT, title="Stack discount codes")
    job, name = started_job(pull), "tests/unit/test_cart.py::test_discount_never_exceeds_the_total"
    tests = TestSet(passed=2, failed=1, failing=[name], messages={name: "assert -5 == 0"})
    output = "a line\n" * 200 + "the last line"
    receipt = receipt_of(job, "fail", check="unit", tests=tests, output_tail=output)
    upload(job, submission(job, receipt))
    job.run.finish({"test": "failure"})
    page.set_viewport_size({"width": 360, "height": 640})
    sign_in(page, gate.check(pull).details_url, "author")

    expect(page.locator("#answer .failing")).to_be_in_viewport(ratio=1)
    expect(page.locator("#answer .failing")).to_have_text(f"{name} assert -5 == 0")
    shown = page.get_by_role("main").inner_text()
    assert (shown.count("Fix the failure"), receipt.tree_before[:12] in shown) == (1, False)

    page.get_by_role("link", name="Open evidence").first.click()
    expect(page.get_by_text("assert -5 == 0")).to_be_in_viewport(ratio=1)
    assert page.get_by_role("heading", level=2).first.inner_text() == "Output"
    expect(page.get_by_role("link", name="The job's log")).to_be_visible()
    region = page.get_by_role("region", name="Output")
    frame, text = region.bounding_box(), region.locator("span").bounding_box()
    assert text["y"] < frame["y"] < text["y"] + text["height"] <= frame["y"] + frame["height"]


def test_a_request_outlasts_a_mistake_and_the_end_of_its_session(gate, page, errors):
    pull = gate.repository(FILES).open_pull_request(EDIT)
    run_check(pull)
    sign_in(page, gate.check(pull).details_url, "maintainer")
    target, reason = page.get_by_label("Check or property"), page.get_by_label("Reason")
    target.fill("uint")
    reason.fill("Größe & 100%")
    page.context.clear_cookies()
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.get_by_role("button", name="maintainer", exact=True).click()
    expect(reason).to_have_value("Größe & 100%")

    reason.press("Enter")
    expect(target).to_be_focused()
    expect(target).to_have_accessible_description(re.compile("Did you mean unit"))
    assert "422" in errors.pop()

    page.get_by_label("Require it anyway").check()
    reason.press("Enter")
    expect(heading(page)).to_contain_text("no check proves uint")
    expect(page.locator("#requests")).to_contain_text("Größe & 100%")


def test_a_user_who_may_not_see_a_repository(gate, page, errors):
    pull = gate.repository(private=True).open_pull_request({"a.py": "x"}, title="A secret")
    gate.github.account("outsider")
    sign_in(page, gate.check(pull).details_url, "outsider")

    expect(heading(page)).to_have_text("Not found")
    assert pull.repository.full_name not in page.content()
    page.get_by_role("link", name="Your repositories").click()
    expect(page.get_by_role("main")).to_contain_text("No repository yet")
    assert "404" in errors.pop()
