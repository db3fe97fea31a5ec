"""Links back, an old tab and a phone's width, none of which needs JavaScript."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in, sign_out
from tests.support.pages import allow_sign_in, gate_path
from tests.support.stages import files, merge_proven
from tests.support.submissions import reuse_of
from tests.support.trails import hand_in

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def page(browser, gate):
    allow_sign_in(gate)
    with browser.new_context(java_script_enabled=False, viewport=PHONE) as context:
        yield context.new_page()


def test_a_link_back_leads_to_where_the_reader_came_from(gate, page):
    repo = gate.repository(files())
    receipt = merge_proven(gate, repo)
    pull = repo.open_pull_request({"docs/a.md": "x"})
    hand_in(pull, lambda job: reuse_of(job, receipt))
    gate.settle()
    sign_in(page, gate.url + gate_path(pull), "author")

    page.locator(f"a[href$='/evidence/{receipt.id}']:visible").first.click()
    page.get_by_role("link", name="←").click()
    expect(page).to_have_url(gate.url + gate_path(pull))

    page.get_by_role("link", name="History", exact=True).click()
    page.get_by_role("searchbox").fill("was reused")
    page.keyboard.press("Enter")
    page.wait_for_url("**/history?q=was+reused*")
    filtered = page.url
    page.get_by_role("link", name="Check unit was reused").click()
    page.get_by_role("link", name="← History").press("Enter")
    expect(page).to_have_url(filtered)


def test_a_tab_from_an_earlier_session_signs_out(gate, page):
    gate.repository()  # the simulator offers only collaborators for signing in
    sign_in(page, f"{gate.url}/", "author")
    page.context.clear_cookies()
    later = page.context.new_page()
    sign_in(later, f"{gate.url}/", "author")

    sign_out(page)

    for tab in (page, later):
        tab.reload()
        expect(tab.get_by_role("heading", level=1)).to_have_text("Sign in to Truegreen")


def test_every_bypass_is_accounted_for_on_a_phone(gate, page):
    repo = gate.repository()
    gate.sweep()
    for number in range(10):
        repo.commit("main", {"notes.md": str(number)}, "A note", by="admin")
    gate.advance(600)
    sign_in(page, f"{gate.url}/repos/{repo.id}", "author")
    expect(page.locator("#bypasses").get_by_role("listitem")).to_have_count(5)
    expect(page.get_by_role("link", name="5 more in 30 days")).to_be_visible()

    page.get_by_role("link", name="Trends", exact=True).click()
    page.wait_for_url("**/trends*")
    page.locator("#table-verified summary").click()
    cell = page.locator("#table-verified td[data-name=Bypassed]:visible").first.bounding_box()
    assert cell["x"] + cell["width"] <= PHONE["width"]
